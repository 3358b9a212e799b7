"""Finding the header of a table as spreadsheets save it: any separator, any letter case, perhaps under a title."""

import csv
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

_SEPARATORS = ",;\t|"
TITLE_LINES = 30
LONGEST_HEADER = 100_000  # characters

csv.field_size_limit(1 << 30)  # readers bound the size of what they pass in


class Header(NamedTuple):
    line: int  # counted from 0
    separator: str
    columns: list[str]  # in lower case


def find_header(lines: Iterable[str], required: Collection[str]) -> Header | None:
    """The first line that names all the required columns."""
    for number, line in enumerate(islice(lines, TITLE_LINES)):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:LONGEST_HEADER]], delimiter=separator), [])
            columns = [cell.strip().strip('"').lower() for cell in cells]
            if set(required) <= set(columns):
                return Header(number, separator, columns)
    return None


def unfenced(line: str) -> str:
    """A table that was copied from Markdown ends in the fence of its code block."""
    return "" if line.strip() == "```" else line
