"""Emptying the outbox: in order for each member, and no member waits for another."""

import logging
from contextlib import suppress
from functools import partial

from p2pagent.network.wire import PeerError, Reason, Refused
from p2pagent.peers.directory import Peer
from p2pagent.peers.gossip import ROSTER_BEHIND
from p2pagent.peers.group import Groups
from p2pagent.peers.mailboxes import Mailboxes
from p2pagent.peers.node import Node
from p2pagent.peers.tasks import Tasks
from p2pagent.storage.peers import Letter

log = logging.getLogger("p2pagent")

_HOPELESS = {Reason.MALFORMED, Reason.OVERSIZED, Reason.UNSUPPORTED, Reason.DENIED}


class Courier:
    def __init__(self, node: Node, groups: Groups, mailboxes: Mailboxes) -> None:
        self._node = node
        self._groups = groups
        self._mailboxes = mailboxes

    async def dispatch(self, tasks: Tasks) -> None:
        """Start a delivery to each member with letters waiting, unless it was found away a moment ago."""
        node = self._node
        for member in await node.world.run(node.store.due_recipients, node.world.clock()):
            tasks.once(f"deliver to {member}", partial(self.deliver, member))

    async def deliver(self, member: str) -> None:
        run = self._node.world.run
        while waiting := await run(self._next, member):
            peer, letter = waiting
            try:
                await self._node.exchange(peer, letter.id, letter.expires, letter.body)
            except Refused as refusal:
                if refusal.reason in ROSTER_BEHIND:
                    with suppress(PeerError):
                        await self._groups.exchange_roster(peer, whole=True)
                        await run(self._node.note_failure, member, refusal)
                if refusal.reason in _HOPELESS:
                    log.warning("A message to %s was %s, and is dropped.", member, refusal)
                elif refusal.reason == Reason.MISADDRESSED:  # another agent has that address, as on loopback
                    if not await self._deposit(peer, letter):
                        return
                elif refusal.reason != Reason.REPLAYED:  # which means that only our receipt was lost
                    return
            except PeerError:
                if not await self._deposit(peer, letter):
                    return
            await run(self._node.store.dequeue, letter)

    async def _deposit(self, peer: Peer, letter: Letter) -> bool:
        return await self._mailboxes.deposit(peer, letter.id, letter.expires, letter.body)

    def _next(self, member: str) -> tuple[Peer, Letter] | None:
        node = self._node
        while letter := node.store.next_letter(member):
            peer, roster = node.directory.peer(member), node.directory.rosters.get(letter.group)
            if peer and roster and member in roster.members:
                if letter.expires > node.world.clock():
                    return Peer(peer.card, letter.group), letter
                log.warning("A message to %s expired before it could be delivered.", member)
            node.store.dequeue(letter)
        return None
