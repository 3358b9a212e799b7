"""How far this agent has read: in followed logs, and in its peers' published rows."""

from typing import NamedTuple

from p2pagent.storage.database import Database

_CURSORS_KEPT = 50  # per log; far more than rotation leaves files that still grow


class Cursor(NamedTuple):
    head_length: int
    head_digest: bytes
    position: int


class PositionStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def cursors(self, log: str) -> list[Cursor]:
        """Longest head first."""
        sql = "SELECT head_length, head_digest, position FROM cursors WHERE log = ? ORDER BY head_length DESC"
        return list(map(Cursor._make, self._db.rows(sql, log)))

    def move_cursor(self, log: str, old: Cursor | None, new: Cursor, now: float) -> None:
        if old:
            self._db.execute("DELETE FROM cursors WHERE log = ? AND head_digest = ?", log, old.head_digest)
        self._db.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?)", log, *new, now)
        self._db.execute(
            "DELETE FROM cursors WHERE log = ?1"
            " AND moved < (SELECT moved FROM cursors WHERE log = ?1 ORDER BY moved DESC LIMIT 1 OFFSET ?2)",
            log,
            _CURSORS_KEPT,
        )

    def subscription(self, peer: str) -> bytes:
        return bytes(self._db.value("SELECT cursor FROM subscriptions WHERE peer = ?", peer) or b"")

    def save_subscription(self, peer: str, cursor: bytes) -> None:
        self._db.execute("INSERT OR REPLACE INTO subscriptions VALUES (?, ?)", peer, cursor)
