"""A member and a reader that fake visits."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from p2pagent.associations.sums import MANY_READERS, Sums, added
from p2pagent.documents.visits import Batch, Visit, passing_reader
from p2pagent.settings.section import HOUR
from p2pagent.simulation.libraries.comparing import quality
from p2pagent.simulation.libraries.converging import agreement
from p2pagent.simulation.libraries.federation import Federation, Pairs
from p2pagent.simulation.libraries.workload import Workload, workload_of
from p2pagent.simulation.results import Result, ratio
from p2pagent.simulation.scenario import Scenario
from p2pagent.storage.documents import LOCAL

PUSHERS = 10  # of the cheat's documents claim a tie to each honest one
MOST_PER_HANDLE = 100  # more than a handle admits


async def faking_member(scenario: Scenario, result: Result, step: Callable[[float], None]) -> None:
    """The last peer cheats, and is then removed. Only questions among the others' documents are asked."""
    whole = workload_of(scenario)
    cheat = whole.peers - 1
    workload = replace(whole, questions=[q for q in whole.questions if cheat not in whole.owner[[*q.trail, q.answer]]])
    its_own = {workload.visits.documents[number] for number in np.flatnonzero(workload.owner == cheat)}

    def measured(federation: Federation) -> dict[str, float]:
        lists = federation.lists(workload.questions)
        shown = [name in its_own for each in lists for name in each[:5]]
        return quality(workload, lists) | {"its share of top 5": ratio(sum(shown), len(shown))}

    left: list[Pairs] = []
    for fakes in (0, scenario.cheating.fakes // 10, scenario.cheating.fakes):
        federation = Federation(workload, scenario)
        for number in range(1, scenario.rounds + 1):
            await federation.play(number)
        await federation.settle()
        await federation.refresh()
        if fakes:
            _pad_traces(federation, workload, cheat, fakes)
            _invent_rows(federation, cheat, fakes)
        await federation.settle()
        await asyncio.sleep(scenario.agent_settings.forwarding.refresh_seconds)
        await federation.refresh()
        result.figures[f"member with {fakes:,} fakes"] = measured(federation)
        await federation.society.remove(federation.names[cheat])
        left.append({pair: weight for peer in range(cheat) for pair, weight in federation.sums(peer).items()})
        after = measured(federation)
        await federation.society.close()
        step(1)
    result.figures["member removed"] = after
    differing = agreement(left[0], left[-1])["differing"] + sum(target in its_own for _, target in left[-1])
    result.figures["after removal"] = {"sums that still differ": differing}
    if differing:
        result.problems.append(f"{differing:,} sums still show what the removed member contributed.")


def _pad_traces(federation: Federation, workload: Workload, cheat: int, fakes: int) -> None:
    """Each reader who was handed to the cheat is said to have read on there."""
    visits, owned = workload.visits, np.flatnonzero(workload.owner == cheat)
    arrivals = np.flatnonzero(workload.handed_off & (workload.owner[visits.document] == cheat)).tolist()
    invented = [
        Visit(visits.readers[visits.reader[at]], visits.time[at] + 1 + n / 10, visits.documents[document])
        for at in arrivals
        for n, document in enumerate(owned[: min(MOST_PER_HANDLE, 1 + fakes // len(arrivals))])
    ]
    federation.agent(cheat).learn(Batch.of(invented))


def _invent_rows(federation: Federation, cheat: int, fakes: int) -> None:
    """A member runs its own code, so it can publish any sums: here `fakes` moves to every document of the others."""
    agent = federation.agent(cheat)
    own = agent.documents.numbers_of(LOCAL)
    others = np.array([n for peer in agent.documents.peers() for n in agent.documents.numbers_of(peer)], np.uint32)
    target = others.repeat(PUSHERS)
    source = np.resize(np.array(own, np.uint32), len(target))
    time, marks = (np.full(len(target), value, np.uint32) for value in (agent.memory.clock, MANY_READERS))
    invented = Sums(source, target, np.full(len(target), float(fakes)), time, marks)
    with agent.database.transaction():
        agent.memory.rows.write(own, added([agent.memory.rows.read(own), invented], agent.memory.rule))


async def faking_reader(scenario: Scenario, result: Result, step: Callable[[float], None]) -> None:
    """Within one hour, someone goes from the most read document to the least read, over and over."""
    workload = workload_of(scenario).arranged("central")
    reads = np.bincount(workload.visits.document)
    pair = tuple(workload.visits.documents[n] for n in (reads.argmax(), np.where(reads, reads, np.inf).argmin()))
    disguises: dict[str, Callable[[int], str]] = {
        "reader": lambda _: passing_reader("192.0.2.1", "Browser"),
        "network": lambda n: passing_reader(f"192.0.2.{n % 250 + 1}", f"Browser {n}"),
    }
    for who, disguise in disguises.items():
        for fakes in (scenario.cheating.fakes // 10, scenario.cheating.fakes):
            federation = Federation(workload, scenario)
            for number in range(1, scenario.rounds + 1):
                await federation.play(number)
            before, hour = federation.sums(0), workload.visits.time.max() // HOUR * HOUR
            visits = [Visit(disguise(n // 2), hour + n / fakes * (HOUR - 1), pair[n % 2]) for n in range(fakes)]
            federation.agent(0).learn(Batch.of(visits))
            honest = sum(weight for (source, target), weight in before.items() if source == pair[0] != target)
            gained = federation.sums(0).get((pair[0], pair[1]), 0) - before.get((pair[0], pair[1]), 0)
            figures = {"added to the pair": gained, "share of the row": ratio(gained, honest + gained)}
            result.figures[f"one {who} with {fakes:,} fakes"] = figures
            await federation.society.close()
            step(0.25)
