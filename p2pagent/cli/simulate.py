import os
from pathlib import Path

import click

from p2pagent.cli.maps import simulate_maps
from p2pagent.cli.output import json_option, print_json, print_table, progress_bar


@click.group()
def simulate() -> None:
    """Run a whole group of agents on this machine, on virtual time."""


@simulate.command()
@click.option("--collections", metavar="FILE", required=True, type=Path, help="JSON lines: owner, folder, url, title.")
@click.option("--suggestions", "output", metavar="OUT", type=Path, help="Write each folder's suggestions here.")
@click.option("--rounds", type=click.IntRange(1), default=1, show_default=True, help="Rounds of asking.")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same result.")
@json_option
def folders(collections: Path, output: Path | None, rounds: int, seed: int, as_json: bool) -> None:
    """Give each owner a personal agent, share everything, and see what is suggested.

    Settings come from the environment; no home is read or written.
    """
    import msgspec

    from p2pagent.cli.bookmarks import write_output
    from p2pagent.formats.bookmarks import read_collections
    from p2pagent.settings import Settings, text
    from p2pagent.simulation import folders as scenario

    trees, settings = read_collections(collections), Settings().updated(text.from_environment(os.environ))
    if output and output.exists() and output.samefile(collections):
        raise click.BadParameter("it would overwrite the collections", param_hint="--suggestions")
    with progress_bar("Simulating") as progress:
        suggested, network = scenario.simulate(trees, settings, rounds, seed, progress)
    if output:
        write_output(output, msgspec.json.Encoder().encode_lines(suggested), "wb")
    figures = {
        "agents": len(trees),
        "folders": len(suggested),
        "suggestions": sum(len(each.urls) for each in suggested),
        "messages": network.messages.total(),
        "bytes": network.bytes.total(),
    }
    if as_json:
        print_json(figures)
    else:
        print_table([], figures.items())


simulate.add_command(simulate_maps)
COMMANDS = [simulate]
