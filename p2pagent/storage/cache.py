"""Arrays that are slow to derive, kept beside the database. The file can be deleted at any time."""

import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from p2pagent.storage.database import Database


class ArrayCache:
    """Holds one entry. A failure to read or write it only costs time, and so is not an error."""

    def __init__(self, database: Database, name: str) -> None:
        self._path = database.path and database.path.with_name(f"{name}.cache")

    def read(self, key: bytes) -> dict[str, NDArray[Any]] | None:
        if self._path:
            with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(self._path) as stored:
                if stored["key"].tobytes() == key:
                    return {name: stored[name] for name in stored if name != "key"}
        return None

    def write(self, key: bytes, arrays: Mapping[str, Any]) -> None:
        if self._path:
            with suppress(OSError), tempfile.TemporaryDirectory(dir=self._path.parent) as folder:
                (draft := Path(folder, "draft.npz")).touch(mode=0o600)
                np.savez(draft, key=np.frombuffer(key, np.uint8), **arrays)
                draft.replace(self._path)
