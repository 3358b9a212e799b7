"""The most authoritative documents, of this library or of its whole group. See protocol/authority.md."""

import asyncio
from collections import defaultdict
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from p2pagent.associations.arrays import Floats, largest_first
from p2pagent.associations.authority import Flow
from p2pagent.associations.spreading import READERS, Ranked
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.messages import DocumentName
from p2pagent.library.snapshot import Result, Snapshot, Version
from p2pagent.network.messages import Link, Title
from p2pagent.network.wire import Id, Message, PeerError, encode
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import MAX_BODY_BYTES
from p2pagent.settings.serving import is_web_url
from p2pagent.storage.documents import LOCAL

MAX_TOP = 100
MAX_ROUNDS = 60
_SETTLED = 1e-4  # the share of all that flows between peers which may still be changing
_FLOW_BYTES = MAX_BODY_BYTES - MAX_TOP * 16_000  # leaves room for the leaders

Amount = Annotated[float, Meta(ge=0, le=1e9)]
Flows = list[tuple[Id, DocumentName, Amount]]


class AskAuthority(Message, frozen=True, tag="ask-authority"):
    inflow: Flows


class Leader(Struct, frozen=True, array_like=True):
    document: DocumentName
    url: Link
    title: Title
    authority: Amount


class Authority(Message, frozen=True, tag="authority"):
    outflow: Flows
    leaders: Annotated[list[Leader], Meta(max_length=MAX_TOP)]


class Top(msgspec.Struct):
    results: list[Result]
    unreachable: list[str] = []  # the members whose documents are missing from it


class Authorities:
    def __init__(self, agent: LibraryAgent) -> None:
        self._agent = agent
        self._flow: tuple[Version, frozenset[str], Flow] | None = None  # kept for the rounds of one ranking
        agent.node.handle(AskAuthority, self._answer)

    def of_library(self, count: int) -> Top:
        snapshot = self._snapshot()
        authority, self._flow = self._settled(snapshot, frozenset(), []), None
        best = largest_first(authority, count)
        return Top(snapshot.results(Ranked(best.tolist(), authority[best].tolist(), [READERS] * len(best))))

    async def of_group(self, count: int) -> Top:
        """Each library solves its own part, given what flows in from the others. Only those flows are gathered."""
        node = self._agent.node
        peers, unreachable = await node.world.run(self._agent.libraries), []
        inflows: dict[str, dict[str, float]] = {}

        async def step(member: str) -> Authority | None:
            question = AskAuthority(_fitting([(member, *flow) for flow in inflows.get(member, {}).items()]))
            if member == node.id:
                return await node.world.run(self._solve, node.id, question)
            try:
                return await node.ask(peers[member], question, Authority)
            except PeerError:
                unreachable.append(peers.pop(member).card.name)
                return None

        for _ in range(MAX_ROUNDS):
            members = [node.id, *peers]
            steps = zip(members, await asyncio.gather(*map(step, members)), strict=True)
            answers = {member: answer for member, answer in steps if answer}
            inflows, previous = _gathered(answers), inflows
            flows = [(now, previous.get(m, {}).get(name, 0)) for m, own in inflows.items() for name, now in own.items()]
            if sum(abs(now - before) for now, before in flows) <= _SETTLED * sum(now for now, _ in flows):
                break
        results = [
            Result(
                name, url if is_web_url(url) or (url and member == node.id) else None, title, peer, READERS, authority
            )
            for member, answer in answers.items()
            for peer in [peers[member].card.name if member in peers else None]
            for name, url, title, authority in map(msgspec.structs.astuple, answer.leaders)
        ]
        return Top(sorted(results, key=lambda result: -result.score)[:count], unreachable)

    def _answer(self, asker: Peer, question: AskAuthority) -> Authority:
        return self._solve(asker.id, question)

    def _solve(self, asker: str, question: AskAuthority) -> Authority:
        snapshot, directory = self._snapshot(), self._agent.node.directory
        peers = frozenset(peer for peer in snapshot.shelf.peers if directory.share_a_group(peer, asker))
        authority = self._settled(snapshot, peers, question.inflow)
        local = snapshot.shelf.owner == 0
        reached = self._agent.documents.get(np.flatnonzero(~local & (authority > 0)).tolist())
        leaders = [
            Leader(name, url or "", title, float(authority[number]))
            for number in largest_first(authority * local, MAX_TOP).tolist()
            for name, url, title, _ in [snapshot.shelf.label(number)]
        ]
        return Authority(_fitting([(d.peer, d.name, float(authority[n])) for n, d in reached.items()]), leaders)

    def _snapshot(self) -> Snapshot:
        return self._agent.latest or self._agent.snapshot()

    def _settled(self, snapshot: Snapshot, peers: frozenset[str], inflow: Flows) -> Floats:
        """For a local document, its authority; for one of these peers', what flows to it from here."""
        shelf, agent = snapshot.shelf, self._agent
        shown = shelf.listed & (shelf.owner == 0)
        if self._flow is None or self._flow[:2] != (snapshot.version, peers):
            self._flow = None
            open_to = shown.copy()
            open_to[[n for peer in peers for n in agent.documents.numbers_of(peer) if n < len(shown)]] = True
            sums = agent.memory.rows.shown(shown, open_to, agent.settings.ranking.min_readers)
            weight = sums.weight_at(agent.memory.clock, agent.memory.rule)
            self._flow = (snapshot.version, peers, Flow(sums.source, sums.target, weight, len(shown)))
        flow, given = self._flow[2], shown * 1.0
        for number, (_, _, amount) in zip(agent.documents.find([f[1] for f in inflow], LOCAL), inflow, strict=True):
            if number and number < len(shown) and shown[number]:
                given[number] += amount
        authority = flow.settled(given)
        return np.where(shown & (authority <= 1), 0, authority)  # what no one is led to has none to speak of


def _gathered(answers: dict[str, Authority]) -> dict[str, dict[str, float]]:
    inflows: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for sender, answer in answers.items():
        for member, name, amount in answer.outflow:
            if member != sender and member in answers:
                inflows[member][name] = min(inflows[member][name] + amount, 1e9)
    return inflows


def _fitting(flows: Flows) -> Flows:
    """The largest flows that fit in a message."""
    flows = sorted(flows, key=lambda flow: -flow[2])
    while len(encode(flows)) > _FLOW_BYTES:
        flows = flows[: len(flows) * 3 // 4]
    return flows
