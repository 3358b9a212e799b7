"""Other names of local documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from p2pagent.documents.persistent import plain_spelling
from p2pagent.settings import Settings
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

    def note_settings(self, settings: Settings) -> None:
        self._db.set_fact("aliases_by", _id_rules(settings))

    def follow_settings(self, settings: Settings) -> None:
        """An alias is the id that a log's request would get, so other rules for ids outdate them all."""
        if self._db.fact("aliases_by") not in (None, _id_rules(settings)):
            with self._db.transaction():
                self.resolve_anew()
                self.note_settings(settings)

    def in_parts(self) -> Iterator[tuple[Sequence[str], Sequence[int]]]:
        """All aliases, and the item that each names."""
        last = ""
        while rows := self._db.rows("SELECT name, document FROM aliases WHERE name > ? ORDER BY name LIMIT 5000", last):
            names, numbers = zip(*rows, strict=True)
            yield names, numbers
            last = names[-1]

    def items_named(self, names: Sequence[str]) -> list[int]:
        """The catalogue's item for each name, or 0: by its id or alias as given, or else in plain spelling."""
        spellings = [(name, plain_spelling(name)) for name in names]
        wanted = as_json(list({spelling for both in spellings for spelling in both}))
        own = f"SELECT name, number FROM documents WHERE peer = '' AND name {_AMONG} AND (listed OR withdrawn)"
        found = dict(self._db.rows(own, wanted))
        found.update(self._db.rows(f"SELECT name, document FROM aliases WHERE name {_AMONG}", wanted))
        return [found.get(name) or found.get(plain, 0) for name, plain in spellings]

    def unmerged(self) -> dict[int, int]:
        """The documents whose names have become aliases, each with its item."""
        loose = dict(self._db.rows("SELECT name, number FROM documents WHERE peer = '' AND NOT listed AND NOT merged"))
        pairs = zip(loose.values(), self.items_named(list(loose)), strict=True)
        return {number: item for number, item in pairs if item not in (0, number)}

    def mark_merged(self, numbers: Sequence[int]) -> None:
        self._db.execute(f"UPDATE documents SET merged = 1 WHERE number {_AMONG} AND NOT merged", as_json(numbers))


def _id_rules(settings: Settings) -> str:
    logs = settings.logs
    return as_json([settings.serving.site_url, logs.preset, logs.document_pattern, logs.document_parameters])
