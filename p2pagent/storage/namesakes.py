"""Which key a browser's visits go under, while both the log and the widget see it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from p2pagent.associations.trails import DOUBLE_CLICK_SECONDS, IDLE_SECONDS
from p2pagent.storage.database import Database, as_json


class Namesake(NamedTuple):
    browser: int  # hashed under a daily secret
    reader: int
    mark: int
    first: float
    last: float


class NamesakeStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def near(
        self, hashes: Sequence[list[int]], first: ArrayLike, last: ArrayLike, by_beacon: bool
    ) -> dict[int, Namesake]:
        """By position: who was seen in each browser around those times. `hashes` has a list for each secret."""
        since, until = (np.broadcast_to(times, len(hashes[0])) for times in (first, last))
        sql = (
            "SELECT key, browser, reader, mark, first, last FROM json_each(?)"
            " CROSS JOIN namesakes ON browser = value AND by_beacon = ?"
        )
        rows = (row for browsers in reversed(hashes) for row in self._db.rows(sql, as_json(browsers), by_beacon))
        found = ((row[0], Namesake(*row[1:])) for row in rows)
        return {
            at: seen
            for at, seen in found
            if seen.first - IDLE_SECONDS <= until[at] and since[at] <= seen.last + IDLE_SECONDS
        }

    def note(self, namesakes: Iterable[Namesake], by_beacon: bool) -> None:
        self._db.execute_many(
            "INSERT INTO namesakes VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
            " ON CONFLICT DO UPDATE SET reader = ?2, mark = ?3, last = max(last, ?5)",
            ((*namesake, by_beacon) for namesake in namesakes),
        )

    def rekey(self, new_keys: dict[int, int]) -> None:
        sql = "SELECT DISTINCT reader FROM namesakes WHERE reader IN (SELECT value FROM json_each(?))"
        moves = [(new_keys[old], old) for old in self._db.column(sql, as_json(list(new_keys)))]
        self._db.execute_many("UPDATE namesakes SET reader = ? WHERE reader = ?", moves)

    def add_prints(self, rows: Iterable[tuple[int, int]]) -> None:
        self._db.execute_many("INSERT OR IGNORE INTO beacon_prints VALUES (?, ?)", rows)

    def prints(self, first: float, last: float) -> list[tuple[int, int]]:
        sql = "SELECT time, print FROM beacon_prints WHERE time BETWEEN ? AND ?"
        return self._db.rows(sql, first - DOUBLE_CLICK_SECONDS, last + DOUBLE_CLICK_SECONDS)

    def forget(self, namesakes_before: float, prints_before: float) -> None:
        self._db.execute("DELETE FROM namesakes WHERE last < ?", namesakes_before)
        self._db.execute("DELETE FROM beacon_prints WHERE time < ?", prints_before)
