"""Changes to rows that wait until all are known, so that each row is rewritten once."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from p2pagent.associations.arrays import Ints, changes, runs
from p2pagent.associations.sheets import Sheets
from p2pagent.associations.sums import ROWS_AT_ONCE, Sums

_SUMS_AT_ONCE = 400_000


class Pending:
    def __init__(self, sheets: Sheets) -> None:
        self._sheets = sheets
        self._lengths = np.zeros(0, np.int64)  # by source

    def add(self, change: Sums) -> None:
        """It must be sorted by source."""
        if not len(change):
            return
        starts, lengths = runs(changes(change.source))
        self.include(change.source[starts], lengths)
        self._sheets.add(change.columns())

    def include(self, documents: Ints, sums: Ints | int = 1) -> None:
        """These come up in `in_parts` even if their rows have no changes."""
        if (missing := int(documents.max(initial=0)) + 1 - len(self._lengths)) > 0:
            self._lengths = np.append(self._lengths, np.zeros(missing, np.int64))
        self._lengths[documents] += sums

    def in_parts(self) -> Iterator[tuple[list[int], list[Sums]]]:
        """Some documents, and all the changes to their rows."""
        if not len(documents := np.flatnonzero(self._lengths)):
            return
        begins = changes(self._lengths[documents].cumsum() // _SUMS_AT_ONCE, np.arange(len(documents)) // ROWS_AT_ONCE)
        for first, end in pairwise([*np.flatnonzero(begins).tolist(), len(documents)]):
            low, high = int(documents[first]), int(documents[end - 1])
            parts = [Sums(*self._sheets.between(sheet, low, high)) for sheet in range(len(self._sheets))]
            yield documents[first:end].tolist(), parts

    def close(self) -> None:
        self._sheets.close()
