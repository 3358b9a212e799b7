"""Arrays that are slow to derive, in a file beside the database. It can be deleted at any time."""

import mmap
import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from p2pagent.storage.database import Database

_HEAD_BYTES = 4096  # a line of JSON that says where each array is
_ALIGNMENT = 64


class Cached(NamedTuple):
    key: tuple[str, ...]
    arrays: Mapping[str, NDArray[Any]]


class _Head(msgspec.Struct):
    key: tuple[str, ...]
    places: dict[str, tuple[str, tuple[int, ...], int]]  # type, shape and offset


class ArrayCache:
    """Holds one entry. A failure to read or write it only costs time, and so is not an error.

    Each entry has a file name of its own, since not every system can replace a file that is mapped.
    """

    def __init__(self, database: Database, name: str) -> None:
        self._folder, self._name = database.path and database.path.parent, name

    def read(self, is_wanted: Callable[[tuple[str, ...]], bool], *, whole: bool = False) -> Cached | None:
        """The arrays are mapped, which takes no time. Read `whole`, they never again wait for the disk."""
        with suppress(OSError, ValueError, TypeError):
            with max(self._files("cache"), key=lambda path: path.stat().st_mtime_ns).open("rb") as file:
                head = msgspec.json.decode(file.readline(_HEAD_BYTES), type=_Head)
                if not is_wanted(head.key):
                    return None
                file.seek(0)
                if whole:  # numpy asks for huge pages, which are freed at once when the next entry takes over
                    content = np.fromfile(file, np.uint8).data.toreadonly()
                else:
                    content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            places = head.places.items()
            return Cached(head.key, {name: np.ndarray(shape, kind, content, at) for name, (kind, shape, at) in places})
        return None

    def write(self, entry: Cached) -> None:
        if not self._folder:
            return
        draft, head = self._folder / f"{self._name}-{secrets.token_hex(8)}.draft", _Head(entry.key, {})
        try:
            draft.touch(mode=0o600)
            with draft.open("r+b") as file:
                file.seek(_HEAD_BYTES)
                for name, array in entry.arrays.items():
                    head.places[name] = (array.dtype.str, array.shape, file.tell())
                    file.write(np.ascontiguousarray(array).data)
                    file.write(bytes(-array.nbytes % _ALIGNMENT))
                file.seek(0)
                file.write(msgspec.json.encode(head) + b"\n")
                file.flush()
                os.fsync(file.fileno())
            outdated = self._files("*")
            draft.rename(draft.with_suffix(".cache"))
        except OSError:
            outdated = [draft]
        for path in outdated:
            with suppress(OSError):
                path.unlink()

    def _files(self, ending: str) -> list[Path]:
        return list(self._folder.glob(f"{self._name}-*.{ending}")) if self._folder else []
