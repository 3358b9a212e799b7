"""A network in memory, which carries the same sealed bytes as the real one, between agents of any kind."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from random import Random

from p2pagent.network.changes import Admit, Card, Entry, Kind, Signed
from p2pagent.network.roster import Roster
from p2pagent.network.transport import TIMEOUT_SECONDS
from p2pagent.network.wire import Refused, Unreachable
from p2pagent.peers.membership import Membership
from p2pagent.peers.world import World
from p2pagent.settings import Settings
from p2pagent.simulation.scenario import NO_FAULTS, Faults
from p2pagent.storage.database import Database

EPOCH = 1_800_000_000.0  # what agents' clocks say when the loop's says zero


class Network:
    """Agents are known by name. They share nothing but what `carry` takes from one to another."""

    def __init__(self, seed: int = 0, faults: Faults = NO_FAULTS, epoch: float = EPOCH) -> None:
        self.seed = seed
        self.faults = faults
        self.members: dict[str, Membership] = {}
        self.away: set[str] = set()  # calls to and from these time out
        self.cut_off: set[str] = set()  # these reach only each other
        self.stirred: dict[str, None] = {}  # who has received something, and so may have something to send
        self.messages: Counter[str] = Counter()  # by sender, replies included
        self.bytes: Counter[str] = Counter()
        self.calls: Counter[tuple[str, str]] = Counter()  # requests, by caller and called
        self.mishaps: Counter[str] = Counter()
        self.taps: list[Callable[[str, str, bytes], None]] = []  # see each envelope, after its sender and recipient
        self.names: dict[str, str] = {}  # by id
        self._epoch = epoch
        self._chance = Random(f"{seed} faults")
        self._starts: Counter[str] = Counter()

    def clock(self, skew: float = 0) -> float:
        try:
            return self._epoch + skew + asyncio.get_running_loop().time()
        except RuntimeError:  # agents are being set up, before the loop starts
            return self._epoch + skew

    def skew(self, name: str) -> float:
        """How far this peer's clock is ahead."""
        return Random(f"{self.seed} skew {name}").uniform(-1, 1) * self.faults.skew_seconds

    def start(self, name: str, settings: Settings, database: Database | None = None) -> Membership:
        """A new member or, given the database that it had, one that restarts."""
        self._starts[name] += 1
        clock, random = partial(self.clock, self.skew(name)), Random(f"{self.seed} {name} {self._starts[name]}")
        member = Membership(database or Database(), settings, World(_Line(self, name), clock, random))
        self.members[name], self.names[member.node.id] = member, name
        return member

    def form_group(self, title: str, names: Sequence[str], kind: Kind) -> Roster:
        return form_group(title, [(self.members[name], self.members[name].groups.card(kind, name)) for name in names])

    async def carry(self, sender: str, to: Card, envelope: bytes) -> bytes:
        recipient = self.names[to.id]
        self.calls[sender, recipient] += 1
        await self._hop(sender, recipient, envelope)
        if self._happens("duplicated", self.faults.duplication):
            self._deliver_later(self._chance.uniform(0, TIMEOUT_SECONDS), sender, recipient, envelope)
        if self._happens("reordered", self.faults.reordering):
            self._deliver_later(self._chance.uniform(1, 4) * TIMEOUT_SECONDS, sender, recipient, envelope)
            await self._time_out()
        reply = self._receive(recipient, envelope)
        await self._hop(recipient, sender, reply)
        return reply

    def _receive(self, recipient: str, envelope: bytes) -> bytes:
        self.stirred[recipient] = None
        return self.members[recipient].node.receive(envelope)

    def _deliver_later(self, seconds: float, sender: str, recipient: str, envelope: bytes) -> None:
        """No one waits for the reply."""

        def deliver() -> None:
            if self._connected(sender, recipient):
                with suppress(Refused):
                    self._receive(recipient, envelope)

        asyncio.get_running_loop().call_later(seconds, deliver)

    async def _hop(self, sender: str, recipient: str, envelope: bytes) -> None:
        self.messages[sender] += 1
        self.bytes[sender] += len(envelope)
        for tap in self.taps:
            tap(sender, recipient, envelope)
        if not self._connected(sender, recipient) or self._happens("lost", self.faults.loss):
            await self._time_out()
        await asyncio.sleep(self.faults.delay_seconds + self._chance.random() * self.faults.jitter_seconds)

    def _connected(self, sender: str, recipient: str) -> bool:
        return not self.away & {sender, recipient} and (sender in self.cut_off) == (recipient in self.cut_off)

    def _happens(self, mishap: str, chance: float) -> bool:
        happens = self._chance.random() < chance
        self.mishaps[mishap] += happens
        return happens

    async def _time_out(self) -> None:
        self.mishaps["timed out"] += 1
        await asyncio.sleep(TIMEOUT_SECONDS)
        raise Unreachable("it does not answer")


def form_group(title: str, members: Sequence[tuple[Membership, Card]]) -> Roster:
    """Give all the roster that they would have once the first had invited the others."""
    (founder, card), *others = members
    roster, identity = founder.groups.create(title, card), founder.node.directory.identity
    entries = [Entry(roster.group, identity.id, clock, Admit(card)) for clock, (_, card) in enumerate(others, 1)]
    roster = roster.merged([Signed.by(identity, entry) for entry in entries])
    for member, _ in members:
        member.node.directory.save(roster)
    return roster


@dataclass(frozen=True)
class _Line:
    """One agent's transport."""

    network: Network
    name: str

    async def send(self, to: Card, envelope: bytes) -> bytes:
        return await self.network.carry(self.name, to, envelope)
