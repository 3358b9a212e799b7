"""When to ask which peer for its published rows."""

from contextlib import suppress
from functools import partial

from p2pagent.library.agent import LibraryAgent
from p2pagent.network.wire import PeerError
from p2pagent.peers.directory import Peer
from p2pagent.peers.tasks import Tasks
from p2pagent.storage.handoffs import HandoffStore
from p2pagent.storage.positions import PositionStore

STRANGERS_A_TURN = 2  # so that a newcomer to a large group does not start by fetching dozens of catalogues


class Refresher:
    """In a small group every library is followed. In a large one, requests and copies do not grow with the group."""

    def __init__(self, agent: LibraryAgent) -> None:
        self._agent = agent
        self._node = agent.node
        self._settings = agent.settings.forwarding
        self._refreshed: dict[str, float] = {}
        self._chosen_at: dict[str, float] = {}
        self._turn: list[str] = []
        self._turn_ends = 0.0

    async def start_due(self, tasks: Tasks) -> None:
        """Start fetching from each library whose turn it is."""
        world = self._node.world
        if not await world.run(self._is_library):
            return
        for peer in await world.run(self._whose_turn):
            if world.clock() >= self._refreshed.get(peer.id, 0) + self._settings.refresh_seconds:
                tasks.once(f"rows of {peer.id}", partial(self._refresh, peer))

    def _whose_turn(self) -> list[Peer]:
        libraries, now = self._agent.libraries(), self._node.world.clock()
        if len(libraries) <= self._settings.refresh_peers:
            return list(libraries.values())
        if now >= self._turn_ends:
            longest_waiting = sorted(self._followed(libraries), key=lambda peer: self._chosen_at.get(peer, 0))
            self._turn = longest_waiting[: self._settings.refresh_peers]
            self._chosen_at.update(dict.fromkeys(self._turn, now))
            self._turn_ends = now + self._settings.refresh_seconds
        return [libraries[peer] for peer in self._turn if peer in libraries]

    def _followed(self, libraries: dict[str, Peer]) -> list[str]:
        """Those that share enough readers for a link to show, those copied before, and strangers while there is room.

        No copy is left to go stale, since it may hold a document that its peer has since withdrawn.
        """
        database = self._node.database
        partners = HandoffStore(database).partners(self._agent.settings.ranking.min_readers)
        copied = filter(PositionStore(database).subscription, self._agent.documents.peers())
        followed = dict.fromkeys(peer for peer in (*partners, *copied) if peer in libraries)
        room = min(STRANGERS_A_TURN, max(0, self._settings.refresh_peers - len(followed)))
        strangers = [peer for peer in libraries if peer not in followed]
        return [*followed, *self._node.world.random.sample(strangers, room)]

    async def _refresh(self, peer: Peer) -> None:
        world = self._node.world
        if world.clock() >= (await world.run(self._node.store.contact, peer.id)).retry_at:
            with suppress(PeerError):  # noted with the contact, which also says when to try again
                await self._agent.publishing.refresh(peer)
                self._refreshed[peer.id] = world.clock()

    def _is_library(self) -> bool:
        """Every home runs this agent, but only one with documents is a library. Its card says so from then on."""
        kinds = {roster.members[self._node.id].card.kind for roster in self._node.directory.rosters.values()}
        if "personal" in kinds and self._agent.documents.has_any():
            self._agent.membership.groups.announce(kind="library")
            return True
        return "library" in kinds
