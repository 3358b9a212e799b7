"""Writing to members who cannot be reached, and collecting what was written to this agent."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlsplit

from p2pagent.network.envelope import LONGEST_LIFE, Header
from p2pagent.network.roster import Member, Roster
from p2pagent.network.wire import Message, PeerError, Refused, encode
from p2pagent.peers.directory import Peer
from p2pagent.peers.gossip import ROSTER_BEHIND
from p2pagent.peers.group import Groups
from p2pagent.peers.holding import LARGEST_HELD, Collect, Deposit, Deposited, Holding, Mail
from p2pagent.peers.node import Node
from p2pagent.settings.serving import is_loopback

HOLDERS = 3  # a sender tries each in turn, and the recipient looks in at all
_MOST_REPLIES = 1000  # in one collection; a holder that always has more is given up on

M = TypeVar("M", bound=Message)


def holders(roster: Roster, recipient: str) -> list[Peer]:
    """Every member works out the same ones. Those most likely to be up come first."""

    def order(member: Member) -> tuple[bool, bool, bool, bytes]:
        card = member.card
        lot = hashlib.sha256(f"{recipient}{card.id}".encode()).digest()
        return is_loopback(urlsplit(card.address).hostname), card.kind != "library", not member.admin, lot

    reachable = [member for member in roster.members.values() if member.card.address and member.card.id != recipient]
    return [Peer(member.card, roster.group) for member in sorted(reachable, key=order)[:HOLDERS]]


class Mailboxes:
    def __init__(self, node: Node, groups: Groups, holding: Holding, in_use: bool) -> None:
        self._node, self._groups, self._holding, self._in_use = node, groups, holding, in_use
        self._run = node.world.run

    def serves(self, peer: Peer) -> bool:
        """Whether a member looks in its mailboxes. A library with an address is simply called again."""
        return self._in_use and (peer.card.kind == "personal" or not peer.card.address)

    def is_away(self, peer: Peer) -> bool:
        return not peer.card.address or self._node.store.contact(peer.id).failures > 0

    async def send(self, to: Peer, message: Message) -> bool:
        """One attempt, directly or through a mailbox. True if it was taken."""
        world, body = self._node.world, encode(message)
        message_id, expires = world.random.randbytes(16), int(world.clock()) + LONGEST_LIFE
        if not await self._run(self.is_away, to):
            with suppress(PeerError):
                await self._node.exchange(to, message_id, expires, body)
                return True
        return await self.deposit(to, message_id, expires, body)

    async def deposit(self, to: Peer, message_id: bytes, expires: int, body: bytes) -> bool:
        if not self.serves(to):
            return False
        header = Header(to.group, self._node.id, to.id, message_id, expires)
        for holder in await self._run(self._holders_of, to):
            with suppress(PeerError):
                deposit = Deposit(await self._run(self._node.wrap, header, body, to.card))
                if len(deposit.envelope) > LARGEST_HELD:
                    return False
                if holder.id == self._node.id:
                    reply = await self._run(self._holding.take, holder, deposit)
                else:
                    reply = await self._ask(holder, deposit, Deposited)
                if reply.held:
                    return True
        return False

    def _holders_of(self, peer: Peer) -> list[Peer]:
        """Those that were away last time go last but for this agent, if it is personal and so may sleep."""
        roster, me = self._node.directory.rosters.get(peer.group), self._node.id
        listed = holders(roster, peer.id) if roster else []
        # Only the first choice keeps its own mail: a laptop that is offline would otherwise think it had been sent.
        usable = [each for at, each in enumerate(listed) if each.id != me or at == 0]
        return sorted(usable, key=lambda each: (each.id == me and each.card.kind == "personal", self.is_away(each)))

    async def collect(self) -> None:
        await asyncio.gather(*map(self._collect_from, await self._run(self._own_holders)))

    def _own_holders(self) -> list[Peer]:
        me, rosters = self._node.id, self._node.directory.rosters.values()
        served = [roster for roster in rosters if self.serves(Peer(roster.members[me].card, roster.group))]
        return [holder for roster in served for holder in holders(roster, me)]

    async def _collect_from(self, holder: Peer) -> None:
        taken = 0
        with suppress(PeerError):
            for _ in range(_MOST_REPLIES):
                mail = await self._ask(holder, Collect(taken), Mail)
                if not mail.envelopes:
                    return
                if from_strangers := await self._run(self._apply, mail.envelopes):
                    await self._groups.exchange_roster(holder)  # they may have joined while this agent was away
                    await self._run(self._apply, from_strangers)
                taken = mail.last

    def _apply(self, envelopes: Sequence[bytes]) -> list[bytes]:
        """Gives those that a newer roster might let in. Replies go nowhere."""
        doubtful = []
        for each in envelopes:
            try:
                self._node.receive(each)
            except Refused as refusal:
                if refusal.reason in ROSTER_BEHIND:
                    doubtful.append(each)
        return doubtful

    async def _ask(self, holder: Peer, question: Message, answer: type[M]) -> M:
        try:
            return await self._node.ask(holder, question, answer)
        except Refused as refusal:
            if refusal.reason not in ROSTER_BEHIND:
                raise
        await self._groups.exchange_roster(holder, whole=True)
        return await self._node.ask(holder, question, answer)
