"""Holding a mailbox for other members. See protocol/mailboxes.md."""

from typing import Annotated

from msgspec import Meta

from p2pagent.network import envelope
from p2pagent.network.wire import MAX_MESSAGE_BYTES, Message, Reason, Refused
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.storage.mail import OVERHEAD, MailStore

LARGEST_HELD = MAX_MESSAGE_BYTES - 4096  # it must fit in a reply
MOST_AT_ONCE = 200

Position = Annotated[int, Meta(ge=0, le=1 << 62)]


class Deposit(Message, frozen=True, tag="deposit"):
    envelope: Annotated[bytes, Meta(max_length=LARGEST_HELD)]


class Deposited(Message, frozen=True, tag="deposited"):
    held: bool = False


class Collect(Message, frozen=True, tag="collect"):
    taken: Position = 0  # `last` of the previous reply, once its envelopes are applied


class Mail(Message, frozen=True, tag="mail"):
    envelopes: Annotated[tuple[bytes, ...], Meta(max_length=MOST_AT_ONCE)] = ()
    last: Position = 0


class Holding:
    def __init__(self, node: Node, quota: int) -> None:
        """`quota` is in bytes, for each recipient. No one sender may use more than half of it."""
        self._node, self._quota = node, quota
        self.store = MailStore(node.database)
        node.handle(Deposit, self.take)
        node.handle(Collect, self._hand_out)

    def take(self, sender: Peer, deposit: Deposit) -> Deposited:
        node, inner = self._node, envelope.parse(deposit.envelope)
        header, now = inner.header, node.world.clock()
        inner.check_delivery(header.recipient, now)
        if (header.sender, header.group) != (sender.id, sender.group) or not inner.is_signed_by(sender.card.key):
            raise Refused(Reason.MALFORMED)
        with node.database.transaction():
            self.store.drop_expired(now)
            used, size = self.store.usage(header.recipient), len(deposit.envelope) + OVERHEAD
            fits = sum(used.values()) + size <= self._quota and used.get(sender.id, 0) + size <= self._quota / 2
            welcome = header.recipient in node.directory.rosters[sender.group].members
            if held := fits and welcome and node.directory.peer(header.recipient) is not None:
                self.store.add(header.recipient, header.group, sender.id, header.id, header.expires, deposit.envelope)
        return Deposited(held)

    def _hand_out(self, recipient: Peer, collect: Collect) -> Mail:
        self.store.drop_taken(recipient.id, recipient.group, collect.taken)
        envelopes, last, room = [], 0, LARGEST_HELD
        for position, length in self.store.oldest(recipient.id, recipient.group, MOST_AT_ONCE):
            if (room := room - length) < 0:
                break
            envelopes.append(self.store.envelope(position))
            last = position
        return Mail(tuple(envelopes), last)

    async def tidy(self) -> None:
        await self._node.world.run(self.store.drop_expired, self._node.world.clock())
