"""Counts by day, for the operator."""

from collections.abc import Mapping

from p2pagent.storage.database import Database


class TrafficStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, what: str, by_day: Mapping[int, int], peer: str = "") -> None:
        self._db.execute_many(
            "INSERT INTO traffic VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            ((peer, what, day, count) for day, count in by_day.items() if count),
        )

    def by_day(self, what: str) -> dict[int, int]:
        return dict(self._db.rows("SELECT day, count FROM traffic WHERE peer = '' AND what = ? ORDER BY day", what))

    def totals(self, peer: str = "") -> dict[str, int]:
        return dict(self._db.rows("SELECT what, sum(count) FROM traffic WHERE peer = ? GROUP BY what", peer))
