"""Readers' visits in order, with keys for readers and numbers for documents."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from p2pagent.associations.arrays import Flags, Ints, changes, runs

IDLE_SECONDS = 1800  # a longer gap begins a new trail
DOUBLE_CLICK_SECONDS = 30  # as in COUNTER's code of practice
_DOUBLE_CLICK_REACH = 30  # visits to look back; no person makes more in that time

VISIT = np.dtype(
    [
        ("time", "<f8"),
        ("document", "<u4"),
        ("rating", "<f2"),
        ("learned", "<u2"),  # the day on the wall clock
        ("action", "u1"),
        ("mark", "u1"),  # one byte that depends on the reader
        ("remote", "?"),  # made at a peer
    ]
)


@dataclass(frozen=True)
class Trails:
    """Sorted by reader, then by time. The key of a reader with a stable id is odd."""

    reader: NDArray[np.int64]
    visits: NDArray[Any]

    @classmethod
    def sorted(cls, reader: NDArray[np.int64], visits: NDArray[Any]) -> Self:
        order = np.argsort(visits["time"], kind="stable")
        order = order[np.argsort(reader[order], kind="stable")]
        return cls(reader[order], visits.take(order))

    def __len__(self) -> int:
        return len(self.reader)

    def where(self, keep: Flags) -> "Trails":
        return Trails(self.reader[keep], self.visits.compress(keep))

    def of_readers(self, low: int, high: int) -> "Trails":
        span = slice(self.reader.searchsorted(low), self.reader.searchsorted(high, "right"))
        return Trails(self.reader[span], self.visits[span])

    def joined(self, later: "Trails") -> "Trails":
        if not len(self):
            return later
        return Trails.sorted(np.concatenate([self.reader, later.reader]), np.concatenate([self.visits, later.visits]))

    def readers(self) -> NDArray[np.int64]:
        return self.reader[changes(self.reader)]

    def by_reader(self) -> tuple[Ints, Ints]:
        """Where each reader's visits start, and how many they are."""
        return runs(changes(self.reader))

    def in_parts(self, visits: int) -> list["Trails"]:
        """Parts of about this many visits, with no reader in two of them."""
        cuts = np.unique(np.searchsorted(self.reader, self.reader[::visits])).tolist()
        return [Trails(self.reader[a:b], self.visits[a:b]) for a, b in zip(cuts, [*cuts[1:], None], strict=False)]

    def trail_begins(self) -> Flags:
        begins = changes(self.reader)
        begins[1:] |= np.diff(self.visits["time"]) > IDLE_SECONDS
        return begins

    def double_clicks(self) -> Flags:
        """Visits that repeat one which the same reader made a moment before."""
        time, rating = self.visits["time"], self.visits["rating"].view(np.uint16)
        what = (self.visits["document"].astype(np.int64) << 24) | (rating.astype(np.int64) << 8) | self.visits["action"]
        doubled = np.zeros(len(self), bool)
        later = np.arange(len(self))
        for lag in range(1, _DOUBLE_CLICK_REACH + 1):
            later = later[later >= lag]
            earlier = later - lag
            near = (self.reader[later] == self.reader[earlier]) & (time[later] - time[earlier] <= DOUBLE_CLICK_SECONDS)
            repeats = near & (what[later] == what[earlier])
            doubled[later[repeats]] = True
            if not len(later := later[near & ~repeats]):
                break
        return doubled


NO_TRAILS = Trails(np.zeros(0, np.int64), np.zeros(0, VISIT))
