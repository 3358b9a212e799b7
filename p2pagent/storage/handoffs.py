"""The state of hand-offs: readers who left, readers who came, and where their visits go."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from p2pagent.storage.database import Database, as_json

TRACED = "traced"  # in the counts of traffic: the hand-offs of which a peer sent a trace


class Departure(NamedTuple):
    token: bytes
    reader: int
    mark: int
    time: float
    destination: str
    handle: bytes
    granted: bool = False
    received: int = 0  # visits forwarded under its handle so far


class Arrival(NamedTuple):
    token: bytes
    reader: int
    time: float
    issuer: str


class Route(NamedTuple):
    peer: str
    handle: bytes
    steps: int  # documents that may still be forwarded, counted from the arrival
    elapsed: float  # seconds between leaving that peer and the arrival
    horizon: float  # seconds after leaving it at which forwarding ends
    sent: bytes = b""


_DEPARTURES = f"SELECT {', '.join(Departure._fields)} FROM departures"
_ARRIVALS = f"SELECT {', '.join(Arrival._fields)} FROM arrivals"


class HandoffStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add_departure(self, departure: Departure, now: float) -> None:
        self._db.execute("INSERT OR IGNORE INTO departures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *departure, now)

    def departure(self, token: bytes) -> Departure | None:
        return next(map(Departure._make, self._db.rows(f"{_DEPARTURES} WHERE token = ?", token)), None)

    def granted_departure(self, handle: bytes) -> Departure | None:
        return next(map(Departure._make, self._db.rows(f"{_DEPARTURES} WHERE handle = ? AND granted", handle)), None)

    def granted_departures(self, reader: int) -> list[Departure]:
        return list(map(Departure._make, self._db.rows(f"{_DEPARTURES} WHERE reader = ? AND granted", reader)))

    def update_departure(self, departure: Departure) -> None:
        sql = "UPDATE departures SET granted = ?, received = ? WHERE token = ?"
        self._db.execute(sql, departure.granted, departure.received, departure.token)

    def add_claim(self, token: bytes, peer: str, time: float, now: float) -> None:
        self._db.execute("INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?)", token, peer, time, now)

    def claimed_time(self, token: bytes, peer: str) -> float | None:
        time: float | None = self._db.value("SELECT time FROM claims WHERE token = ? AND peer = ?", token, peer)
        return time

    def save_arrival(self, arrival: Arrival, now: float) -> None:
        sql = "INSERT INTO arrivals VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET time = excluded.time"
        self._db.execute(sql, *arrival, now)

    def arrival(self, token: bytes) -> Arrival | None:
        return next(map(Arrival._make, self._db.rows(f"{_ARRIVALS} WHERE token = ?", token)), None)

    def arrivals(self, readers: Sequence[int]) -> list[Arrival]:
        """By reader, then by time."""
        if self._db.value("SELECT 1 FROM arrivals LIMIT 1") is None:
            return []
        sql = f"{_ARRIVALS} WHERE reader IN (SELECT value FROM json_each(?)) ORDER BY reader, time, created"
        return list(map(Arrival._make, self._db.rows(sql, as_json(readers))))

    def add_route(self, token: bytes, route: Route) -> bool:
        return self._db.execute("INSERT OR IGNORE INTO routes VALUES (?, ?, ?, ?, ?, ?, ?)", token, *route).rowcount > 0

    def routes(self, token: bytes) -> list[Route]:
        sql = f"SELECT {', '.join(Route._fields)} FROM routes WHERE token = ? ORDER BY peer"
        return list(map(Route._make, self._db.rows(sql, token)))

    def mark_sent(self, rows: Iterable[tuple[bytes, bytes, str]]) -> None:
        """Each is all that was sent, then the route's token and peer."""
        self._db.execute_many("UPDATE routes SET sent = ? WHERE token = ? AND peer = ?", rows)

    def untried_letters(self, member: str, group: str, count: int) -> list[tuple[int, bytes]]:
        """(position, body), the latest first. Letters go in order, so all but a member's first have never left."""
        return self._db.rows(
            "SELECT position, body FROM outbox WHERE member = ?1 AND group_id = ?2"
            " AND position > (SELECT min(position) FROM outbox WHERE member = ?1) ORDER BY position DESC LIMIT ?3",
            member,
            group,
            count,
        )

    def rewrite_letter(self, position: int, body: bytes) -> None:
        self._db.execute("UPDATE outbox SET body = ? WHERE position = ?", body, position)

    def partners(self, least: int) -> list[str]:
        """The peers with which at least this many hand-offs were traced, either way. The busiest first."""
        return self._db.column(
            "SELECT peer FROM"
            " (SELECT peer, 1 AS count FROM routes UNION ALL SELECT peer, count FROM traffic WHERE what = ?)"
            " GROUP BY peer HAVING sum(count) >= ? ORDER BY sum(count) DESC, peer",
            TRACED,
            least,
        )

    def forget(self, created_before: float) -> None:
        for table in ("departures", "claims", "arrivals"):
            self._db.execute(f"DELETE FROM {table} WHERE created < ?", created_before)
