"""What was learned before: fingerprints of visits, the secrets behind readers' keys, and the running tally."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from p2pagent.documents.visits import Fate
from p2pagent.storage.database import Database

Fingerprints = NDArray[np.uint64]
_SEGMENT = 4096  # visits; a live batch is compared with one or two segments
_SHORT_SEGMENT = 200


class Secret(NamedTuple):
    generation: int
    created: float
    secret: bytes


class LedgerStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def secrets(self, purpose: str) -> list[Secret]:
        """Newest first."""
        sql = "SELECT generation, created, secret FROM secrets WHERE purpose = ? ORDER BY generation DESC"
        return list(map(Secret._make, self._db.rows(sql, purpose)))

    def add_secret(self, purpose: str, created: float, secret: bytes) -> None:
        self._db.execute("INSERT INTO secrets VALUES (NULL, ?, ?, ?)", purpose, created, secret)

    def destroy_secrets(self, purpose: str, created_before: float) -> None:
        self._db.execute("DELETE FROM secrets WHERE purpose = ? AND created < ?", purpose, created_before)

    def fingerprints(self, first: float, last: float) -> dict[int, Fingerprints]:
        """Those that may lie between two times, by the generation of the secret they were made with."""
        blobs: dict[int, list[bytes]] = {}
        sql = "SELECT generation, fingerprints FROM ledger WHERE last >= ? AND first <= ?"
        for generation, blob in self._db.rows(sql, first, last):
            blobs.setdefault(generation, []).append(blob)
        return {generation: np.frombuffer(b"".join(parts), "<u8") for generation, parts in blobs.items()}

    def record(self, generation: int, fingerprints: Fingerprints, time: NDArray[np.float64]) -> None:
        if not len(time) or self._appended(generation, fingerprints, time):
            return
        order = np.argsort(time, kind="stable")
        segments = (order[start : start + _SEGMENT] for start in range(0, len(order), _SEGMENT))
        self._db.execute_many(
            "INSERT INTO ledger VALUES (?, ?, ?, ?)",
            ((time[at[0]], time[at[-1]], generation, np.sort(fingerprints[at]).tobytes()) for at in segments),
        )

    def _appended(self, generation: int, fingerprints: Fingerprints, time: NDArray[np.float64]) -> bool:
        """A quiet site's visits come singly, and a row for each would take five times the space."""
        sql = "SELECT rowid, fingerprints FROM ledger WHERE rowid = (SELECT max(rowid) FROM ledger) AND generation = ?"
        for row, blob in self._db.rows(sql, generation):
            if len(together := np.append(np.frombuffer(blob, "<u8"), fingerprints)) <= _SHORT_SEGMENT:
                sql = "UPDATE ledger SET first = min(first, ?), last = max(last, ?), fingerprints = ? WHERE rowid = ?"
                self._db.execute(sql, time.min(), time.max(), np.sort(together).tobytes(), row)
                return True
        return False

    def tally(self) -> Counter[Fate]:
        return Counter({Fate(fate): lines for fate, lines in self._db.rows("SELECT fate, lines FROM tally")})

    def add_to_tally(self, lines: Mapping[Fate, int]) -> None:
        self._db.execute_many(
            "INSERT INTO tally VALUES (?, ?) ON CONFLICT DO UPDATE SET lines = lines + excluded.lines",
            ((fate.value, count) for fate, count in lines.items() if count),
        )
