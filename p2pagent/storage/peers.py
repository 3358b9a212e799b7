"""What a group member keeps: rosters, invitations, the outbox, and how contacts went."""

from typing import NamedTuple

from p2pagent.storage.database import Database


class Letter(NamedTuple):
    """A message waiting in the outbox."""

    position: int
    group: str
    id: bytes
    expires: int
    body: bytes


class Contact(NamedTuple):
    paused: bool = False
    reached: float | None = None
    problem: str | None = None
    failures: int = 0
    retry_at: float = 0


class PeerStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def roster_digests(self) -> list[tuple[str, bytes]]:
        """In the order in which the groups were joined."""
        return self._db.rows("SELECT id, digest FROM groups ORDER BY rowid")

    def roster(self, group: str) -> bytes:
        return bytes(self._db.value("SELECT roster FROM groups WHERE id = ?", group))

    def save_roster(self, group: str, digest: bytes, roster: bytes) -> None:
        self._db.execute(
            "INSERT INTO groups VALUES (?, ?, ?)"
            " ON CONFLICT (id) DO UPDATE SET digest = excluded.digest, roster = excluded.roster",
            group,
            digest,
            roster,
        )

    def add_invitation(self, secret_hash: bytes, group: str, admin: bool, expires: float) -> None:
        self._db.execute("INSERT INTO invitations VALUES (?, ?, ?, ?, NULL)", secret_hash, group, admin, expires)

    def invitation(self, secret_hash: bytes, group: str, now: float) -> tuple[bool, str | None] | None:
        """Whether it makes an administrator, and who has used it."""
        sql = "SELECT admin, used_by FROM invitations WHERE secret_hash = ? AND group_id = ? AND expires > ?"
        return next(((bool(admin), user) for admin, user in self._db.rows(sql, secret_hash, group, now)), None)

    def use_invitation(self, secret_hash: bytes, member: str) -> None:
        self._db.execute("UPDATE invitations SET used_by = ? WHERE secret_hash = ?", member, secret_hash)

    def enqueue(self, member: str, group: str, message_id: bytes, expires: int, body: bytes) -> None:
        self._db.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?)", member, group, message_id, expires, body)

    def due_recipients(self, now: float) -> list[str]:
        return self._db.column(
            "SELECT member FROM (SELECT DISTINCT member FROM outbox) LEFT JOIN contacts USING (member)"
            " WHERE coalesce(retry_at, 0) <= ? ORDER BY member",
            now,
        )

    def next_letter(self, member: str) -> Letter | None:
        sql = "SELECT position, group_id, id, expires, body FROM outbox WHERE member = ? ORDER BY position LIMIT 1"
        return next(map(Letter._make, self._db.rows(sql, member)), None)

    def dequeue(self, letter: Letter) -> None:
        self._db.execute("DELETE FROM outbox WHERE position = ?", letter.position)

    def waiting(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT member, count(*) FROM outbox GROUP BY member"))

    def note_received(self, sender: str, message_id: bytes, expires: int) -> bool:
        """False if the message had arrived before."""
        sql = "INSERT OR IGNORE INTO received VALUES (?, ?, ?)"
        return self._db.execute(sql, expires, sender, message_id).rowcount == 1

    def forget_expired(self, before: float) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM received WHERE expires < ?", before)
            self._db.execute("DELETE FROM invitations WHERE expires < ?", before)

    def contact(self, member: str) -> Contact:
        sql = "SELECT paused, reached, problem, failures, retry_at FROM contacts WHERE member = ?"
        return next((Contact(bool(row[0]), *row[1:]) for row in self._db.rows(sql, member)), Contact())

    def save_contact(self, member: str, contact: Contact) -> None:
        self._db.execute("INSERT OR REPLACE INTO contacts VALUES (?, ?, ?, ?, ?, ?)", member, *contact)

    def paused(self) -> list[str]:
        return self._db.column("SELECT member FROM contacts WHERE paused")
