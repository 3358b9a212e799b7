from typing import TYPE_CHECKING

import click

from p2pagent.cli.output import date_and_time, json_option, print_json, print_table, progress_bar, say
from p2pagent.errors import UserError

if TYPE_CHECKING:
    from p2pagent.api.library import Library
    from p2pagent.library.snapshot import Result

count_option = click.option("-n", "count", type=click.IntRange(1), default=5, show_default=True, help="How many.")


def open_library() -> "Library":
    from p2pagent.api.library import Library

    context = click.get_current_context()
    return context.with_resource(Library(context.obj))


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--scheduler", metavar="ADDRESS", help="Have the workers of this Dask cluster read the files.")
@json_option
def learn(files: tuple[str, ...], scheduler: str | None, as_json: bool) -> None:
    """Learn from access logs and visit tables, plain or gzipped."""
    library = open_library()
    with progress_bar("Learning") as progress:
        lines = library.learn(*files, progress=progress, scheduler=scheduler)
    if as_json:
        print_json({"lines": lines})
        return
    _print_lines(lines)
    logs = library.home.settings.logs
    if lines["asset"] and lines["learned"] and not (logs.document_pattern or logs.preset):
        say()
        say("Every page counts as a document, search forms and background requests too.")
        say(f"`p2pagent doctor {files[0]}` helps to choose a preset or a pattern.")


@click.command()
@click.option("--only", type=click.Choice(["texts", "lists"]), help="Only find text neighbours, or only build lists.")
def prepare(only: str | None) -> None:
    """Work out the lists now, so that the next question need not wait."""
    with progress_bar("Preparing") as progress:
        open_library().prepare(texts=only != "lists", lists=only != "texts", progress=progress)


def _print_lines(lines: dict[str, int]) -> None:
    from p2pagent.documents.visits import Fate

    rows = [
        [lines[fate], fate.explanation] for fate in Fate if lines.get(fate) or (fate is Fate.LEARNED and fate in lines)
    ]
    print_table([], [*rows, [sum(lines.values()), "lines in all"]])


@click.command()
@click.argument("document")
@count_option
@json_option
def related(document: str, count: int, as_json: bool) -> None:
    """List the documents that belong with one, given by id or URL."""
    library = library_knowing(document)
    print_results(library, library.related(document, count), as_json)


@click.command()
@click.argument("documents", nargs=-1, required=True, metavar="DOCUMENT...")
@count_option
@click.option("--steps", type=int, help="How far activation spreads.  [default: as tuned]")
@json_option
def recommend(documents: tuple[str, ...], count: int, steps: int | None, as_json: bool) -> None:
    """Say what to read after some documents, given oldest first."""
    library = library_knowing(*documents)
    print_results(library, library.recommend(documents, count, steps), as_json)


def library_knowing(*documents: str) -> "Library":
    library = open_library()
    unknown = [document for document in documents if not library.knows(document)]
    if len(unknown) == len(documents):
        raise UserError(f"No document is known as {unknown[0]!r}; give its URL, its path or its id in the table.")
    for document in unknown:
        click.echo(f"Passing over {document!r}, which is not known.", err=True)
    return library


def print_results(library: "Library", results: "list[Result]", as_json: bool) -> None:
    columns = ("document", "url", "title", "peer", "reason")
    if as_json:
        print_json({"results": [{column: getattr(result, column) for column in columns} for result in results]})
    elif results:
        shown = ["document"]
        shown += ["title"] * any(result.title != result.document for result in results)
        shown += ["peer"] * any(result.peer for result in results) + ["reason"]
        print_table(shown, ([getattr(result, column) or "" for column in shown] for result in results))
    else:
        floor = library.home.settings.ranking.min_readers
        say(f"Nothing yet. An association is shown once it has min_readers ({floor}) different readers.")
        warn_of_uncatalogued(library.count_uncatalogued())


def warn_of_uncatalogued(count: int) -> None:
    if count:
        say(f"{count:,} visited document{'s are' if count > 1 else ' is'} not in the catalogue, and so in no list.")
        say("A record names a visited document by its `document`, its `url` or its `aliases`.")


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say what the agent knows."""
    library = open_library()
    known = library.status()
    if as_json:
        print_json(known)
        return
    floor = library.home.settings.ranking.min_readers
    facts = {
        "Agent": f"{known.id} in {library.home.path}",
        "Documents": f"{known.documents:,}, of which {known.catalogued:,} are catalogued"
        f" and {known.documents_with_lists:,} have a list",
        "Associations": f"{known.associations:,}, of which {known.associations_above_floor:,} have {floor} or more"
        f" readers and {known.associations_with_peers:,} lead to peers",
        "Visits": f"{known.kept_visits:,} kept; the latest: {date_and_time(known.latest_visit)}",
        "Groups": ", ".join(known.groups) or "none",
        "Peers": f"{known.peers:,}, with {known.peer_documents:,} documents; {known.messages_waiting:,} messages wait",
    }
    print_table([], facts.items())
    if known.lines:
        say()
        _print_lines(known.lines)


COMMANDS = [learn, prepare, related, recommend, status]
