"""Carrying a trail across servers: tokens are redeemed for handles, and traces are sent back along them.

Each step is a message in the outbox and a row in the store, so the steps may happen in any order, at any pace.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import TypeVar

import numpy as np

from p2pagent.associations.trails import VISIT, Trails
from p2pagent.documents.ids import Token
from p2pagent.documents.visits import action_code
from p2pagent.library.batching import post_items
from p2pagent.library.memory import Memory
from p2pagent.library.messages import Claim, Handle, Handles, Redeem, Trace
from p2pagent.library.sending import ITEMS, count_sent
from p2pagent.library.stays import Stay, stays_in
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
            self._grant([token])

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
        stays = stays_in(trails, self._store.arrivals(trails.readers().tolist()))
        self._trace([(stay, route) for stay in stays for route in self._store.routes(stay.arrival.token)])

    def forget_old(self) -> None:
        self._store.forget(self._node.world.clock() - self._horizon - LONGEST_LIFE)

    def _on_redeem(self, sender: Peer, redeem: Redeem) -> None:
        for claim in redeem.claims:
            self._store.add_claim(claim.token, sender.id, claim.time, self._node.world.clock())
        self._grant([claim.token for claim in redeem.claims])

    def _grant(self, tokens: Sequence[bytes]) -> None:
        """Once both a departure and its claim are known: send a handle for this agent, and those it holds."""
        granted = list(filter(None, map(self._newly_granted, tokens)))
        handles = [
            (d.destination, Handle(d.token, self._node.id, d.handle, self._steps, 0, self._horizon)) for d in granted
        ]
        stays = self._stays_of(departure.reader for departure in granted)
        passed = [
            (stay, self._store.routes(stay.arrival.token), departure)
            for departure in granted
            for stay in stays.get(departure.reader, ())
            if stay.lasts_at(departure.time)
        ]
        self._send(Handles, handles + self._passed_on(passed))

    def _newly_granted(self, token: bytes) -> Departure | None:
        departure = self._store.departure(token)
        if departure is None or departure.granted or not self._steps:
            return None
        claimed = self._store.claimed_time(token, departure.destination)
        if claimed is None or abs(claimed - departure.time) > TOKEN_SECONDS:
            return None
        self._store.update_departure(departure._replace(granted=True))
        return departure

    def _passed_on(self, moves: Iterable[tuple[Stay, Sequence[Route], Departure]]) -> list[tuple[str, Handle]]:
        """For each departure during a stay: the stay's routes that have not run out, brought up to date."""
        directory, handles = self._node.directory, []

        @cache
        def may_know(peer: str, destination: str) -> bool:
            return peer != destination and bool(directory.peer(peer)) and directory.share_a_group(peer, destination)

        for stay, routes, left in moves:
            used, stayed = stay.steps_until(left.time), left.time - stay.arrival.time
            handles += [
                (left.destination, Handle(left.token, peer, handle, steps - used, elapsed + stayed, horizon))
                for peer, handle, steps, elapsed, horizon, _ in routes
                if steps > used and elapsed + stayed <= horizon and may_know(peer, left.destination)
            ]
        return handles

    def _on_handles(self, sender: Peer, message: Handles) -> None:
        added: dict[Arrival, list[Route]] = {}
        arrival_of, peer_of = cache(self._store.arrival), cache(self._node.directory.peer)
        for handle in message.handles:
            arrival = arrival_of(handle.token)
            if arrival and arrival.issuer == sender.id and peer_of(handle.peer):
                steps, horizon = min(handle.steps, self._steps), min(handle.horizon, self._horizon)
                route = Route(handle.peer, handle.handle, steps, handle.elapsed, horizon)
                if self._store.add_route(handle.token, route):
                    added.setdefault(arrival, []).append(route)
        by_reader = self._stays_of(arrival.reader for arrival in added)
        stays = [stay for own in by_reader.values() for stay in own if stay.arrival in added]
        self._trace([(stay, route) for stay in stays for route in added[stay.arrival]])
        onward = [  # the reader may have moved on before these handles came
            (stay, added[stay.arrival], departure)
            for stay in stays
            for departure in self._store.granted_departures(stay.arrival.reader)
            if stay.lasts_at(departure.time)
        ]
        self._send(Handles, self._passed_on(onward))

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

    def _stays_of(self, readers: Iterable[int]) -> dict[int, list[Stay]]:
        if not (arrivals := self._store.arrivals(sorted(set(readers)))):
            return {}
        trails = self._memory.trails.read(sorted({arrival.reader for arrival in arrivals}))
        return {key: list(own) for key, own in groupby(stays_in(trails, arrivals), lambda stay: stay.arrival.reader)}

    def _trace(self, routes: Sequence[tuple[Stay, Route]]) -> None:
        """Send along each route the stay's visits that it admits and has not carried yet."""
        unsent = [(stay.arrival, route, visits) for stay, route in routes if (visits := stay.unsent(route))]
        if not unsent:
            return
        documents = self._documents.get(sorted({visit.document for _, _, visits in unsent for visit in visits}))
        self._store.mark_sent((r.sent + b"".join(v.packed for v in own), a.token, r.peer) for a, r, own in unsent)
        has_catalog = self._documents.has_catalog()
        traced = [
            (route.peer, visit.traced(route, arrival, documents[visit.document].name))
            for arrival, route, visits in unsent
            for visit in visits
            if documents[visit.document].may_be_shown(has_catalog)  # the address of a draft is no peer's business
        ]
        self._send(Trace, traced)

    def _send(self, message: Callable[[tuple[T, ...]], Message], items: Iterable[tuple[str, T]]) -> None:
        """Post (recipient, item) pairs."""
        by_recipient: dict[str, list[T]] = {}
        for recipient, item in items:
            by_recipient.setdefault(recipient, []).append(item)
        for recipient, own in by_recipient.items():
            if peer := self._node.directory.peer(recipient):
                post_items(self._node, peer, message, own)
                count_sent(self._node, recipient, ITEMS[message], len(own))
