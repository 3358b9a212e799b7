"""Changes to rows that wait until all are known, so that each row is rewritten once."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np

from p2pagent.associations.arrays import Ints, changes, runs
from p2pagent.associations.sums import Sums
from p2pagent.storage.database import Database, StorageError
from p2pagent.storage.rows import ROWS_AT_ONCE

_HELD = 4_000_000  # sums; any more go to a nameless file beside the database
_SUMS_AT_ONCE = 400_000
_SUMS_PER_SIGN = 128
_SUM = np.dtype([("source", "<u4"), ("target", "<u4"), ("weight", "<f8"), ("time", "<u4"), ("marks", "<u4")])


class _Filed(NamedTuple):
    offset: int
    length: int
    signs: Ints  # the source of every so many sums


class Pending:
    def __init__(self, database: Database) -> None:
        self._folder = database.path and database.path.parent
        self._held: list[Sums] = []
        self._filed: list[_Filed] = []
        self._file: IO[bytes] | None = None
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
        if self._file or sum(map(len, self._held)) > _HELD:
            try:
                self._file_away()
            except OSError as error:
                raise StorageError(f"Cannot write to {self._folder}: {error.strerror}.") from None

    def in_parts(self) -> Iterator[tuple[list[int], list[Sums]]]:
        """Some documents, and all the changes to their rows."""
        if not len(documents := np.flatnonzero(self._lengths)):
            return
        begins = changes(self._lengths[documents].cumsum() // _SUMS_AT_ONCE, np.arange(len(documents)) // ROWS_AT_ONCE)
        for first, end in pairwise([*np.flatnonzero(begins).tolist(), len(documents)]):
            low, high = int(documents[first]), int(documents[end - 1])
            parts = self._read(self._file, low, high) if self._file else self._held
            yield documents[first:end].tolist(), [part.of_rows(low, high) for part in parts]

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # as after a failed write
                self._file.close()

    def _file_away(self) -> None:
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 (see `close`)
        while self._held:
            part = self._held.pop(0)
            self._filed.append(_Filed(self._file.tell(), len(part), part.source[::_SUMS_PER_SIGN].copy()))
            self._file.write(np.rec.fromarrays(part.columns(), dtype=_SUM).data)
        self._file.flush()

    def _read(self, file: IO[bytes], low: int, high: int) -> Iterator[Sums]:
        for offset, length, signs in self._filed:
            first = max(int(signs.searchsorted(low)) - 1, 0) * _SUMS_PER_SIGN
            end = min(int(signs.searchsorted(high, "right")) * _SUMS_PER_SIGN, length)
            file.seek(offset + first * _SUM.itemsize)
            sums = np.frombuffer(file.read((end - first) * _SUM.itemsize), _SUM)
            yield Sums(sums["source"], sums["target"], sums["weight"], sums["time"], sums["marks"])
