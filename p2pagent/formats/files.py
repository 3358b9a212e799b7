"""Opening an input file, plain or gzipped, whatever it is called."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

from p2pagent.errors import UserError

FilePath = str | os.PathLike[str]


class Input(NamedTuple):
    content: BufferedIOBase
    raw: BufferedIOBase  # its position tells how far through the file on disk the reading is


@contextmanager
def open_input(path: FilePath) -> Iterator[Input]:
    """Failures to open or unpack the file become a UserError, also while it is being read."""
    try:
        with Path(path).open("rb") as raw:
            yield Input(gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw, raw)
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
