"""The association matrix, for use elsewhere."""

import asyncio
from typing import TextIO

import numpy as np

from p2pagent.formats.graphs import WRITERS, Vertex
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.shelf import Shelf
from p2pagent.network.wire import PeerError
from p2pagent.peers.directory import Peer


async def gather_rows(agent: LibraryAgent) -> list[str]:
    """Fetch every library's published rows now. Returns the names of those that did not answer."""

    async def fetch(peer: Peer) -> str:
        try:
            await agent.publishing.refresh(peer)
        except PeerError:
            return peer.card.name
        return ""

    peers = await agent.node.world.run(agent.libraries)
    return list(filter(None, await asyncio.gather(*map(fetch, peers.values()))))


def export(agent: LibraryAgent, shelf: Shelf, file: TextIO, form: str, group: bool) -> int:
    """Write the forward sums that have passed the floor, faded to the data's clock. Returns how many."""
    sources = shelf.listed & (group | (shelf.owner == 0))
    sums = agent.memory.rows.shown(sources, shelf.listed, agent.settings.ranking.min_readers)
    vertices = {number: Vertex(*shelf.label(number)) for number in np.union1d(sums.source, sums.target).tolist()}
    weights = sums.weight_at(agent.memory.clock, agent.memory.rule)
    WRITERS[form](file, vertices, zip(sums.source.tolist(), sums.target.tolist(), weights.tolist(), strict=True))
    return len(sums)
