"""Sorted tables that are set aside, to be read again a range at a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

Columns = Sequence[NDArray[Any]]


def rows_between(columns: Columns, low: int, high: int) -> Columns:
    span = slice(bisect_left(columns[0], low), bisect_right(columns[0], high))
    return [column[span] for column in columns]


class Sheets:
    """Each is sorted by its first column. These stay in memory; a store can put them in a file."""

    def __init__(self) -> None:
        self._held: list[Columns] = []

    def __len__(self) -> int:
        return len(self._held)

    def add(self, columns: Columns) -> None:
        self._held.append(columns)

    def between(self, sheet: int, low: int, high: int) -> Columns:
        """Both ends are included."""
        return rows_between(self._held[sheet], low, high)

    def close(self) -> None:
        self._held.clear()
