"""What a reader did here between one hand-off's arrival and the next."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from p2pagent.associations.trails import VISIT, Trails
from p2pagent.documents.visits import ACTIONS
from p2pagent.library.messages import TracedVisit
from p2pagent.storage.handoffs import Arrival, Route


class Seen(NamedTuple):
    """One visit. Stays are short, so plain values are faster than arrays."""

    step: int  # from 1; actions in a row on one document share it
    packed: bytes
    time: float
    document: int
    action: int
    rating: float

    def traced(self, route: Route, arrival: Arrival, name: str) -> TracedVisit:
        rating = None if math.isnan(self.rating) else self.rating
        return TracedVisit(route.handle, self.time - arrival.time + route.elapsed, name, ACTIONS[self.action], rating)


class Stay(NamedTuple):
    arrival: Arrival
    end: float
    visits: list[Seen]

    def lasts_at(self, time: float) -> bool:
        return self.arrival.time <= time < self.end

    def steps_until(self, time: float) -> int:
        return max((visit.step for visit in self.visits if visit.time <= time), default=0)

    def unsent(self, route: Route) -> list[Seen]:
        sent = {route.sent[at : at + VISIT.itemsize] for at in range(0, len(route.sent), VISIT.itemsize)}
        return [
            visit
            for visit in self.visits
            if visit.step <= route.steps and visit.time - self.arrival.time + route.elapsed <= route.horizon
            if visit.packed not in sent
        ]


def stays_in(trails: Trails, arrivals: Sequence[Arrival]) -> list[Stay]:
    """The arrivals must be sorted by reader, then by time."""
    if not arrivals:
        return []
    readers = np.array([arrival.reader for arrival in arrivals], np.int64)
    trails = trails.where(np.isin(trails.reader, readers))
    trails = trails.where(~trails.double_clicks() & ~trails.visits["remote"])
    firsts, lasts = (np.searchsorted(trails.reader, readers, side).tolist() for side in ("left", "right"))
    packed, size = trails.visits.tobytes(), VISIT.itemsize
    times, values = trails.visits["time"].tolist(), trails.visits[["time", "document", "action", "rating"]].tolist()
    stays = []
    for arrival, following, first, last in zip(arrivals, [*arrivals[1:], None], firsts, lasts, strict=True):
        end = following.time if following and following.reader == arrival.reader else math.inf
        visits: list[Seen] = []
        for at in range(bisect_left(times, arrival.time, first, last), bisect_left(times, end, first, last)):
            step = visits[-1].step + (visits[-1].document != values[at][1]) if visits else 1
            visits.append(Seen(step, packed[at * size : (at + 1) * size], *values[at]))
        stays.append(Stay(arrival, end, visits))
    return stays
