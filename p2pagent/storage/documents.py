"""Documents, local and remote: their numbers, names, titles and texts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from p2pagent.storage.database import Database, as_json

LOCAL = ""  # the peer of this agent's own documents


class Document(NamedTuple):
    number: int
    peer: str
    name: str
    url: str
    title: str
    listed: bool


class DocumentStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def count(self, peer: str = LOCAL) -> int:
        return int(self._db.value("SELECT count(*) FROM documents WHERE peer = ?", peer))

    def has_any(self) -> bool:
        return self._db.value("SELECT 1 FROM documents WHERE peer = ? LIMIT 1", LOCAL) is not None

    def count_listed(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT peer, count(*) FROM documents WHERE listed GROUP BY peer"))

    def highest_number(self) -> int:
        return int(self._db.value("SELECT coalesce(max(number), 0) FROM documents"))

    def find(self, names: Sequence[str], peer: str = LOCAL) -> list[int | None]:
        return self._db.column(
            "SELECT number FROM json_each(?) AS wanted LEFT JOIN documents ON peer = ? AND name = wanted.value"
            " ORDER BY wanted.key",
            as_json(names),
            peer,
        )

    def numbers(self, names: Sequence[str], peer: str = LOCAL, urls: Sequence[str] | None = None) -> list[int]:
        """The numbers of these documents, which are added if they are new."""
        found = self.find(names, peer)
        unknown = {names[at]: urls[at] if urls else "" for at, number in enumerate(found) if number is None}
        last = self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'documents'") or 0
        new = {name: number for number, name in enumerate(sorted(unknown), last + 1)}
        self._db.execute_many(
            "INSERT INTO documents (number, peer, name, url) VALUES (?, ?, ?, ?)",
            ((number, peer, name, unknown[name]) for name, number in new.items()),
        )
        return [number or new[name] for name, number in zip(names, found, strict=True)]

    def describe(self, rows: Iterable[tuple[str, str, int]]) -> None:
        """List documents, given as (title, url, number). An empty URL leaves the known one."""
        self._db.execute_many(
            "UPDATE documents SET listed = 1, title = ?, url = coalesce(nullif(?, ''), url) WHERE number = ?", rows
        )

    def save_texts(self, rows: Iterable[tuple[int, str, str]]) -> None:
        self._db.execute_many("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", rows)

    def unlist(self, peer: str) -> None:
        self._db.execute("UPDATE documents SET listed = 0, title = '', url = '' WHERE peer = ?", peer)

    def numbers_of(self, peer: str) -> list[int]:
        return self._db.column("SELECT number FROM documents WHERE peer = ?", peer)

    def peers(self) -> list[str]:
        """Hops along the index from one peer to the next, instead of reading all of it."""
        found = [LOCAL]
        while (peer := self._db.value("SELECT min(peer) FROM documents WHERE peer > ?", found[-1])) is not None:
            found.append(peer)
        return found[1:]

    def delete(self, peer: str) -> None:
        self._db.execute("DELETE FROM documents WHERE peer = ?", peer)

    def get(self, numbers: Sequence[int]) -> dict[int, Document]:
        sql = f"{_SELECT} WHERE number IN (SELECT value FROM json_each(?))"
        return {row[0]: Document._make(row) for row in self._db.rows(sql, as_json(numbers))}

    def every(self) -> list[Document]:
        return list(map(Document._make, self._db.rows(_SELECT)))


_SELECT = "SELECT number, peer, name, url, title, listed FROM documents"
