from typing import TYPE_CHECKING

import click

from p2pagent.cli.library import open_library
from p2pagent.cli.output import json_option, print_json, print_table, progress_bar, say

if TYPE_CHECKING:
    from p2pagent.library.tuning import Figures


@click.command()
@click.option("--undo", is_flag=True, help="Go back to the settings before the last tuning.")
@click.option("--idle", is_flag=True, help="Search only on cores that nothing else wants.")
@json_option
def tune(undo: bool, idle: bool, as_json: bool) -> None:
    """Search for the settings that suit this collection's readers."""
    from p2pagent.settings.text import toml_value

    library = open_library()
    if undo:
        library.undo_tuning()
        print_json({"tuned": library.agent.memory.tuned}) if as_json else say("Went back to the earlier settings.")
        return
    with progress_bar("Tuning") as progress:
        tuned = library.tune(progress, idle=idle)
    if as_json:
        print_json(tuned)
        return
    if tuned.changes:
        rows = ([name, *map(toml_value, values)] for name, values in tuned.changes.items())
        print_table(["setting", "before", "found"], rows)
        say()
    if tuned.before:
        _print_figures({"before": tuned.before, "found": tuned.after}, tuned.questions)
        say()
    say(tuned.outcome)


@click.command()
@json_option
def evaluate(as_json: bool) -> None:
    """Measure how well the lists predict what readers read next."""
    with progress_bar("Evaluating") as progress:
        evaluation = open_library().evaluate(progress)
    if as_json:
        print_json(evaluation)
    else:
        _print_figures(evaluation.methods, evaluation.questions)


def _print_figures(methods: "dict[str, Figures]", questions: int) -> None:
    rows = [
        [name, *(f"{each.value:.3f} ({each.low:.3f}-{each.high:.3f})" for each in figures.values())]
        for name, figures in methods.items()
    ]
    print_table(["", *next(iter(methods.values()))], rows)
    say(f"On {questions:,} moves in the latest trails, learning from earlier ones only; 95% intervals.")


COMMANDS = [tune, evaluate]
