"""When to ask which peer for its published rows."""

from contextlib import suppress
from functools import partial

from p2pagent.library.agent import LibraryAgent
from p2pagent.network.wire import PeerError
from p2pagent.peers.directory import Peer
from p2pagent.peers.tasks import Tasks


class Refresher:
    def __init__(self, agent: LibraryAgent) -> None:
        self._agent = agent
        self._node = agent.node
        self._refreshed: dict[str, float] = {}

    async def start_due(self, tasks: Tasks) -> None:
        """Start fetching from each library whose turn it is."""
        world = self._node.world
        if not await world.run(self._is_library):
            return
        for peer in (await world.run(self._agent.libraries)).values():
            if world.clock() >= self._refreshed.get(peer.id, 0) + self._agent.settings.forwarding.refresh_seconds:
                tasks.once(f"rows of {peer.id}", partial(self._refresh, peer))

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
