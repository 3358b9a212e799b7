"""The cells of a table whose rows are one line each."""

import csv
from collections.abc import Sequence

import polars as pl

from p2pagent.formats.tables import Header

_UNIT_SEPARATOR = "\x1f"


def cells_in(text: str, header: Header, names: Sequence[str]) -> pl.DataFrame:
    """Text, trimmed, and null where empty. Empty rows and repeats of the header are left out."""
    table, columns = _split(text, header), header.columns
    trimmed = {name: pl.nth(columns.index(name)).str.strip_chars() for name in names if name in columns}
    cells = table.select(trimmed.get(name, pl.lit("")).replace("", None).alias(name) for name in names)
    is_header = pl.col("time").str.to_lowercase().eq_missing("time")
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()), ~is_header)


def _split(text: str, header: Header) -> pl.DataFrame:
    """A row for each line, so that a stray quote spoils one line and cannot swallow those after it."""
    separator, lines = header.separator, pl.Series(text.splitlines(), dtype=pl.String)
    if '"' in text:
        rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines)
        lines, separator = pl.Series(map(_UNIT_SEPARATOR.join, rows), dtype=pl.String), _UNIT_SEPARATOR
    return lines.str.split_exact(separator, len(header.columns)).struct.unnest()
