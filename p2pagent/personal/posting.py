"""Pages by post, between two members who are not up together.

One subscribes, and the other then sends whatever changes in its view. Neither uses the outbox: a page is made as it
leaves, so none goes out after its rule was taken back.
"""

from contextlib import suppress
from typing import NamedTuple, TypeVar

from msgspec import Struct

from p2pagent.network.envelope import LONGEST_LIFE
from p2pagent.network.wire import Unreachable, decode, encode
from p2pagent.peers.directory import Peer
from p2pagent.peers.membership import Membership
from p2pagent.personal import messages as m
from p2pagent.personal.mirror import Mirror
from p2pagent.personal.views import Views
from p2pagent.settings.personal import Personal
from p2pagent.settings.section import DAY, MINUTE
from p2pagent.storage.personal.exchange import ExchangeStore

RENEWAL = DAY  # a subscription says again what is held, which mends any loss
RETRY = 2 * MINUTE  # after no one took a parcel


class _Incoming(Struct):
    name: bytes
    renewed: float = 0
    serial: int = 0
    current: tuple[bytes, ...] = ()


class _Outgoing(Struct):
    subscribe: m.Subscribe  # its `have` is kept up with what was sent since
    until: float


class _Parcel(NamedTuple):
    to: Peer
    state: _Outgoing
    pages: m.PostedPages


S = TypeVar("S", _Incoming, _Outgoing)


class Posting:
    def __init__(self, membership: Membership, views: Views, mirror: Mirror, settings: Personal) -> None:
        self._node = node = membership.node
        self._mailboxes, self._views, self._mirror, self._settings = membership.mailboxes, views, mirror, settings
        self._store = ExchangeStore(node.database)
        self._retry_at: dict[str, float] = {}
        node.handle(m.Subscribe, self._take_subscription)
        node.handle(m.PostedPages, self._take_pages)

    def _state(self, member: str, kind: type[S]) -> S | None:
        stored = self._store.subscription(member, kind is _Outgoing)
        return decode(stored, kind) if stored else None

    def _save(self, member: str, state: _Incoming | _Outgoing) -> None:
        self._store.save_subscription(member, isinstance(state, _Outgoing), encode(state))

    async def subscribe(self, peer: Peer) -> bool:
        """True if a subscription stands."""
        if not self._mailboxes.serves(peer) or peer.card.kind != "personal":
            return False
        run = self._node.world.run
        if request := await run(self._due_subscription, peer.id):
            if not await self._mailboxes.send(peer, request):
                return False
            await run(self._note_renewal, peer.id)
        return True

    def _due_subscription(self, member: str) -> m.Subscribe | None:
        world = self._node.world
        state = self._state(member, _Incoming) or _Incoming(world.random.randbytes(16))
        if state.renewed > world.clock() - RENEWAL:
            return None
        self._save(member, state)
        held, everything = self._mirror.pages(member), self._settings.pull != "never"
        want = () if everything else tuple(dict.fromkeys(m.digest(each.page.path) for each in held))
        return m.Subscribe(state.name, tuple(each.digest for each in held), want, everything)

    def _note_renewal(self, member: str) -> None:
        if state := self._state(member, _Incoming):
            state.renewed = self._node.world.clock()
            self._save(member, state)

    def _take_pages(self, peer: Peer, posted: m.PostedPages) -> None:
        """Mailboxes keep no common order, so the newest list says which pages stand, whenever they arrive."""
        state = self._state(peer.id, _Incoming)
        if state is None or state.name != posted.subscription:
            return  # a fetch has overtaken it
        if posted.serial > state.serial:
            state.serial, state.current = posted.serial, posted.current
            self._save(peer.id, state)
        current = set(state.current)
        gone = tuple(each.digest for each in self._mirror.pages(peer.id) if each.digest not in current)
        pages = tuple(page for page in posted.pages if page.digest in current)
        with suppress(Unreachable):  # past the quota
            self._mirror.apply(peer.id, m.Pages(pages, gone), by_post=True)

    def _take_subscription(self, peer: Peer, subscribe: m.Subscribe) -> None:
        self._save(peer.id, _Outgoing(subscribe, self._node.world.clock() + LONGEST_LIFE))

    async def send_changes(self, at_once: bool = False) -> None:
        run, clock = self._node.world.run, self._node.world.clock
        for member in await run(self._store.subscribers):
            if not at_once and self._retry_at.get(member, 0) > clock():
                continue
            while parcel := await run(self._parcel, member):
                if not await self._mailboxes.send(parcel.to, parcel.pages):
                    self._retry_at[member] = clock() + RETRY
                    break
                await run(self._note_sent, parcel)

    def _parcel(self, member: str) -> _Parcel | None:
        # A paused member is written to as well: its view is empty, so it is told to drop what it has.
        state, now, rosters = self._state(member, _Outgoing), self._node.world.clock(), self._node.directory.rosters
        to = next((Peer(r.members[member].card, r.group) for r in rosters.values() if member in r.members), None)
        if state is None or to is None or state.until < now:
            self._store.end_subscription(member, outgoing=True)
            return None
        asked = state.subscribe
        current, have = self._views.of(member).pages(asked.want, asked.everything)[: m.MOST_PAGES], set(asked.have)
        if {page.digest for page in current} == have:
            return None
        pages = m.first_batch([page for page in current if page.digest not in have], m.MOST_PAGES)
        with self._node.database.transaction():
            for page in pages:
                self._store.note_sent(member, "links", page.path, now, [each.url for each in page.documents])
            serial = max(self._node.database.fact("posted_serial", 0) + 1, int(now * 1000))  # a restored home goes on
            self._node.database.set_fact("posted_serial", serial)
        return _Parcel(to, state, m.PostedPages(asked.name, serial, tuple(page.digest for page in current), pages))

    def _note_sent(self, parcel: _Parcel) -> None:
        asked, posted = parcel.state.subscribe, parcel.pages
        with self._node.database.transaction():
            if self._state(parcel.to.id, _Outgoing) == parcel.state:
                sent = {*asked.have, *(page.digest for page in posted.pages)}
                have = tuple(page for page in posted.current if page in sent)
                subscribe = m.Subscribe(asked.name, have, asked.want, asked.everything)
                self._save(parcel.to.id, _Outgoing(subscribe, parcel.state.until))
