"""The files that the collection came from, each as it was last read."""

from typing import NamedTuple

import msgspec
from msgspec import Struct

from p2pagent.folders.document import FolderPath
from p2pagent.storage.database import Database

KEPT_IMPORTS = 20


class ReadFolder(Struct, frozen=True, array_like=True):
    path: FolderPath
    mark: str
    id: int  # in the collection


class ReadLink(Struct, frozen=True, array_like=True):
    folder: int  # in the collection
    key: str
    mark: str
    content: bytes  # a digest for each field
    id: int  # 0 if it was left out


class Reading(Struct, frozen=True):
    folders: list[ReadFolder] = []
    links: list[ReadLink] = []  # in the file's order
    former: list[ReadFolder] = []  # gone from the file; if one returns, so do its rules


class Source(NamedTuple):
    id: int
    path: str | None  # None for an import
    name: str
    top: int
    stamp: str
    read: float
    links: int
    problem: str


class SourceStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def every(self) -> list[Source]:
        return list(map(Source._make, self._db.rows(f"SELECT {', '.join(Source._fields)} FROM bookmark_sources")))

    def followed(self) -> list[Source]:
        return [source for source in self.every() if source.path is not None]

    def reading(self, source: int) -> Reading:
        stored = self._db.value("SELECT reading FROM bookmark_sources WHERE id = ?", source)
        return msgspec.msgpack.decode(stored, type=Reading)

    def save(self, source: Source, reading: Reading) -> None:
        """A source with the id 0 is new."""
        sql = "INSERT OR REPLACE INTO bookmark_sources VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(sql, *source, msgspec.msgpack.encode(reading))
        old = "SELECT id FROM bookmark_sources WHERE path IS NULL ORDER BY read DESC LIMIT -1 OFFSET ?"
        self._db.execute(f"DELETE FROM bookmark_sources WHERE id IN ({old})", KEPT_IMPORTS)

    def note_problem(self, source: int, stamp: str, problem: str) -> None:
        self._db.execute("UPDATE bookmark_sources SET stamp = ?, problem = ? WHERE id = ?", stamp, problem, source)

    def unfollow(self, source: int) -> None:
        self._db.execute("UPDATE bookmark_sources SET path = NULL, problem = '' WHERE id = ?", source)

    def notes(self, kind: str) -> set[str]:
        return set(self._db.column("SELECT name FROM bookmark_notes WHERE kind = ?", kind))

    def note(self, kind: str, name: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO bookmark_notes VALUES (?, ?)", kind, name)
