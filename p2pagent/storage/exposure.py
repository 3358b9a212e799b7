"""What the widget's lists showed, and what readers did with them."""

from collections.abc import Iterable

from p2pagent.storage.database import Database


class ExposureStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, rows: Iterable[tuple[int, int, int, int]]) -> None:
        """Add (source, target, shown, clicks), by document number."""
        self._db.execute_many(
            "INSERT INTO exposure VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET shown = shown + excluded.shown, clicks = clicks + excluded.clicks",
            rows,
        )

    def every(self) -> list[tuple[int, int, int, int]]:
        return self._db.rows("SELECT source, target, shown, clicks FROM exposure ORDER BY source, target")
