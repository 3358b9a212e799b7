"""How far each harvest has come, and what it has brought."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from p2pagent.formats.catalog import Record
from p2pagent.storage.database import Database, as_json

_AT_ONCE = 2000


class Harvest(NamedTuple):
    """See the table `harvests`."""

    source: str
    since: str = ""
    began: str = ""
    token: str = ""
    whole: bool = False
    finished: float = 0
    finished_whole: float = 0
    problem: str = ""


class HarvestStore:
    def __init__(self, database: Database, source: str = "") -> None:
        self._db = database
        self._source = source

    def every(self) -> list[Harvest]:
        return list(map(Harvest._make, self._db.rows("SELECT * FROM harvests")))

    def current(self, catalog_url: str, has_catalog: bool) -> list[Harvest]:
        """Without an address that never worked, once another has taken its place."""
        return [each for each in self.every() if each.finished or each.source == catalog_url or not has_catalog]

    def state(self) -> Harvest:
        return next((harvest for harvest in self.every() if harvest.source == self._source), Harvest(self._source))

    def update(self, **changes: object) -> None:
        with self._db.transaction():
            values = self.state()._asdict() | changes
            self._db.execute("INSERT OR REPLACE INTO harvests VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values.values())

    def hold(self, records: Iterable[tuple[str, str, Record]]) -> None:
        """Keep (identifier, stamp, record) until the harvest is complete."""
        self._db.execute_many(
            "INSERT INTO harvested VALUES (?1, ?2, '', ?3, ?4) ON CONFLICT DO UPDATE SET stamp = ?3, waiting = ?4",
            (
                (self._source, identifier, stamp, msgspec.json.encode(record).decode())
                for identifier, stamp, record in records
            ),
        )

    def held(self) -> Iterator[Record]:
        sql = "SELECT rowid, waiting FROM harvested WHERE rowid > ? AND +source = ? AND waiting NOTNULL LIMIT ?"
        position = 0
        while rows := self._db.rows(sql, position, self._source, _AT_ONCE):
            yield from (msgspec.json.decode(record, type=Record) for _, record in rows)
            position = rows[-1][0]

    def documents_of(self, identifiers: list[str]) -> dict[str, str]:
        sql = "SELECT identifier, document FROM json_each(?) CROSS JOIN harvested ON source = ? AND identifier = value"
        return dict(self._db.rows(sql, as_json(identifiers), self._source))

    def stamps(self) -> dict[str, tuple[str, bool]]:
        """By identifier: its stamp, and whether its record is held."""
        rows = self._db.rows("SELECT identifier, stamp, waiting NOTNULL FROM harvested WHERE source = ?", self._source)
        return {identifier: (stamp, held) for identifier, stamp, held in rows}

    def not_held(self) -> list[tuple[str, str]]:
        """(identifier, document) of the public items that this harvest has not brought."""
        sql = "SELECT identifier, document FROM harvested WHERE source = ? AND waiting IS NULL AND document != ''"
        return self._db.rows(sql, self._source)

    def release(self) -> None:
        self._db.execute(
            "UPDATE harvested SET waiting = NULL, "
            " document = iif(json_extract(waiting, '$.withdrawn'), '', json_extract(waiting, '$.document'))"
            " WHERE source = ? AND waiting NOTNULL",
            self._source,
        )

    def discard(self) -> None:
        self._db.execute(
            "UPDATE harvested SET waiting = NULL, stamp = '' WHERE source = ? AND waiting NOTNULL", self._source
        )

    def public(self) -> set[str]:
        return set(self._db.column("SELECT document FROM harvested WHERE document != ''"))
