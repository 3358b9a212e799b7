"""Opening an input file, plain or gzipped, whatever it is called."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader, RawIOBase
from pathlib import Path
from typing import Any, NamedTuple

from p2pagent.errors import UserError

FilePath = str | os.PathLike[str]

MOST_SHRINKAGE = 500  # logs shrink to a tenth or a fiftieth, and even one line repeated for ever to no less than this
_FREELY_UNPACKED = 32 << 20  # a new database is mostly zeros


class Input(NamedTuple):
    content: BufferedIOBase
    raw: BufferedIOBase  # its position tells how far through the file on disk the reading is


class _Unpacked(RawIOBase):
    def __init__(self, raw: BufferedIOBase, path: FilePath) -> None:
        self._gzip, self._raw, self._path = gzip.GzipFile(fileobj=raw), raw, path

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._gzip.readinto(memoryview(buffer)[: 1 << 20])
        if self._raw.seekable() and self._gzip.tell() > _FREELY_UNPACKED + MOST_SHRINKAGE * self._raw.tell():
            raise UserError(f"{self._path} unpacks to over {MOST_SHRINKAGE} times its size, which real data does not.")
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        while whence == os.SEEK_END and self.read(1 << 20):
            pass
        return self._gzip.seek(offset, whence)


@contextmanager
def open_input(path: FilePath) -> Iterator[Input]:
    """Failures to open or unpack the file become a UserError, also while it is being read."""
    try:
        with Path(path).open("rb") as raw:
            yield Input(BufferedReader(_Unpacked(raw, path)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw, raw)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UserError(f"{path} is a damaged or incomplete gzip file.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: FilePath, limit: int) -> str:
    """A whole UTF-8 file of at most `limit` bytes once unpacked."""
    with open_input(path) as file:
        content = file.content.read(limit + 1)
    if len(content) > limit:
        raise UserError(f"{path} is larger than the limit of {limit >> 20} MB.")
    return decoded(content, path)


def decoded(content: bytes, path: FilePath) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8 and try again.") from None
