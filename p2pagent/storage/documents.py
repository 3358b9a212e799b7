"""Documents, local and remote: their numbers, names, titles and texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap

import msgspec

from p2pagent.storage.database import Database, as_json

LOCAL = ""  # the peer of this agent's own documents
_AT_ONCE = 5000
_AMONG = "IN (SELECT value FROM json_each(?))"


class Document(msgspec.Struct, frozen=True, gc=False):
    number: int
    peer: str
    name: str
    url: str
    title: str
    listed: bool  # in the catalogue here, or published by its peer
    doi: str = ""
    collections: str = ""  # one a line
    withdrawn: bool = False
    hidden: bool = False
    merged: bool = False

    def may_be_shown(self, has_catalog: bool) -> bool:
        return not (self.hidden or self.merged) and bool(self.listed or (self.peer == LOCAL and not has_catalog))


_SELECT = f"SELECT {', '.join(Document.__struct_fields__)} FROM documents"


class DocumentStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def count(self, peer: str = LOCAL) -> int:
        return int(self._db.value("SELECT count(*) FROM documents WHERE peer = ? AND NOT merged", peer))

    def has_any(self) -> bool:
        return self._db.value("SELECT 1 FROM documents WHERE peer = ? LIMIT 1", LOCAL) is not None

    def has_catalog(self) -> bool:
        sql = "SELECT 1 FROM documents INDEXED BY catalogued WHERE peer = ? AND (listed OR withdrawn) LIMIT 1"
        return self._db.value(sql, LOCAL) is not None

    def count_uncatalogued(self) -> int:
        sql = "SELECT count(*) FROM documents WHERE peer = ? AND NOT (listed OR withdrawn OR merged)"
        return int(self._db.value(sql, LOCAL)) if self.has_catalog() else 0

    def count_listed(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT peer, count(*) FROM documents WHERE listed GROUP BY peer"))

    def highest_number(self) -> int:
        return int(self._db.value("SELECT coalesce(max(number), 0) FROM documents"))

    def find(self, names: Sequence[str], peer: str = LOCAL) -> list[int | None]:
        found: list[int | None] = [None] * len(names)
        keys, numbers = self._db.rows(
            "SELECT json_group_array(wanted.key), json_group_array(number)"
            " FROM json_each(?) AS wanted CROSS JOIN documents ON peer = ? AND name = wanted.value",
            as_json(names),
            peer,
        )[0]
        for at, number in zip(msgspec.json.decode(keys), msgspec.json.decode(numbers), strict=True):
            found[at] = number
        return found

    def numbers(self, names: Sequence[str], peer: str = LOCAL, urls: Sequence[str] | None = None) -> list[int]:
        """The numbers of these documents, which are added if they are new."""
        found = self.find(names, peer)
        unknown = {names[at]: urls[at] if urls else "" for at, number in enumerate(found) if number is None}
        last = self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'documents'") or 0
        new = {name: number for number, name in enumerate(sorted(unknown), last + 1)}
        columns = list(new.values()), [peer] * len(new), list(new), [unknown[name] for name in new]
        self._db.insert_many("INSERT INTO documents (number, peer, name, url)", *columns)
        return [number or new[name] for name, number in zip(names, found, strict=True)]

    def describe(self, rows: Iterable[tuple[str, str, str, str, int]]) -> None:
        """List documents, given as (title, url, doi, collections, number). An empty URL leaves the known one."""
        self._db.execute_many(
            "UPDATE documents SET listed = 1, withdrawn = 0, merged = 0,"
            " title = ?, url = coalesce(nullif(?, ''), url), doi = ?, collections = ? WHERE number = ?",
            rows,
        )

    def save_texts(self, rows: Iterable[tuple[int, str, str]]) -> None:
        self._db.execute_many(
            "INSERT INTO texts VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET text = ?2, subjects = ?3 WHERE (text, subjects) != (?2, ?3)",
            rows,
        )

    def excerpts(self, numbers: Sequence[int], characters: int) -> dict[int, str]:
        sql = f"SELECT document, substr(text, 1, ?) FROM texts WHERE document {_AMONG}"
        return dict(self._db.rows(sql, characters, as_json(numbers)))

    def withdraw(self, numbers: Sequence[int]) -> None:
        """Their ids stay, since rows and trails hold their numbers."""
        blank = "listed = 0, withdrawn = 1, title = '', url = '', doi = '', collections = ''"
        self._db.execute(f"UPDATE documents SET {blank} WHERE number {_AMONG}", as_json(numbers))
        self._db.execute(f"DELETE FROM texts WHERE document {_AMONG}", as_json(numbers))

    def hide(self, number: int, hidden: bool) -> None:
        self._db.execute("UPDATE documents SET hidden = ? WHERE number = ?", hidden, number)

    def hidden(self) -> list[int]:
        return self._db.column("SELECT number FROM documents WHERE hidden")

    def pin(self, source: int, target: int, pinned: bool) -> None:
        sql = (
            "INSERT OR IGNORE INTO pins VALUES (?, ?)" if pinned else "DELETE FROM pins WHERE (source, target) = (?, ?)"
        )
        self._db.execute(sql, source, target)

    def move_curation(self, into: Mapping[int, int]) -> None:
        """Whatever the operator hid or pinned under one number, to the other."""
        for number in into.keys() & self.hidden():
            self.hide(number, False)
            self.hide(into[number], True)
        for column in ("source", "target"):
            moves = [(into[old], old) for old in into.keys() & self._db.column(f"SELECT {column} FROM pins")]
            self._db.execute_many(f"UPDATE OR REPLACE pins SET {column} = ? WHERE {column} = ?", moves)
        self._db.execute("DELETE FROM pins WHERE source = target")

    def pins(self) -> list[tuple[int, int]]:
        return self._db.rows("SELECT source, target FROM pins JOIN documents ON number = target ORDER BY pins.rowid")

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
        sql = f"{_SELECT} WHERE number {_AMONG}"
        return {row[0]: Document(*row) for row in self._db.rows(sql, as_json(numbers))}

    def every(self) -> list[Document]:
        return list(starmap(Document, self._db.rows(_SELECT)))

    def in_parts(self) -> Iterator[list[Document]]:
        """In order of their numbers."""
        last = 0
        while rows := self._db.rows(f"{_SELECT} WHERE number > ? ORDER BY number LIMIT ?", last, _AT_ONCE):
            yield list(starmap(Document, rows))
            last = rows[-1][0]
