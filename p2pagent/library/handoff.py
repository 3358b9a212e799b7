"""Carrying a trail across servers: tokens are redeemed for handles, and traces are sent back along them.

Each step is a message in the outbox and a row in the store, so the steps may happen in any order, at any pace.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from p2pagent.associations.arrays import changes
from p2pagent.associations.trails import VISIT, Trails
from p2pagent.documents.ids import Token
from p2pagent.documents.visits import ACTIONS, action_code
from p2pagent.library.memory import Memory
from p2pagent.library.messages import MAX_ITEMS, Claim, Handle, Handles, Redeem, Trace, TracedVisit
from p2pagent.network.envelope import CLOCK_TOLERANCE, LONGEST_LIFE
from p2pagent.network.wire import Message
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.settings.forwarding import Forwarding
from p2pagent.settings.section import DAY, HOUR
from p2pagent.storage.documents import DocumentStore
from p2pagent.storage.handoffs import TRACED, Arrival, Departure, HandoffStore, Route
from p2pagent.storage.traffic import TrafficStore

TOKEN_SECONDS = 180  # of event time, between the click and the arrival
_VISITS_PER_STEP = 4  # a handle admits this many per document of the horizon: view, download, save and rate

T = TypeVar("T")


class _Stay(NamedTuple):
    """A reader's time here, from one arrival until the next."""

    arrival: Arrival
    end: float
    visits: NDArray[Any]


