"""Kept trails, one blob per reader."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from p2pagent.associations.arrays import Ints
from p2pagent.associations.trails import VISIT, Trails
from p2pagent.storage.database import Database, as_json


class TrailStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def visit_count(self) -> int:
        return int(self._db.fact("kept_visits", 0))

    def readers(self, learned_before: int = 1 << 16) -> Ints:
        return np.sort(self._integers(f"FROM trails WHERE learned < {learned_before:d}", "reader")[0])

    def read(self, readers: Sequence[int]) -> Trails:
        rows = self._db.rows(
            "SELECT reader, visits FROM trails WHERE reader IN (SELECT value FROM json_each(?)) ORDER BY reader",
            as_json(readers if self.visit_count() else []),
        )
        lengths = np.array([len(row[1]) for row in rows], np.intp) // VISIT.itemsize
        reader = np.array([row[0] for row in rows], np.int64).repeat(lengths)
        return Trails(reader, np.frombuffer(b"".join([row[1] for row in rows]), VISIT))

    def replace(self, before: Trails, after: Trails) -> None:
        """`before` is all that was stored of some readers."""
        starts, lengths = after.by_reader()
        gone = np.setdiff1d(before.readers(), after.reader[starts], assume_unique=True).tolist()
        if gone:
            self._db.execute("DELETE FROM trails WHERE reader IN (SELECT value FROM json_each(?))", as_json(gone))
        ends, packed = starts + lengths, bytearray(after.visits.tobytes())  # which binds faster than bytes
        self._db.insert_many(
            "INSERT OR REPLACE INTO trails",
            after.reader[starts].tolist(),
            np.minimum.reduceat(after.visits["learned"], starts).tolist(),
            after.visits["time"][ends - 1].astype(np.int64).tolist(),
            [packed[a:b] for a, b in pairwise([0, *(ends * VISIT.itemsize).tolist()])],
        )
        self._db.set_fact("kept_visits", self.visit_count() + len(after) - len(before))

    def oldest(self, visits: int) -> Ints:
        """The longest-kept readers who together have that many visits, sorted."""
        reader, age, size = self._integers("FROM trails", "reader", "learned << 32 | latest", "length(visits)")
        order = age.argsort(kind="stable")  # SQLite takes ten times as long over this
        return np.sort(reader[order[: size[order].cumsum().searchsorted(visits * VISIT.itemsize) + 1]])

    def rekey(self, new_keys: dict[int, int]) -> None:
        """Move whatever is stored under an old key to the new one."""
        for table in ("trails", "departures", "arrivals"):
            sql = f"SELECT DISTINCT reader FROM {table} WHERE reader IN (SELECT value FROM json_each(?))"
            moves = [(new_keys[old], old) for old in self._db.column(sql, as_json(list(new_keys)))]
            self._db.execute_many(f"UPDATE OR IGNORE {table} SET reader = ? WHERE reader = ?", moves)

    def _integers(self, origin: str, *columns: str) -> list[Ints]:
        """Each column travels as one text, since a million rows as Python objects cost seconds and 200 MB."""
        texts = self._db.rows(f"SELECT {', '.join(f'group_concat({column})' for column in columns)} {origin}")[0]
        return [np.fromstring(text or "", np.int64, sep=",") for text in texts]
