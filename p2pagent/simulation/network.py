"""A network in memory, which carries the same sealed bytes as the real one, between agents of any kind."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from p2pagent.network.changes import Admit, Card, Entry, Kind, Signed
from p2pagent.network.roster import Roster
from p2pagent.network.transport import TIMEOUT_SECONDS
from p2pagent.network.wire import Unreachable
from p2pagent.peers.membership import Membership
from p2pagent.peers.world import World
from p2pagent.settings import Settings
from p2pagent.storage.database import Database

EPOCH = 1_800_000_000.0  # what agents' clocks say when the loop's says zero


class Network:
    """Agents are known by name. They share nothing but what `carry` takes from one to another."""

    def __init__(self, seed: int = 0, latency: float = 0.02) -> None:
        self.seed = seed
        self.latency = latency
        self.members: dict[str, Membership] = {}
        self.away: set[str] = set()  # calls to these time out
        self.messages: Counter[str] = Counter()  # by sender, replies included
        self.bytes: Counter[str] = Counter()
        self.taps: list[Callable[[str, str, bytes], None]] = []  # see each envelope, after its sender and recipient
        self._names: dict[str, str] = {}
        self._starts: Counter[str] = Counter()

    def clock(self) -> float:
        try:
            return EPOCH + asyncio.get_running_loop().time()
        except RuntimeError:  # agents are being set up, before the loop starts
            return EPOCH

    def start(self, name: str, settings: Settings, database: Database | None = None) -> Membership:
        """A new member or, given the database that it had, one that restarts."""
        self._starts[name] += 1
        world = World(_Line(self, name), self.clock, Random(f"{self.seed} {name} {self._starts[name]}"))
        member = self.members[name] = Membership(database or Database(), settings, world)
        self._names[member.node.id] = name
        return member

    def form_group(self, title: str, names: Sequence[str], kind: Kind) -> Roster:
        return form_group(title, [(self.members[name], self.members[name].groups.card(kind, name)) for name in names])

    async def carry(self, sender: str, to: Card, envelope: bytes) -> bytes:
        recipient = self._names[to.id]
        await self._hop(sender, recipient, envelope)
        reply = self.members[recipient].node.receive(envelope)
        await self._hop(recipient, sender, reply)
        return reply

    async def _hop(self, sender: str, recipient: str, envelope: bytes) -> None:
        self.messages[sender] += 1
        self.bytes[sender] += len(envelope)
        for tap in self.taps:
            tap(sender, recipient, envelope)
        if self.away & {sender, recipient}:
            await asyncio.sleep(TIMEOUT_SECONDS)
            raise Unreachable("it does not answer")
        await asyncio.sleep(self.latency)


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
