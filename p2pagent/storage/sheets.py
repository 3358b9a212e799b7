"""Sheets that go to a nameless file beside the database once they take much memory."""

import tempfile
import threading
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np

from p2pagent.associations.arrays import Ints
from p2pagent.associations.sheets import Columns, Sheets, rows_between
from p2pagent.storage.database import Database, StorageError

_HELD_BYTES = 96 << 20
_ROWS_PER_SIGN = 128


class _Filed(NamedTuple):
    offset: int
    length: int
    row: np.dtype[Any]
    signs: Ints  # the first column of every so many rows


class FiledSheets(Sheets):
    def __init__(self, database: Database) -> None:
        super().__init__()
        self._folder = database.path and database.path.parent
        self._bytes = 0
        self._filed: list[_Filed] = []
        self._file: IO[bytes] | None = None
        self._reading = threading.Lock()

    def __len__(self) -> int:
        return len(self._held) + len(self._filed)

    def add(self, columns: Columns) -> None:
        super().add(columns)
        self._bytes += sum(column.nbytes for column in columns)
        if self._bytes > _HELD_BYTES:
            try:
                self._file_away()
            except OSError as error:
                raise StorageError(f"Cannot write to {self._folder}: {error.strerror}.") from None

    def between(self, sheet: int, low: int, high: int) -> Columns:
        if not self._file:
            return super().between(sheet, low, high)
        offset, length, row, signs = self._filed[sheet]
        first = max(int(signs.searchsorted(low)) - 1, 0) * _ROWS_PER_SIGN
        end = min(int(signs.searchsorted(high, "right")) * _ROWS_PER_SIGN, length)
        with self._reading:
            self._file.seek(offset + first * row.itemsize)
            rows = np.frombuffer(self._file.read((end - first) * row.itemsize), row)
        return rows_between([rows[name] for name in row.names or ()], low, high)

    def close(self) -> None:
        super().close()
        if self._file:
            with suppress(OSError):  # as after a failed write
                self._file.close()

    def _file_away(self) -> None:
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 (see `close`)
        while self._held:
            columns = self._held.pop(0)
            rows = np.rec.fromarrays(columns)
            self._filed.append(_Filed(self._file.tell(), len(rows), rows.dtype, columns[0][::_ROWS_PER_SIGN].copy()))
            self._file.write(rows.data)
        self._file.flush()