class Handoffs:
    """Call its methods inside a transaction."""

    def __init__(self, node: Node, memory: Memory, forwarding: Forwarding) -> None:
        self._node = node
        self._memory = memory
        self._steps, self._horizon = forwarding.horizon_documents, forwarding.horizon_hours * HOUR
        self._store = HandoffStore(node.database)
        self._documents = DocumentStore(node.database)
        node.handle(Redeem, self._on_redeem)
        node.handle(Handles, self._on_handles)
        node.handle(Trace, self._on_trace)

    def depart(self, token: bytes, reader: int, mark: int, time: float, destination: str) -> None:
        if self._steps and self._node.directory.peer(destination):
            world = self._node.world
            departure = Departure(token, reader, mark, time, destination, world.random.randbytes(16))
            self._store.add_departure(departure, world.clock())
            self._send(Handles, self._grant(token))

    def arrive(self, arrivals: Iterable[tuple[Token, int, float]]) -> None:
        """Note (token, reader, time), and ask each token's issuer for handles."""
        claims = []
        for token, reader, time in arrivals:
            known = self._store.arrival(token.value)
            if known is None and self._node.directory.peer(token.issuer):
                self._store.save_arrival(Arrival(token.value, reader, time, token.issuer), self._node.world.clock())
                claims.append((token.issuer, Claim(token.value, time)))
            elif known and known.reader == reader and known.time - TOKEN_SECONDS <= time < known.time:
                # The log has the page's request a moment before the widget's beacon, and may be read later.
                self._store.save_arrival(known._replace(time=time), self._node.world.clock())
        self._send(Redeem, claims)

    def forward(self, trails: Trails) -> None:
        """Send what these readers' earlier peers have not been told yet. `trails` is all that is kept of them."""
        traced = []
        for stay in self._stays(trails, np.unique(trails.reader).tolist()):
            for route in self._store.routes(stay.arrival.token):
                traced += [(route.peer, visit) for visit in self._unsent(stay, route)]
        self._send(Trace, traced)

    def forget_old(self) -> None:
        self._store.forget(self._node.world.clock() - self._horizon - LONGEST_LIFE)

    def _on_redeem(self, sender: Peer, redeem: Redeem) -> None:
        for claim in redeem.claims:
            self._store.add_claim(claim.token, sender.id, claim.time, self._node.world.clock())
        self._send(Handles, [handle for claim in redeem.claims for handle in self._grant(claim.token)])

    def _grant(self, token: bytes) -> list[tuple[str, Handle]]:
        """Once both the departure and its claim are known: a handle for this agent, and those it holds."""
        departure = self._store.departure(token)
        if departure is None or departure.granted or not self._steps:
            return []
        claimed = self._store.claimed_time(token, departure.destination)
        if claimed is None or abs(claimed - departure.time) > TOKEN_SECONDS:
            return []
        self._store.update_departure(departure._replace(granted=True))
        own = Handle(token, self._node.id, departure.handle, self._steps, 0, self._horizon)
        handles = [(departure.destination, own)]
        for stay in self._stays(self._memory.trails.read([departure.reader]), [departure.reader]):
            handles += self._passed_on(stay, self._store.routes(stay.arrival.token), departure)
        return handles

    def _passed_on(self, stay: _Stay, routes: Sequence[Route], departure: Departure) -> list[tuple[str, Handle]]:
        if not stay.arrival.time <= departure.time < stay.end:
            return []
        used = int(changes(stay.visits["document"][stay.visits["time"] <= departure.time]).sum())
        stayed = departure.time - stay.arrival.time
        return [
            (departure.destination, Handle(departure.token, peer, handle, steps - used, elapsed + stayed, horizon))
            for peer, handle, steps, elapsed, horizon, _ in routes
            if steps > used and elapsed + stayed <= horizon and peer != departure.destination
            if self._node.directory.peer(peer) and self._node.directory.share_a_group(peer, departure.destination)
        ]

    def _on_handles(self, sender: Peer, message: Handles) -> None:
        added: dict[Arrival, list[Route]] = {}
        for handle in message.handles:
            arrival = self._store.arrival(handle.token)
            if arrival and arrival.issuer == sender.id and self._node.directory.peer(handle.peer):
                steps, horizon = min(handle.steps, self._steps), min(handle.horizon, self._horizon)
                route = Route(handle.peer, handle.handle, steps, handle.elapsed, horizon)
                if self._store.add_route(handle.token, route):
                    added.setdefault(arrival, []).append(route)
        readers = sorted({arrival.reader for arrival in added})
        trails = self._memory.trails.read(readers)
        self.forward(trails)
        onward = []  # the reader may have moved on before these handles came
        for stay in self._stays(trails, readers):
            for departure in self._store.granted_departures(stay.arrival.reader):
                onward += self._passed_on(stay, added.get(stay.arrival, []), departure)
        self._send(Handles, onward)

    def _on_trace(self, sender: Peer, trace: Trace) -> None:
        now, accepted = self._node.world.clock(), []
        for visit in trace.visits:
            left = self._store.granted_departure(visit.handle)
            latest = min(self._horizon, now + CLOCK_TOLERANCE - left.time) if left else 0
            if left and left.received < _VISITS_PER_STEP * self._steps and visit.elapsed <= latest:
                self._store.update_departure(left._replace(received=left.received + 1))
                accepted.append((left, visit))
        handles = {visit.handle for _, visit in accepted}
        TrafficStore(self._node.database).add(TRACED, {int(now // DAY): len(handles)}, sender.id)
        # The documents are the sender's whatever they are called: a peer speaks only for its own.
        numbers = self._documents.numbers([visit.document for _, visit in accepted], sender.id)
        rows = [
            (left.time + visit.elapsed, number, visit.rating, now // DAY, action_code(visit.action), left.mark, True)
            for (left, visit), number in zip(accepted, numbers, strict=True)
        ]
        readers = np.array([left.reader for left, _ in accepted], np.int64)
        self._memory.add(Trails.sorted(readers, np.array(rows, VISIT)))

    def _stays(self, trails: Trails, readers: Sequence[int]) -> Iterable[_Stay]:
        for reader, arrivals in groupby(self._store.arrivals(readers), key=lambda arrival: arrival.reader):
            span = slice(np.searchsorted(trails.reader, reader), np.searchsorted(trails.reader, reader, "right"))
            own = Trails(trails.reader[span], trails.visits[span])
            visits = own.visits[~own.double_clicks() & ~own.visits["remote"]]
            for arrival, following in pairwise([*arrivals, None]):
                assert arrival is not None
                end = following.time if following else math.inf
                yield _Stay(arrival, end, visits[(visits["time"] >= arrival.time) & (visits["time"] < end)])

    def _unsent(self, stay: _Stay, route: Route) -> list[TracedVisit]:
        visits = stay.visits[changes(stay.visits["document"]).cumsum() <= route.steps]
        visits = visits[visits["time"] - stay.arrival.time + route.elapsed <= route.horizon]
        sent = {route.sent[at : at + VISIT.itemsize] for at in range(0, len(route.sent), VISIT.itemsize)}
        visits = visits[np.array([visit.tobytes() not in sent for visit in visits], bool)]
        if not len(visits):
            return []
        self._store.mark_sent(stay.arrival.token, route.peer, route.sent + visits.tobytes())
        documents = self._documents.get(visits["document"].tolist())
        return [
            TracedVisit(
                route.handle,
                time - stay.arrival.time + route.elapsed,
                documents[number].name,
                ACTIONS[action],
                None if math.isnan(rating) else rating,
            )
            for time, number, action, rating in visits[["time", "document", "action", "rating"]].tolist()
        ]

    def _send(self, message: Callable[[tuple[T, ...]], Message], items: Iterable[tuple[str, T]]) -> None:
        """Post (recipient, item) pairs, in as few messages as they fit in."""
        by_recipient: dict[str, list[T]] = {}
        for recipient, item in items:
            by_recipient.setdefault(recipient, []).append(item)
        for recipient, own in by_recipient.items():
            if peer := self._node.directory.peer(recipient):
                for start in range(0, len(own), MAX_ITEMS):
                    self._node.post(peer, message(tuple(own[start : start + MAX_ITEMS])))
