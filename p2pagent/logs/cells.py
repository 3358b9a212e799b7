"""The cells of a large table, block by block."""

import csv
from collections.abc import Iterator, Sequence

import polars as pl

from p2pagent.formats.tables import Header

_UNIT_SEPARATOR = "\x1f"
_LINES_IN_A_ROW = 20
_SPLIT_AT_ONCE = 1 << 20  # characters, for each of which splitting reserves 16 bytes


def cells_in(text: str, header: Header, names: Sequence[str]) -> pl.DataFrame:
    """Text, trimmed, and null where empty. Empty rows and repeats of the header are left out."""
    found = {name: header.columns.index(name) for name in names if name in header.columns}
    trimmed = {name: pl.first().list.get(at, null_on_oob=True).str.strip_chars() for name, at in found.items()}
    wanted = [trimmed.get(name, pl.lit("")).replace("", None).alias(name) for name in names]
    cells = pl.concat(part.select(wanted) for part in _split(text, header))
    is_header = pl.col("time").str.to_lowercase().eq_missing("time")
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()), ~is_header)


def _split(text: str, header: Header) -> Iterator[pl.DataFrame]:
    """In parts, one column of lists, whose size follows the text's, however wide the header is."""
    separator, lines = header.separator, text.splitlines()
    if '"' in text:
        lines, separator = list(map(_UNIT_SEPARATOR.join, _rows(lines, separator))), _UNIT_SEPARATOR
    at_once = len(lines) // (len(text) // _SPLIT_AT_ONCE + 1) + 1
    for first in range(0, len(lines) or 1, at_once):
        yield pl.Series(lines[first : first + at_once], dtype=pl.String).str.split(separator).to_frame()


def _rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    """A cell may run over a few lines if its quotes close properly. A stray quote spoils only its own line."""
    at = 0
    while at < len(lines):
        ahead = lines[at : at + (_LINES_IN_A_ROW if lines[at].count('"') % 2 else 1)]
        rows = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield next(rows, [])
            at += rows.line_num
        except csv.Error:
            yield next(csv.reader(ahead[:1], delimiter=separator, skipinitialspace=True))
            at += 1
