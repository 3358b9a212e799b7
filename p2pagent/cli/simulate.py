import os
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from p2pagent.cli.maps import simulate_maps
from p2pagent.cli.output import json_option, print_json, print_table, progress_bar, say
from p2pagent.errors import UserError

if TYPE_CHECKING:
    from p2pagent.simulation.loading import Study
    from p2pagent.simulation.summary import Point


class _Simulate(click.Command):
    """`simulate maps` has options of its own."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        if args[:1] == [simulate_maps.name]:
            return simulate_maps.make_context(f"{info_name} {args[0]}", args[1:], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


@click.command(cls=_Simulate, no_args_is_help=True, epilog="For maps of maps, see `simulate maps --help`.")
@click.argument("scenario", required=False)
@click.option("--list", "listing", is_flag=True, help="Describe the built-in scenarios, or print one's file to edit.")
@click.option("--visits", metavar="FILE", type=Path, help="Your own visit table or access log.")
@click.option("--collections", metavar="FILE", type=Path, help="Your own JSON lines: owner, folder, url, title.")
@click.option("--suggestions", metavar="OUT", type=Path, help="Withhold nothing, and write each folder's suggestions.")
@click.option("--peers", type=int, help="How many agents.")
@click.option("--rounds", type=int, help="How many hours of virtual time.")
@click.option("--seed", type=int, help="The same seed gives the same result.")
@click.option("--seeds", type=int, help="Run this many, for 95% intervals.")
@click.option("--set", "values", metavar="KEY=VALUE", multiple=True, help="Change a scenario key or agent setting.")
@click.option("--sweep", metavar="KEY=A,B,...", multiple=True, help="Run each value; several keys make a grid.")
@click.option("--jobs", type=click.IntRange(1), help="Runs at once.  [default: the local cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--processes", is_flag=True, help="Run each agent as a real process on loopback.")
@click.option("--out", metavar="DIR", type=Path, default="simulation-results", show_default=True, help="For reports.")
@json_option
def simulate(
    scenario: str | None,
    listing: bool,
    suggestions: Path | None,
    jobs: int | None,
    scheduler: str | None,
    processes: bool,
    out: Path,
    as_json: bool,
    **changes: Any,
) -> None:
    """Run a whole group of agents on this machine, on virtual time.

    SCENARIO is a built-in name or a TOML file. The run writes a JSON file and an HTML report, and touches no home.
    """
    if listing:
        _describe(scenario, as_json)
        return
    if scenario is None:
        raise click.UsageError("Name a scenario; --list describes the built-in ones.")
    if processes and scheduler:
        raise click.UsageError("--processes runs on this machine, so it cannot go with --scheduler.")
    from p2pagent.simulation import summary

    started, study = time.monotonic(), _study(scenario, suggestions, **changes)
    data, report = out / f"{study.name}.json", out / f"{study.name}.html"
    _spare_inputs(study, [suggestions, data, report])
    points = _run(study, jobs, scheduler, processes, out)
    figures = summary.as_json(study.name, points)
    if as_json:
        print_json(figures)
    else:
        for number, (headings, rows) in enumerate(summary.tables(points)):
            if number:
                say()
            print_table(headings, rows)
    _write(study.name, points, figures, suggestions, data, report)
    click.echo(f"\nTook {time.monotonic() - started:.0f} s. Report: {report}", err=True)
    if figures["problems"]:
        raise UserError(" ".join(figures["problems"]))


def _describe(name: str | None, as_json: bool) -> None:
    from p2pagent.simulation.loading import built_in, load

    texts = built_in()
    if name in texts:
        click.echo(texts[name], nl=False)
        return
    if name == simulate_maps.name:
        raise UserError("maps has options instead of a file; see `simulate maps --help`.")
    about = {each: load(each).values.get("about", "") for each in ([name] if name else texts)}
    if as_json:
        print_json({"scenarios": [{"name": each, "about": sentence} for each, sentence in about.items()]})
    else:
        print_table([], [*about.items(), *([] if name else [("maps", simulate_maps.get_short_help_str(200))])])


def _study(name: str, suggestions: Path | None, values: list[str], sweep: list[str], **options: Any) -> "Study":
    """Later ones win: the environment's settings, the scenario, the command line."""
    from p2pagent.settings import text
    from p2pagent.simulation.loading import load, typed

    def pairs(given: list[str]) -> dict[str, str]:
        if bad := [each for each in given if "=" not in each]:
            raise click.UsageError(f"{bad[0]} must have the form KEY=VALUE.")
        return {key.strip(): value for key, _, value in (each.partition("=") for each in given)}

    def listed(text: str) -> list[Any]:
        whole = typed(text if text.lstrip().startswith("[") else f"[{text}]")
        return whole if isinstance(whole, list) else [typed(part) for part in text.split(",")]

    study = load(name)
    if suggestions:
        if study.values.get("experiment") not in ("folders", "suggestions"):
            raise click.UsageError("--suggestions goes with the scenario folders.")
        study = load("suggestions") if name == "folders" else study.changed({"experiment": "suggestions"})
    ambient = {f"settings.{key}": value for key, value in text.from_environment(os.environ).items()}
    study = study.changed({k: v for k, v in ambient.items() if k not in study.values and k not in study.sweep})
    given = {
        key: str(value) if isinstance(value, Path) else value for key, value in options.items() if value is not None
    }
    study = study.changed(given | {key: typed(value) for key, value in pairs(values).items()})
    study = study.changed({}, {key: listed(value) for key, value in pairs(sweep).items()})
    return study


def _spare_inputs(study: "Study", outputs: Iterable[Path | None]) -> None:
    inputs = {os.path.realpath(path) for path in study.input_files()}
    for path in outputs:
        if path and os.path.realpath(path) in inputs:
            raise UserError(f"The results would overwrite {path}, which the run reads; write them elsewhere.")


def _run(study: "Study", jobs: int | None, scheduler: str | None, processes: bool, out: Path) -> list["Point"]:
    from p2pagent.simulation import running
    from p2pagent.simulation.summary import Point

    points = study.points()
    runs = [run for _, scenario in points for run in running.seeded(scenario)]
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make the folder {out}: {error.strerror}; name another with --out.") from None
    with progress_bar("Simulating") as progress:
        if processes:
            where = partial(running.run_as_processes, progress=progress)
        elif scheduler:
            where = partial(running.run_on_cluster, scheduler=scheduler, progress=progress)
        else:
            where = partial(running.run_locally, jobs=jobs, progress=progress)
        results = iter(running.run_all(runs, where))
    return [Point(choice, each, [next(results) for _ in range(each.seeds)]) for choice, each in points]


def _write(
    name: str, points: list["Point"], figures: object, suggestions: Path | None, data: Path, report: Path
) -> None:
    import msgspec

    from p2pagent.cli.bookmarks import write_output
    from p2pagent.simulation.report import page

    if suggestions:
        write_output(suggestions, points[0].results[0].suggested, "wb")
    write_output(data, msgspec.json.format(msgspec.json.encode(figures)), "wb")
    write_output(report, page(name, points).encode(), "wb")


COMMANDS = [simulate]
