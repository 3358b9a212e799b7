"""What the personal agent keeps of its dealings with other members."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from p2pagent.folders.document import FolderPath
from p2pagent.storage.database import Database, as_json

_BY_MEMBER = ("pages", "correlations", "leads", "agenda", "followers")


class Correlated(NamedTuple):
    """An entry of the folder correlation matrix."""

    folder: int
    member: str
    answered: bool
    path: FolderPath
    degree: float
    fit: float


class Appointment(NamedTuple):
    due: float = 0
    notices: int = 0


class Sent(NamedTuple):
    member: str
    kind: str
    path: FolderPath
    time: float
    urls: list[str]


class ExchangeStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def page_digests(self, member: str | None = None) -> list[tuple[str, bytes, int | None]]:
        """Each page's member, digest, and the local folder that it is about."""
        where, given = ("", ()) if member is None else ("WHERE member = ?", (member,))
        return self._db.rows(
            f"SELECT member, digest, about FROM bookmark_pages {where} ORDER BY member, digest", *given
        )

    def page(self, member: str, digest: bytes) -> bytes:
        return bytes(self._db.value("SELECT page FROM bookmark_pages WHERE member = ? AND digest = ?", member, digest))

    def add_page(self, member: str, digest: bytes, about: int | None, page: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO bookmark_pages VALUES (?, ?, ?, ?)", member, digest, about, page)

    def drop_pages(self, member: str, digests: Iterable[bytes]) -> None:
        sql = "DELETE FROM bookmark_pages WHERE member = ? AND digest = ?"
        self._db.execute_many(sql, [(member, digest) for digest in digests])

    def usage(self, member: str) -> tuple[int, int]:
        """How many pages are held of a member, and their bytes."""
        pages, size = self._db.rows(
            "SELECT count(*), total(length(page)) FROM bookmark_pages WHERE member = ?", member
        )[0]
        return pages, int(size)

    def correlations(self) -> list[Correlated]:
        rows = self._db.rows("SELECT * FROM bookmark_correlations")
        return [Correlated(row[0], row[1], bool(row[2]), _path(row[3]), *row[4:]) for row in rows]

    def affinities(self, folder: int) -> dict[str, float]:
        """For each member who has answered that a folder matches: the best correlation times its fit."""
        sql = (
            "SELECT member, max(degree * fit) FROM bookmark_correlations WHERE folder = ? AND answered GROUP BY member"
        )
        return dict(self._db.rows(sql, folder))

    def save_answer(self, folder: int, member: str, entries: Sequence[Correlated]) -> None:
        sql = "DELETE FROM bookmark_correlations WHERE folder = ? AND member = ? AND answered"
        self._db.execute(sql, folder, member)
        self._db.execute("INSERT OR REPLACE INTO bookmark_leads VALUES (?, ?, 1)", folder, member)
        self._add_correlations(entries)

    def save_ranking(self, ranked: Mapping[int, bytes], entries: Sequence[Correlated]) -> None:
        self._db.execute("DELETE FROM bookmark_correlations WHERE NOT answered")
        self._add_correlations(entries)
        self._db.execute("DELETE FROM bookmark_suggestions")
        self._db.execute_many("INSERT INTO bookmark_suggestions VALUES (?, ?)", ranked.items())

    def _add_correlations(self, entries: Sequence[Correlated]) -> None:
        rows = [(*entry[:3], as_json(entry.path), *entry[4:]) for entry in entries]
        self._db.execute_many("INSERT INTO bookmark_correlations VALUES (?, ?, ?, ?, ?, ?)", rows)

    def ranked(self) -> dict[int, bytes]:
        return dict(self._db.rows("SELECT * FROM bookmark_suggestions"))

    def leads(self) -> list[tuple[int, str, int]]:
        """Each a folder, a member, and whether that member was asked or only referred."""
        return self._db.rows("SELECT * FROM bookmark_leads")

    def is_lead(self, folder: int, member: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM bookmark_leads WHERE folder = ? AND member = ?", folder, member))

    def refer(self, folder: int, member: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO bookmark_leads VALUES (?, ?, 0)", folder, member)

    def mark_untried(self, member: str) -> None:
        self._db.execute("DELETE FROM bookmark_leads WHERE member = ?", member)

    def agenda(self) -> dict[str, Appointment]:
        return {member: Appointment(*rest) for member, *rest in self._db.rows("SELECT * FROM bookmark_agenda")}

    def appointment(self, member: str) -> Appointment:
        rows = self._db.rows("SELECT due, notices FROM bookmark_agenda WHERE member = ?", member)
        return Appointment(*rows[0]) if rows else Appointment()

    def appoint(self, member: str, appointment: Appointment) -> None:
        self._db.execute("INSERT OR REPLACE INTO bookmark_agenda VALUES (?, ?, ?)", member, *appointment)

    def appoint_all(self, members: Iterable[str], appointment: Appointment) -> None:
        sql = "INSERT OR REPLACE INTO bookmark_agenda SELECT value, ?, ? FROM json_each(?)"
        self._db.execute(sql, *appointment, as_json(list(members)))

    def keeping_folders(self) -> list[str]:
        """The libraries that have given notice of folders of their own."""
        return str(self._db.fact("libraries_with_folders", "")).split()

    def note_keeps_folders(self, library: str) -> None:
        self._db.set_fact("libraries_with_folders", " ".join(sorted({library, *self.keeping_folders()})))

    def follower(self, member: str) -> bytes | None:
        return next(iter(self._db.column("SELECT follower FROM bookmark_followers WHERE member = ?", member)), None)

    def save_follower(self, member: str, follower: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO bookmark_followers VALUES (?, ?)", member, follower)

    def subscription(self, member: str, outgoing: bool) -> bytes | None:
        sql = "SELECT state FROM bookmark_subscriptions WHERE member = ? AND outgoing = ?"
        return next(iter(self._db.column(sql, member, outgoing)), None)

    def save_subscription(self, member: str, outgoing: bool, state: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO bookmark_subscriptions VALUES (?, ?, ?)", member, outgoing, state)

    def end_subscription(self, member: str, outgoing: bool) -> None:
        self._db.execute("DELETE FROM bookmark_subscriptions WHERE member = ? AND outgoing = ?", member, outgoing)

    def subscribers(self) -> list[str]:
        return self._db.column("SELECT member FROM bookmark_subscriptions WHERE outgoing ORDER BY member")

    def keep_members(self, members: Iterable[str]) -> None:
        """Remove all that came from anyone else."""
        kept = as_json(list(members))
        for table in _BY_MEMBER:
            self._db.execute(f"DELETE FROM bookmark_{table} WHERE member NOT IN (SELECT value FROM json_each(?))", kept)
        sql = "DELETE FROM bookmark_subscriptions WHERE NOT outgoing AND member NOT IN (SELECT value FROM json_each(?))"
        self._db.execute(sql, kept)

    def note_sent(self, member: str, kind: str, path: FolderPath, time: float, urls: Iterable[str]) -> None:
        """One row for each folder, with every address that ever went with it."""
        place = member, kind, as_json(path)
        before = self._db.value("SELECT urls FROM bookmark_sent WHERE member = ? AND kind = ? AND path = ?", *place)
        together = list(dict.fromkeys([*(msgspec.msgpack.decode(before) if before else ()), *urls]))
        sql = "INSERT OR REPLACE INTO bookmark_sent VALUES (?, ?, ?, ?, ?)"
        self._db.execute(sql, *place, time, msgspec.msgpack.encode(together))

    def sent(self) -> list[Sent]:
        """The latest first."""
        rows = self._db.rows("SELECT * FROM bookmark_sent ORDER BY time DESC, path")
        return [Sent(row[0], row[1], _path(row[2]), row[3], msgspec.msgpack.decode(row[4])) for row in rows]


def _path(text: str) -> FolderPath:
    return tuple(msgspec.json.decode(text))
