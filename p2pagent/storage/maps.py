"""This agent's built maps, the texts that they are made from, and copies of members' maps."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from p2pagent.storage.database import Database, as_json

MAPPED_CHARACTERS = 10_000  # of each text: its opening says what it is about, and memory stays bounded
_PIECE = 1 << 22  # elements of an array in one row, since SQLite makes two copies of what it writes
_TEXTS_AT_ONCE = 1000  # other threads get their turn at the database in between


class Build(NamedTuple):
    number: int
    revision: int
    rows: int
    columns: int


class Copy(NamedTuple):
    asked: float = float("-inf")
    version: bytes = b""
    includes: Sequence[str] = ()
    problem: str = ""


class MapStore:
    def __init__(self, database: Database) -> None:
        self.database = self._db = database

    def texts(self, numbers: Sequence[int]) -> Iterator[tuple[str, str]]:
        """Each document's title and text, in the order given."""
        for first in range(0, len(numbers), _TEXTS_AT_ONCE):
            found = self._db.rows(
                "SELECT wanted.key, coalesce(title, ''), coalesce(substr(text, 1, ?), '') FROM json_each(?) AS wanted"
                " LEFT JOIN documents ON number = wanted.value LEFT JOIN texts ON document = wanted.value",
                MAPPED_CHARACTERS,
                as_json(numbers[first : first + _TEXTS_AT_ONCE]),
            )
            yield from (row[1:] for row in sorted(found))

    def hidden_at_peers(self) -> frozenset[tuple[str, str]]:
        """The members' documents that the operator has hidden here, as (member, id)."""
        return frozenset(self._db.rows("SELECT peer, name FROM documents WHERE peer > '' AND hidden"))

    def build_of(self, source: str) -> Build | None:
        found = self._db.rows("SELECT build, revision, rows, columns FROM maps WHERE source = ?", source)
        return Build(*found[0]) if found else None

    def array(self, build: Build, name: str) -> NDArray[Any]:
        """Within the transaction that found the build."""
        sql = "SELECT content FROM map_arrays WHERE build = ? AND name = ? ORDER BY start"
        return np.concatenate([np.load(io.BytesIO(piece)) for (piece,) in self._db.execute(sql, build.number, name)])

    def save(self, source: str, revision: int, grid: tuple[int, int], arrays: Mapping[str, NDArray[Any]]) -> Build:
        with self._db.transaction():
            self.remove(source)
            number = self._db.execute("INSERT INTO maps VALUES (NULL, ?, ?, ?, ?)", source, revision, *grid).lastrowid
            for name, array in arrays.items():
                for start in range(0, max(1, len(array)), _PIECE):
                    np.save(piece := io.BytesIO(), array[start : start + _PIECE])
                    self._db.execute(
                        "INSERT INTO map_arrays VALUES (?, ?, ?, ?)", number, name, start, piece.getvalue()
                    )
        return Build(number or 0, revision, *grid)

    def remove(self, source: str) -> bool:
        return self._db.execute("DELETE FROM maps WHERE source = ?", source).rowcount > 0

    def copies(self) -> dict[str, Copy]:
        rows = self._db.rows("SELECT peer, asked, version, includes, problem FROM peer_maps")
        return {row[0]: Copy(row[1], row[2], msgspec.json.decode(row[3]), row[4]) for row in rows}

    def copied_map(self, peer: str) -> bytes | None:
        found: bytes | None = self._db.value("SELECT map FROM peer_maps WHERE peer = ?", peer)
        return found

    def save_copy(self, peer: str, copy: Copy, content: bytes | None) -> None:
        """With no content, the map held stays if its version does."""
        self._db.execute(
            "INSERT INTO peer_maps VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET asked = ?2, version = ?3,"
            " includes = ?4, problem = ?5, map = coalesce(?6, iif(version = ?3, map, NULL))",
            *(peer, copy.asked, copy.version, as_json(copy.includes), copy.problem, content),
        )

    def keep_copies(self, peers: Sequence[str]) -> None:
        self._db.execute("DELETE FROM peer_maps WHERE peer NOT IN (SELECT value FROM json_each(?))", as_json(peers))
