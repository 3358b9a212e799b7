"""How commands report: JSON for programs, tables and progress bars for people."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from p2pagent.documents.printing import printable, printable_json, printable_lines

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(line: str = "") -> None:
    click.echo(printable(line))


def print_json(value: object) -> None:
    import msgspec

    click.echo(printable_json(msgspec.json.format(msgspec.json.encode(value), indent=2).decode()).encode())


def print_file(content: str) -> None:
    """Exactly as it is, unless it goes to a terminal."""
    click.echo((printable_lines(content) if sys.stdout.isatty() else content).encode(), nl=False)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of numbers are set to the right. With no headings, none are shown."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=None, pad_edge=False, show_header=bool(headings))
    for position, heading in enumerate(headings or [""] * max(map(len, rows), default=0)):
        numeric = any(isinstance(row[position], int | float) for row in rows)
        table.add_column(Text(printable(heading)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)  # a pipe gets one line a row
    with console.capture() as captured:
        console.print(table)
    for line in captured.get().splitlines():
        click.echo(line.rstrip())


def date_and_time(seconds: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds)) if seconds else "never"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float, float], None]]:
    """Yields a function of (done, total). The bar shows on a terminal only, and is cleared at the end."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
