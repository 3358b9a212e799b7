"""A group of production agents that lives through rounds, and through the scenario's faults."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from random import Random
from typing import Generic, TypeVar

from p2pagent.network.changes import Kind
from p2pagent.peers.membership import DISPATCH_SECONDS, Membership
from p2pagent.peers.tasks import Tasks
from p2pagent.settings import Settings
from p2pagent.settings.section import DAY, HOUR
from p2pagent.simulation.network import Network
from p2pagent.simulation.results import PeerCost

ROUND_SECONDS = HOUR
_LONGEST_NAP = 30  # between looks at outboxes while nothing moves

A = TypeVar("A")


class Society(Generic[A]):
    def __init__(
        self, network: Network, kind: Kind, settings: dict[str, Settings], make: Callable[[Membership, Settings], A]
    ) -> None:
        """`settings` are those of each founding member, by name."""
        self.network = network
        self.agents: dict[str, A] = {}
        self.tasks: dict[str, Tasks] = {}
        self._kind, self._settings, self._make = kind, dict(settings), make
        self._chance = Random(f"{network.seed} society")
        for name in settings:
            self._start(name)
        self._founder = next(iter(settings))
        self._group = network.form_group("Simulated", list(settings), kind).group

    def _start(self, name: str) -> None:
        before, settings = self.network.members.get(name), self._settings[name]
        member = self.network.start(name, settings, before.node.database if before else None)
        self.agents[name], self.tasks[name] = self._make(member, settings), Tasks()

    def id_of(self, name: str) -> str:
        return self.network.members[name].node.id

    def present(self) -> list[str]:
        return [name for name in self.agents if name not in self.network.away]

    @asynccontextmanager
    async def round(self, number: int) -> AsyncIterator[None]:
        """One hour, counted from 1. Whatever was put in outboxes meanwhile is then delivered, if it can be."""
        network, faults, chance, names = self.network, self.network.faults, self._chance, list(self.agents)
        ends = asyncio.get_running_loop().time() + ROUND_SECONDS
        network.away = {name for name in names if chance.random() < faults.churn}
        network.cut_off = set(names[::2]) if number in faults.partition_rounds else set()
        doomed = [name for name in names if chance.random() < faults.restart]
        yield
        await asyncio.gather(self.deliver(ends), *map(self._restart, doomed))
        await asyncio.sleep(ends - asyncio.get_running_loop().time())

    async def _restart(self, name: str) -> None:
        """Within the first few exchanges, so that messages are in flight. Only the database survives."""
        faults = self.network.faults
        await asyncio.sleep(
            self._chance.uniform(0, DISPATCH_SECONDS + 4 * (faults.delay_seconds + faults.jitter_seconds))
        )
        killed = self.tasks[name]
        self._start(name)
        await killed.close()
        self.network.mishaps["restarts"] += 1

    async def deliver(self, until: float) -> bool:
        """Run the couriers, as serving agents do but without their idle ticks. True once all outboxes are empty."""
        network, loop, nap = self.network, asyncio.get_running_loop(), DISPATCH_SECONDS
        posting = dict.fromkeys(self.agents)
        while loop.time() < until:
            nap = DISPATCH_SECONDS if network.stirred else min(2 * nap, _LONGEST_NAP)
            posting, network.stirred = posting | network.stirred, {}
            posting = {name: None for name in posting if name in self.agents and self._has_post(name)}
            if not posting:
                return True
            for name in posting:
                if name not in network.away:
                    await network.members[name].courier.dispatch(self.tasks[name])
            await asyncio.sleep(nap)
        return False

    def _has_post(self, name: str) -> bool:
        return bool(self.network.members[name].node.store.waiting())

    def heal(self) -> None:
        """All come back and the partition ends. Loss, duplication and reordering go on."""
        self.network.away, self.network.cut_off = set(), set()

    async def settle(self) -> bool:
        return await self.deliver(asyncio.get_running_loop().time() + DAY)

    async def admit(self, name: str, settings: Settings) -> None:
        """A newcomer, whom the founder admits and tells the others of."""
        self._settings[name] = settings
        self._start(name)
        founder, newcomer = self.network.members[self._founder], self.network.members[name]
        roster, card = founder.node.directory.rosters[self._group], newcomer.groups.card(self._kind, name)
        newcomer.node.directory.save(founder.groups.administer(self._group, roster.admission_of(card, admin=False)))
        await self.deliver(asyncio.get_running_loop().time() + ROUND_SECONDS / 4)

    async def remove(self, name: str) -> None:
        self.network.members[self._founder].groups.remove(self._group, self.id_of(name))
        del self.agents[name]
        await self.tasks.pop(name).close()
        await self.settle()

    def costs(self) -> list[PeerCost]:
        network = self.network
        return [
            PeerCost(name, network.messages[name], network.bytes[name], network.members[name].node.database.size())
            for name in self.agents
        ]

    async def close(self) -> None:
        for tasks in self.tasks.values():
            await tasks.close()
        for member in self.network.members.values():
            member.node.database.close()
