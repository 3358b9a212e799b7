"""One end of every conversation: envelopes in, envelopes out."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import msgspec

from p2pagent.network import envelope
from p2pagent.network.changes import Card
from p2pagent.network.envelope import Header
from p2pagent.network.messages import Done
from p2pagent.network.roster import Roster
from p2pagent.network.wire import MAX_MESSAGE_BYTES, Message, PeerError, Reason, Refused, Unreachable, decode, encode
from p2pagent.peers.directory import Directory, Peer
from p2pagent.peers.world import World
from p2pagent.settings.section import HOUR, MINUTE
from p2pagent.storage.database import Database
from p2pagent.storage.peers import PeerStore

QUESTION_LIFE = HOUR  # also how far a peer's clock may be ahead before questions to it fail
LONGEST_PAUSE = 10 * MINUTE  # between attempts to reach a peer
MAX_BODY_BYTES = MAX_MESSAGE_BYTES - 1024  # leaves room for the envelope

M = TypeVar("M", bound=Message)


class _Typed(msgspec.Struct):
    type: str


class _Route(NamedTuple):
    kind: type[Message]
    handler: Callable[[Peer, Any], Message | None]
    identify: Callable[[Header, Any], Card] | None


class Node:
    def __init__(self, database: Database, world: World) -> None:
        self.database = database
        self.world = world
        self.store = PeerStore(database)
        self.directory = Directory(database, world.random)
        self.id = self.directory.id
        self._routes: dict[object, _Route] = {}

    def handle(
        self,
        kind: type[M],
        handler: Callable[[Peer, M], Message | None],
        identify: Callable[[Header, M], Card] | None = None,
    ) -> None:
        """Answer a type of message. The handler runs in a transaction, and may raise Refused to undo it.

        `identify` is for the few messages that carry their sender's proof of membership.
        """
        self._routes[kind.__struct_config__.tag] = _Route(kind, handler, identify)

    def receive(self, data: bytes) -> bytes:
        """Apply an envelope once and return the reply, or raise Refused and change nothing."""
        request = envelope.parse(data)
        header = request.header
        request.check_delivery(self.id, self.world.clock())
        if header.reply:
            raise Refused(Reason.MISADDRESSED)
        identity = self.directory.identity
        body = request.open(identity)
        route = self._routes.get(decode(body, _Typed).type)
        with self.database.transaction():
            if route and route.identify:
                sender = route.identify(header, decode(body, route.kind))
            else:
                sender = self._sharing_sender(header)
            if not request.is_signed_by(sender.key):
                raise Refused(Reason.FORGED)
            if route is None:
                raise Refused(Reason.UNSUPPORTED)
            if not self.store.note_received(header.sender, header.id, header.expires):
                raise Refused(Reason.REPLAYED)
            reply = route.handler(Peer(sender, header.group), decode(body, route.kind)) or Done()
            back = Header(header.group, self.id, header.sender, header.id, header.expires, reply=True)
            return self.wrap(back, encode(reply), sender)

    def _sharing_sender(self, header: Header) -> Card:
        listed_sender(self.directory.rosters.get(header.group), header)
        if (peer := self.directory.peer(header.sender)) is None:
            raise Refused(Reason.DENIED)
        return peer.card

    def post(self, to: Peer, message: Message) -> None:
        """Put a message in the outbox, as part of the current transaction. The courier delivers it once."""
        expires = int(self.world.clock()) + envelope.LONGEST_LIFE
        self.store.enqueue(to.id, to.group, self.world.random.randbytes(16), expires, encode(message))

    async def ask(self, to: Peer, question: Message, answer: type[M]) -> M:
        """One attempt to get an answer. Raises PeerError."""
        expires = int(self.world.clock()) + QUESTION_LIFE
        reply = await self.exchange(to, self.world.random.randbytes(16), expires, encode(question))
        try:
            return decode(reply, answer)
        except Refused:
            raise Unreachable("its reply makes no sense") from None

    async def exchange(self, to: Peer, message_id: bytes, expires: int, body: bytes) -> bytes:
        """Send a body and return the verified reply's, noting how the contact went."""
        header = Header(to.group, self.id, to.id, message_id, expires)
        request = await self.world.run(self.wrap, header, body, to.card)
        try:
            reply = await self.world.transport.send(to.card, request)
            return await self.world.run(self._opened_reply, header, to.card, reply)
        except PeerError as error:
            if not (isinstance(error, Refused) and error.reason in (Reason.REPLAYED, Reason.UNSUPPORTED)):
                await self.world.run(self.note_failure, to.id, error)
            raise

    def wrap(self, header: Header, body: bytes, to: Card) -> bytes:
        if len(body) > MAX_BODY_BYTES:
            raise Refused(Reason.OVERSIZED)
        try:
            return envelope.wrap(header, body, self.directory.identity, to.encryption_key)
        except ValueError:  # the card's encryption key is not a usable point
            raise Refused(Reason.MALFORMED) from None

    def _opened_reply(self, asked: Header, peer: Card, data: bytes) -> bytes:
        try:
            reply = envelope.parse(data)
            expected = Header(asked.group, peer.id, self.id, asked.id, asked.expires, reply=True)
            if reply.header != expected or not reply.is_signed_by(peer.key):
                raise Refused(Reason.FORGED)
            body = reply.open(self.directory.identity)
        except Refused:
            raise Unreachable("the reply is not signed with its key") from None
        with self.database.transaction():
            contact = self.store.contact(peer.id)
            self.store.save_contact(
                peer.id, contact._replace(reached=self.world.clock(), problem=None, failures=0, retry_at=0)
            )
        return body

    def note_failure(self, member: str, error: PeerError) -> None:
        with self.database.transaction():
            contact = self.store.contact(member)
            retry_at = self.world.clock() + min(2 ** min(contact.failures, 20), LONGEST_PAUSE)
            self.store.save_contact(
                member, contact._replace(problem=str(error), failures=contact.failures + 1, retry_at=retry_at)
            )


def listed_sender(roster: Roster | None, header: Header) -> Card:
    if roster is None or header.sender not in roster.members:
        raise Refused(Reason.REMOVED if roster and header.sender in roster.removals else Reason.STRANGER)
    return roster.members[header.sender].card
