import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from p2pagent.cli.output import json_option, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from p2pagent.api.maps import Map, Maps
    from p2pagent.mapping.messages import Source

_CELLS_SHOWN = 12

source_option = click.option(
    "--of",
    "source",
    type=click.Choice(["catalog", "bookmarks"], case_sensitive=False),
    help="Which map.  [default: whichever this home has]",
)


def _open() -> "Maps":
    from p2pagent.api.maps import Maps

    context = click.get_current_context()
    return context.with_resource(Maps(context.obj))


@click.group("map")
def maps() -> None:
    """Lay out documents by topic, here and across the group."""


@maps.command()
@click.option("--size", metavar="ROWSxCOLUMNS", help="Such as 15x15.  [default: to suit the collection]")
@click.option("--fresh", is_flag=True, help="Start anew instead of keeping to the last map's layout.")
@source_option
@json_option
def build(size: str | None, fresh: bool, source: "Source | None", as_json: bool) -> None:
    """Train a map of the catalogue or the bookmarks, and publish it to the group."""
    with progress_bar("Mapping") as progress:
        built = _open().build(size, source, fresh, progress)
    if as_json:
        print_json(built)
    else:
        _describe(built, _CELLS_SHOWN)
        say()
        say("`map show` lists every cell, `map export` draws them, and `serve` has the page at /map.")


@maps.command()
@click.argument("document", required=False)
@source_option
@json_option
def show(document: str | None, source: "Source | None", as_json: bool) -> None:
    """List the map's cells, or the one that holds a document."""
    opened = _open()
    current = opened.map(source)
    if document is None:
        if as_json:
            print_json(current)
        else:
            _describe(current, len(current.cells))
        return
    row, column = opened.locate(document, source)
    cell = current.cells[row * current.columns + column]
    if as_json:
        print_json(cell)
    else:
        say(f"Row {row}, column {column}: {', '.join(cell.labels) or 'no labels'}")
        print_table([], ([" ", name] for name in cell.documents))


def _describe(shown: "Map", most: int) -> None:
    total = sum(len(cell.documents) for cell in shown.cells)
    say(f"{total:,} document{'s' * (total != 1)} on a map of {shown.rows}x{shown.columns} cells.")
    if shown.without_text:
        say(f"Without a word to place them by, and so in the emptiest cell: {len(shown.without_text):,}.")
    cells = [cell for cell in shown.cells if cell.documents]
    if len(cells) > most:
        cells = sorted(cells, key=lambda cell: -len(cell.documents))[:most]
        say("The fullest:")
    say()
    rows = ([cell.row, cell.column, len(cell.documents), ", ".join(cell.labels)] for cell in cells)
    print_table(["row", "column", "documents", "labels"], rows)


@maps.command()
@json_option
def group(as_json: bool) -> None:
    """Fetch the members' maps, and list the cells of the map of maps."""
    with progress_bar("Asking the members"):
        joined = _open().group_map()
    if as_json:
        print_json(joined)
        return
    rows = (
        [cell.row, cell.column, cell.count, ", ".join(cell.labels), ", ".join({p.library: 0 for p in cell.parts})]
        for cell in joined.cells
        if cell.count
    )
    print_table(["row", "column", "documents", "labels", "held by"], rows)
    say()
    print_table(["library", "documents"], joined.libraries.items())
    for name, problem in joined.problems.items():
        say(f"{name}: {problem}.")


@maps.command()
@click.argument("file", type=Path)
@click.option("--group", "of_group", is_flag=True, help="Draw the map of maps.")
@source_option
def export(file: Path, of_group: bool, source: "Source | None") -> None:
    """Draw the map as an SVG file."""
    from p2pagent.cli.bookmarks import write_output
    from p2pagent.web.maps.drawing import as_svg, picture_of

    if file.suffix.lower() != ".svg":
        raise click.BadParameter("its name must end in .svg", param_hint="FILE")
    if of_group:
        atlas = _open().atlas()
        picture = picture_of("All libraries", atlas.higher.sketch, atlas=atlas)
    else:
        opened = _open()
        picture = picture_of(opened.home.settings.serving.name or "Map", opened.chart(source).layout.sketch)
    write_output(file, as_svg(picture).encode(), "wb")
    say(f"Wrote {file}.")


@maps.command()
@source_option
def remove(source: "Source | None") -> None:
    """Delete the map, and stop publishing it."""
    say("Removed the map." if _open().remove(source) else "There was no map.")


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT...")
@click.option("-n", "count", type=click.IntRange(1, 100), default=10, show_default=True, help="How many.")
@json_option
def search(words: tuple[str, ...], count: int, as_json: bool) -> None:
    """Find documents by their text, here and at the few members that have the topic."""
    found = _open().search(" ".join(words), count)
    if as_json:
        print_json(found.report())
        return
    if found.results:
        shown = ["title", "document"] + ["peer"] * any(match.peer for match in found.results)
        print_table(shown, ([getattr(match, column) or "" for column in shown] for match in found.results))
    else:
        say("Nothing found.")
    if found.unanswered:
        say()
        say(f"No answer came from {', '.join(found.unanswered)}.")


@click.command("maps")
@click.option("--catalog", metavar="FILE", required=True, type=Path, help="A catalogue whose records have subjects.")
@click.option("--peers", type=click.IntRange(2, 100), default=8, show_default=True, help="How many libraries.")
@click.option("--queries", type=click.IntRange(1), default=300, show_default=True, help="How many of each kind.")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same result.")
@json_option
def simulate_maps(catalog: Path, peers: int, queries: int, seed: int, as_json: bool) -> None:
    """Split a catalogue over libraries, and compare their map of maps and its search with one central library's.

    Settings come from the environment; no home is read or written.
    """
    from p2pagent.formats.catalog import read_catalog
    from p2pagent.settings import Settings, text
    from p2pagent.simulation import maps as scenario

    settings = Settings().updated(text.from_environment(os.environ))
    with progress_bar("Simulating") as progress:
        splits = scenario.simulate(list(read_catalog(catalog)), settings, peers, queries, seed, progress)
    if as_json:
        print_json(splits)
    else:
        names = next(iter(splits.values()))
        print_table(["", *splits], ([name, *(figures[name] for figures in splits.values())] for name in names))


COMMANDS = [maps, search]
