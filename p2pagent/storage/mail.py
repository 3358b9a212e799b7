"""The envelopes that this agent holds for others."""

from p2pagent.storage.database import Database

OVERHEAD = 1024  # bytes counted for each envelope, so that a quota bounds their number too


class MailStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, recipient: str, group: str, sender: str, message_id: bytes, expires: int, envelope: bytes) -> None:
        sql = "INSERT OR IGNORE INTO mail VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        self._db.execute(sql, recipient, group, sender, message_id, expires, envelope)

    def usage(self, recipient: str) -> dict[str, int]:
        """Bytes, by sender."""
        sql = "SELECT sender, sum(length(envelope) + ?) FROM mail WHERE recipient = ? GROUP BY sender"
        return dict(self._db.rows(sql, OVERHEAD, recipient))

    def held(self) -> dict[str, int]:
        """Envelopes, by recipient."""
        return dict(self._db.rows("SELECT recipient, count(*) FROM mail GROUP BY recipient"))

    def oldest(self, recipient: str, group: str, count: int) -> list[tuple[int, int]]:
        """Positions and lengths."""
        sql = "SELECT position, length(envelope) FROM mail WHERE recipient = ? AND group_id = ? ORDER BY 1 LIMIT ?"
        return self._db.rows(sql, recipient, group, count)

    def envelope(self, position: int) -> bytes:
        return bytes(self._db.value("SELECT envelope FROM mail WHERE position = ?", position))

    def drop_taken(self, recipient: str, group: str, last: int) -> None:
        self._db.execute(
            "DELETE FROM mail WHERE recipient = ? AND group_id = ? AND position <= ?", recipient, group, last
        )

    def drop_expired(self, now: float) -> None:
        self._db.execute("DELETE FROM mail WHERE expires <= ?", now)
