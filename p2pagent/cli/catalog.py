import click

from p2pagent.cli.library import open_library, warn_of_uncatalogued
from p2pagent.cli.output import json_option, print_json, progress_bar, say
from p2pagent.errors import UserError

undo_option = click.option("--undo", is_flag=True, help="Take it back.")


@click.group()
def catalog() -> None:
    """Tell the agent about its documents, and which to show."""


@catalog.command("import")
@click.argument("file")
@json_option
def import_catalog(file: str, as_json: bool) -> None:
    """Read titles and texts from JSON lines or CSV: document, title, text, and optionally subjects, url and doi."""
    library = open_library()
    with progress_bar("Importing"):
        count = library.import_catalog(file)
    if as_json:
        print_json({"documents": count})
    else:
        say(f"Imported {count:,} document{'s' * (count != 1)}.")
        warn_of_uncatalogued(library.count_uncatalogued())


@catalog.command("harvest")
@click.argument("url", required=False)
@click.option("--full", is_flag=True, help="Ask for everything, and withdraw what is no longer there.")
@json_option
def harvest_catalog(url: str | None, full: bool, as_json: bool) -> None:
    """Fetch what has changed at an OAI-PMH address or in a sitemap.  [default: the setting catalog_url]"""
    from p2pagent.api.harvest import harvest

    library = open_library()
    if not (url := url or library.home.settings.repository.catalog_url):
        raise UserError("Give the OAI-PMH address or the sitemap, or set catalog_url.")
    with progress_bar("Harvesting") as progress:
        got = library.converse(harvest(library.agent, library.home.path, url, full, progress))
    if as_json:
        print_json(got)
    else:
        records = f"{got.records:,} record{'s' * (got.records != 1)}"
        say(f"Harvested {records}: {got.documents:,} public and {got.deleted:,} deleted.")
        if got.withdrawn:
            say(f"{got.withdrawn:,} that were shown until now are withdrawn.")


@catalog.command()
@click.argument("document")
@undo_option
def hide(document: str, undo: bool) -> None:
    """Keep a document out of every list here, and, if it is yours, at peers."""
    from p2pagent.library import curating

    library = open_library()
    curating.hide(library.agent, library.snapshot().shelf, document, not undo)
    say(f"{document} is {'no longer ' * undo}hidden.")


@catalog.command()
@click.argument("document")
@click.argument("result")
@undo_option
def pin(document: str, result: str, undo: bool) -> None:
    """Put RESULT at the top of DOCUMENT's list."""
    from p2pagent.library import curating

    library = open_library()
    curating.pin(library.agent, library.snapshot().shelf, document, result, not undo)
    say(f"{result} is {'no longer ' * undo}pinned to the list of {document}.")


COMMANDS = [catalog]
