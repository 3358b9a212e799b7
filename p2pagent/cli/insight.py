import click

from p2pagent.cli.library import count_option, library_knowing, open_library, print_results
from p2pagent.cli.output import json_option, print_json, print_table, progress_bar, say

group_flag = click.option("--group", is_flag=True, help="Cover every library in the group, not only this one.")


@click.command()
@click.option("-n", "count", type=click.IntRange(1, 100), default=10, show_default=True, help="How many.")
@group_flag
@json_option
def top(count: int, group: bool, as_json: bool) -> None:
    """List the most authoritative documents: those that readers' trails lead to."""
    library = open_library()
    with progress_bar("Ranking"):
        found = library.top(count, group=group)
    _warn_of(found.unreachable, "its documents are left out")
    print_results(library, found.results, as_json)


@click.command()
@click.argument("document")
@count_option
@json_option
def similar(document: str, count: int, as_json: bool) -> None:
    """List documents that readers use as they use this one."""
    library = library_knowing(document)
    print_results(library, library.similar(document, count), as_json)


@click.command()
@click.option("-n", "count", type=click.IntRange(2, 200), help="How many.  [default: by the collection's size]")
@json_option
def clusters(count: int | None, as_json: bool) -> None:
    """Group the documents by how they are read, with keywords and authorities."""
    with progress_bar("Clustering"):
        found = open_library().clusters(count)
    if as_json:
        print_json({"clusters": found})
    elif found:
        rows = ([len(c.documents), " ".join(c.labels), "; ".join(a.title for a in c.authorities[:3])] for c in found)
        print_table(["documents", "keywords", "authorities"], rows)
    else:
        say("No clusters yet: no association has enough readers.")


@click.command()
@click.argument("file")
@click.option("--format", "form", type=click.Choice(["csv", "graphml"]), help="[default: by the file's ending]")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@group_flag
@json_option
def export(file: str, form: str | None, force: bool, group: bool, as_json: bool) -> None:
    """Write the associations as CSV or GraphML."""
    library = open_library()
    with progress_bar("Exporting"):
        if group:
            _warn_of(library.gather_rows(), "its rows are as last fetched")
        count = library.export(file, form, group=group, force=force)
    if as_json:
        print_json({"associations": count})
    else:
        say(f"Wrote {count:,} associations to {file}.")


def _warn_of(unreachable: list[str], consequence: str) -> None:
    for name in unreachable:
        click.echo(f"{name!r} did not answer, so {consequence}.", err=True)


COMMANDS = [top, similar, clusters, export]
