"""Library agents, whose sites report a workload to them."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from p2pagent.documents.ids import Token
from p2pagent.documents.visits import Arrival
from p2pagent.evaluation.folds import Question
from p2pagent.evaluation.measures import LIST_LENGTH
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.refreshing import Refresher
from p2pagent.peers.membership import Membership
from p2pagent.settings import Settings
from p2pagent.simulation.libraries.workload import Report, Workload
from p2pagent.simulation.network import EPOCH, Network
from p2pagent.simulation.scenario import Scenario
from p2pagent.simulation.society import Society
from p2pagent.storage.documents import LOCAL

_REFRESHING_AT_ONCE = 10  # peers; each holds its pages in memory while they travel
_REFRESH_ATTEMPTS = 8  # where messages get lost

Pairs = dict[tuple[str, str], float]  # sums, by the names of source and target


class Site(NamedTuple):
    agent: LibraryAgent
    refresher: Refresher


def site_name(peer: int) -> str:
    return f"library {peer + 1}"


def token_of(move: int) -> bytes:
    return move.to_bytes(16)


def _site(membership: Membership, settings: Settings) -> Site:
    agent = LibraryAgent(membership, settings)
    return Site(agent, Refresher(agent))


class Federation:
    def __init__(self, workload: Workload, scenario: Scenario, step: Callable[[float], None] = lambda _: None) -> None:
        """`step` is told of progress, which comes to 1 for each `play`, `refresh` and `lists`."""
        self.workload = workload
        self.names = [site_name(peer) for peer in range(workload.peers)]
        self.network = Network(scenario.seed, scenario.faults, max(EPOCH, float(workload.visits.time.max())))
        self.society = Society(self.network, "library", dict.fromkeys(self.names, scenario.agent_settings), _site)
        self._step = step
        self._unreported: list[Report] = []

    def agent(self, peer: int) -> LibraryAgent:
        return self.society.agents[self.names[peer]].agent

    async def play(self, number: int) -> None:
        async with self.society.round(number):
            self._unreported += self.workload.reports(number)
            self._report()
        self._step(0.5)

    async def settle(self) -> bool:
        """End the partition and the churn, and deliver all that waits. False if something cannot be delivered."""
        self.society.heal()
        self._report()
        return await self.society.settle()

    def _report(self) -> None:
        """A site whose agent is away keeps its log, which is read later."""
        reports, self._unreported = self._unreported, []
        for report in reports:
            if self.names[report.peer] in self.network.away:
                self._unreported.append(report)
            else:
                self._learn(report)
            self._step(0.5 / len(reports))

    def _learn(self, report: Report) -> None:
        agent, skew, visits = self.agent(report.peer), self.network.skew(self.names[report.peer]), report.visits
        times = visits.time + skew
        arrivals = [
            Arrival(int(visits.reader[at]), float(times[at]), Token(self.agent(issuer).node.id, token_of(move)))
            for at, move, issuer in report.arrived
        ]
        with agent.database.transaction():
            agent.learn(replace(visits, time=times, arrivals=arrivals))
            for reader, time, move, reached in report.left:
                agent.depart(reader, time + skew, self.agent(reached).node.id, token_of(move))

    async def refresh(self) -> None:
        """One turn of fetching published rows."""
        present = self.society.present()
        for start in range(0, len(present), _REFRESHING_AT_ONCE):
            names = present[start : start + _REFRESHING_AT_ONCE]
            await asyncio.gather(*map(self._refresh, names))
            self._step(len(names) / len(present))

    async def _refresh(self, name: str) -> None:
        tasks, mishaps = self.society.tasks[name], self.network.mishaps
        for attempt in range(_REFRESH_ATTEMPTS):
            before = mishaps["timed out"]
            await self.society.agents[name].refresher.start_due(tasks)
            await tasks.finish()
            if mishaps["timed out"] == before or self.network.away or self.network.cut_off:
                return
            await asyncio.sleep(2**attempt)

    def lists(self, questions: Sequence[Question]) -> list[list[str]]:
        """Each from the peer that has the trail's last document, which is where the reader is."""
        names, asked = self.workload.visits.documents, dict[int, list[int]]()
        for at, question in enumerate(questions):
            asked.setdefault(int(self.workload.owner[question.trail[-1]]), []).append(at)
        lists: list[list[str]] = [[] for _ in questions]
        for peer, positions in asked.items():
            snapshot = self.agent(peer).snapshot()
            for at in positions:
                ranked = snapshot.recommend([names[document] for document in questions[at].trail], LIST_LENGTH)
                lists[at] = [snapshot.shelf.label(number)[0] for number in ranked.documents]
            self.agent(peer).latest = None  # or a thousand snapshots would share this machine's memory
            self._step(1 / len(asked))
        return lists

    def sums(self, peer: int) -> Pairs:
        """Faded to the time of the last visit."""
        return named_sums(self.agent(peer), self.workload.visits.time.max() + self.network.skew(self.names[peer]))


def named_sums(agent: LibraryAgent, at: float | None = None) -> Pairs:
    """An agent's own rows, faded to one time or else as they are stored."""
    agent.reconcile()
    names = {document.number: document.name for document in agent.documents.every()}
    sums = agent.memory.rows.read(agent.documents.numbers_of(LOCAL))
    weights = sums.weight if at is None else sums.weight_at(at, agent.memory.rule)
    entries = zip(sums.source.tolist(), sums.target.tolist(), weights.tolist(), strict=True)
    return {(names[source], names[target]): weight for source, target, weight in entries}
