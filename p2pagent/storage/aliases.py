"""Other names of local documents."""

from collections.abc import Iterable, Mapping, Sequence

import msgspec

from p2pagent.storage.database import Database, as_json

_AMONG = "IN (SELECT value FROM json_each(?))"


class AliasStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def save_spellings(self, spellings: Mapping[int, Sequence[str]]) -> None:
        """Each document's id comes first."""
        self._db.execute(f"DELETE FROM aliases WHERE name {_AMONG}", as_json([own[0] for own in spellings.values()]))
        self._db.execute_many(
            "INSERT INTO spellings VALUES (?1, ?2, 0)"
            " ON CONFLICT DO UPDATE SET given = ?2, resolved = 0 WHERE given != ?2",
            ((number, as_json(list(filter(None, given)))) for number, given in spellings.items()),
        )

    def unresolved(self, limit: int) -> dict[int, list[str]]:
        rows = self._db.rows("SELECT document, given FROM spellings WHERE NOT resolved LIMIT ?", limit)
        return {number: msgspec.json.decode(given) for number, given in rows}

    def resolve(self, aliases: Mapping[int, Iterable[str]]) -> None:
        """Replace these documents' aliases. An item's own id is never an alias, and a first claim stands."""
        numbers = as_json(list(aliases))
        self._db.execute(f"DELETE FROM aliases WHERE document {_AMONG}", numbers)
        self._db.execute_many(
            "INSERT INTO aliases SELECT ?1, ?2"
            " WHERE NOT EXISTS (SELECT 1 FROM documents WHERE peer = '' AND name = ?1 AND listed)"
            " ON CONFLICT DO UPDATE SET document = ?2 WHERE (SELECT withdrawn FROM documents WHERE number = document)",
            ((name, number) for number, names in aliases.items() for name in names),
        )
        self._db.execute(f"UPDATE spellings SET resolved = 1 WHERE document {_AMONG}", numbers)

    def resolve_anew(self) -> None:
        self._db.execute("UPDATE spellings SET resolved = 0")

    def has_any(self) -> bool:
        return self._db.value("SELECT 1 FROM aliases LIMIT 1") is not None

    def items(self, names: Sequence[str] | None = None) -> dict[str, int]:
        if names is None:
            return dict(self._db.rows("SELECT name, document FROM aliases"))
        return dict(self._db.rows(f"SELECT name, document FROM aliases WHERE name {_AMONG}", as_json(names)))

    def unmerged(self) -> dict[int, int]:
        """The documents whose names have become aliases, each with its item."""
        sql = "SELECT number, document FROM aliases CROSS JOIN documents USING (name) WHERE peer = '' AND NOT merged"
        return dict(self._db.rows(sql))

    def mark_merged(self, numbers: Sequence[int]) -> None:
        self._db.execute(f"UPDATE documents SET merged = 1 WHERE number {_AMONG} AND NOT merged", as_json(numbers))
