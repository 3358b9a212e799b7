"""What the widget's lists showed, and what readers did with them."""

from collections.abc import Iterable
from typing import NamedTuple

from p2pagent.storage.database import Database


class Trial(NamedTuple):
    """See the table `trials`."""

    origin: str
    shown: int = 0
    clicks: int = 0
    ratings: int = 0
    r: float = 0
    rr: float = 0
    s: float = 0
    ss: float = 0
    rs: float = 0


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

    def of_source(self, source: int) -> dict[int, tuple[int, int]]:
        rows = self._db.rows("SELECT target, shown, clicks FROM exposure WHERE source = ?", source)
        return {target: (shown, clicks) for target, shown, clicks in rows}

    def add_trials(self, trials: Iterable[Trial]) -> None:
        sums = ", ".join(f"{column} = {column} + excluded.{column}" for column in Trial._fields[1:])
        sql = f"INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {sums}"
        self._db.execute_many(sql, trials)

    def trials(self) -> list[Trial]:
        return list(map(Trial._make, self._db.rows("SELECT * FROM trials")))
