"""Changes to rows that wait until all are known, so that each row is rewritten once."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from p2pagent.associations.arrays import Ints, changes, runs
from p2pagent.associations.sums import Sums
from p2pagent.storage.database import Database
from p2pagent.storage.rows import ROWS_AT_ONCE

_HELD = 4_000_000  # sums; any more go to a temporary table, which SQLite keeps in a file
_SUMS_AT_ONCE = 400_000
_SUMS_PER_CHUNK = 2000
_SUM = np.dtype([("source", "<u4"), ("target", "<u4"), ("weight", "<f8"), ("time", "<u4"), ("marks", "<u4")])


class Pending:
    """Use it inside one transaction."""

    def __init__(self, database: Database, name: str) -> None:
        self._db, self._table = database, f"temp.pending_{name}"
        self._held: list[Sums] = []
        self._spilled: list[tuple[int, Ints, Ints]] = []  # each part's first chunk, and its chunks' ends
        self._chunks = 0
        self._lengths = np.zeros(0, np.int64)  # by source

    def add(self, change: Sums) -> None:
        """It must be sorted by source."""
        if not len(change):
            return
        starts, lengths = runs(changes(change.source))
        if (missing := int(change.source[-1]) + 1 - len(self._lengths)) > 0:
            self._lengths = np.append(self._lengths, np.zeros(missing, np.int64))
        self._lengths[change.source[starts]] += lengths
        self._held.append(change)
        if sum(map(len, self._held)) > _HELD or self._chunks:
            self._spill()

    def in_parts(self) -> Iterator[tuple[list[int], list[Sums]]]:
        """Some documents, and all the changes to their rows. Leaves nothing pending."""
        documents = np.flatnonzero(self._lengths)
        begins = changes(self._lengths[documents].cumsum() // _SUMS_AT_ONCE, np.arange(len(documents)) // ROWS_AT_ONCE)
        for first, end in pairwise([*np.flatnonzero(begins).tolist(), len(documents)]):
            low, high = int(documents[first]), int(documents[end - 1])
            parts = [*self._held, *self._read(low, high)]
            yield documents[first:end].tolist(), [part.of_rows(low, high) for part in parts]
        if self._chunks:
            self._db.execute(f"DROP TABLE {self._table}")

    def _spill(self) -> None:
        if not self._chunks:
            self._db.execute(f"CREATE TABLE {self._table} (chunk INTEGER PRIMARY KEY, sums BLOB)")
        while self._held:
            part = self._held.pop(0)
            records = np.rec.fromarrays(part.columns(), dtype=_SUM)
            starts = np.arange(0, len(part), _SUMS_PER_CHUNK)
            chunks = (records[start : start + _SUMS_PER_CHUNK].data for start in starts)
            self._db.execute_many(f"INSERT INTO {self._table} VALUES (?, ?)", enumerate(chunks, self._chunks))
            lasts = np.minimum(starts + _SUMS_PER_CHUNK, len(part)) - 1
            self._spilled.append((self._chunks, part.source[starts], part.source[lasts]))
            self._chunks += len(starts)

    def _read(self, low: int, high: int) -> Iterator[Sums]:
        for base, firsts, lasts in self._spilled:
            first, end = base + int(lasts.searchsorted(low)), base + int(firsts.searchsorted(high, "right"))
            chunks = self._db.column(f"SELECT sums FROM {self._table} WHERE chunk >= ? AND chunk < ?", first, end)
            records = np.frombuffer(b"".join(chunks), _SUM)
            yield Sums(records["source"], records["target"], records["weight"], records["time"], records["marks"])
