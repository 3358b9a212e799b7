"""Fetching members' maps, and following the maps that they include."""

import asyncio
from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from p2pagent.errors import UserError
from p2pagent.mapping.messages import MOST_MAPS, AskMap, MapNews, MapShrank
from p2pagent.mapping.published import Published
from p2pagent.network.wire import PeerError
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.settings.maps import Maps
from p2pagent.settings.section import MINUTE
from p2pagent.storage.maps import Copy, MapStore

LEAST_PAUSE = 5  # seconds between requests to a member, however often it says that its map shrank


class Held(NamedTuple):
    peer: Peer
    published: Published


class Gathering:
    def __init__(self, node: Node, settings: Maps) -> None:
        self._node, self._settings = node, settings
        self._store = MapStore(node.database)
        self._read: dict[tuple[str, bytes], Published | None] = {}
        self._shrank: set[str] = set()
        node.handle(MapShrank, lambda sender, _: self._shrank.add(sender.id))

    def named(self) -> list[str]:
        """The members that the settings name."""
        names = {name.casefold() for name in self._settings.map_includes}
        peers = self._node.directory.peers()
        return [member for member, peer in peers.items() if names & {member, peer.card.name.casefold()}][:MOST_MAPS]

    def check_names(self) -> None:
        for name in self._settings.map_includes:
            try:
                self._node.directory.find_member(name)
            except UserError as error:
                raise UserError(f"In the setting map_includes: {error}") from None

    def included(self, copies: Mapping[str, Copy]) -> list[Peer]:
        """Each member once, however many maps include its own, and whatever cycles they form."""
        directory = self._node.directory
        is_person = any(roster.members[directory.id].card.kind == "personal" for roster in directory.rosters.values())
        wants_people = is_person or self._store.build_of("bookmarks") is not None
        peers = {key: peer for key, peer in directory.peers().items() if wants_people or peer.card.kind == "library"}
        waiting, reached = self.named() if self._settings.map_includes else list(peers), dict[str, Peer]()
        for member in waiting:  # grows on the way
            if member in peers and member not in reached and len(reached) < MOST_MAPS:
                reached[member] = peers[member]
                waiting += copies.get(member, Copy()).includes
        return list(reached.values())

    def held(self) -> list[Held]:
        copies, read, found = self._store.copies(), {}, []
        for peer in self.included(copies):
            key = peer.id, copies.get(peer.id, Copy()).version
            if key in self._read:
                read[key] = self._read[key]
            else:
                read[key] = Published(content) if (content := self._store.copied_map(peer.id)) else None
            if published := read[key]:
                found.append(Held(peer, published))
        self._read = read
        return found

    def problems(self) -> dict[str, str]:
        """By member's name."""
        copies = self._store.copies()
        known = ((peer.card.name, copies.get(peer.id, Copy()).problem) for peer in self.included(copies))
        return {name: problem for name, problem in known if problem}

    async def refresh(self, at_once: bool = False, patience: float | None = None, retry: float = MINUTE) -> None:
        """Ask those whose turn it is, or all, and then any whom their answers bring in.

        The turn of a member that had no map comes again after `retry` seconds.
        """
        asked: set[str] = set()
        while due := [
            each for each in await self._node.world.run(self._due, at_once, retry) if each[0].id not in asked
        ]:
            asked |= {peer.id for peer, _ in due}
            await asyncio.gather(*(self._fetch(*each, patience) for each in due))

    def _due(self, at_once: bool, retry: float) -> list[tuple[Peer, Copy]]:
        copies, now = self._store.copies(), self._node.world.clock()
        included = self.included(copies)
        if copies.keys() - {peer.id for peer in included}:
            self._store.keep_copies([peer.id for peer in included])

        def is_due(member: str, copy: Copy) -> bool:
            pause = min(self._settings.map_refresh_seconds, LEAST_PAUSE if member in self._shrank else inf)
            if not copy.version:
                pause = min(pause, MINUTE if copy.problem else retry)
            return at_once or not 0 <= now - copy.asked < pause

        due = [(peer, copy) for peer in included if is_due(peer.id, copy := copies.get(peer.id, Copy()))]
        self._shrank -= {peer.id for peer, _ in due}
        return due

    async def _fetch(self, peer: Peer, copy: Copy, patience: float | None) -> None:
        world = self._node.world
        try:
            async with asyncio.timeout(patience):
                news = await self._node.ask(peer, AskMap(copy.version), MapNews)
        except (PeerError, TimeoutError) as error:  # the map held is still the best there is
            failed = copy._replace(asked=world.clock(), problem=f"its map did not arrive ({str(error) or 'too slow'})")
            await world.run(self._store.save_copy, peer.id, failed, None)
        else:
            await world.run(self._keep, peer, news)

    def _keep(self, peer: Peer, news: MapNews) -> None:
        copy, content = Copy(self._node.world.clock(), news.version, news.includes), None
        if news.map is not None and news.version:
            try:
                content = Published(news.map).content
            except ValueError as error:
                copy = copy._replace(version=b"", problem=f"its map was refused ({error})")
        self._store.save_copy(peer.id, copy, content)
