"""Answering members: from the catalogue's map or else from a map of just the bookmarks that the asker may read."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from p2pagent.mapping.chart import Chart
from p2pagent.mapping.holdings import Links
from p2pagent.mapping.messages import AskCell, AskMap, AskSearch, Cell, Entry, Hits, MapNews, MapShrank
from p2pagent.maps.arrays import Ints
from p2pagent.maps.index import Index
from p2pagent.maps.layout import Layout
from p2pagent.network.messages import Done
from p2pagent.network.wire import PeerError
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.personal.collection import Collection
from p2pagent.personal.messages import Shared, can_travel
from p2pagent.personal.views import View, Views
from p2pagent.settings.maps import Maps
from p2pagent.storage.maps import MapStore
from p2pagent.storage.personal.collection import CollectionStore
from p2pagent.storage.personal.exchange import ExchangeStore

_VIEWS_KEPT = 16


class Answering:
    def __init__(
        self, node: Node, settings: Maps, catalogue: Callable[[], Chart | None], includes: Callable[[], list[str]]
    ) -> None:
        self._node, self._settings, self._catalogue, self._includes = node, settings, catalogue, includes
        self._store = MapStore(node.database)
        self._views = Views(Collection(CollectionStore(node.database)), node.directory)
        self._of_views: dict[tuple[str, int], Chart | None] = {}
        self._mapped: dict[str, tuple[object, Ints]] = {}  # by member: its map's source, and the documents in that
        node.handle(AskMap, self._map)
        node.handle(AskCell, self._cell)
        node.handle(AskSearch, self._search)

    async def announce_losses(self) -> None:
        """Tell the members whose map has lost a document. One who misses this asks in its own time."""

        async def tell(member: Peer) -> None:
            with suppress(PeerError):
                await self._node.ask(member, MapShrank(), Done)

        def losers() -> list[Peer]:
            return [peer for peer in self._node.directory.peers().values() if peer.card.address and self._lost(peer)]

        await asyncio.gather(*map(tell, await self._node.world.run(losers)))

    def _lost(self, member: Peer) -> bool:
        """Since the last call. The first cannot know, and so says yes if there is a map."""
        chart = self._catalogue() if self._store.build_of("catalog") else None
        view = self._views.of(member.id) if chart is None and self._store.build_of("bookmarks") else None
        source = chart.layout if chart else view and (view.name, view.revision)
        known, before = self._mapped.get(member.id, (None, None))
        if source == known:
            return False
        links = [link.id for folder in view.folders.values() for link in folder.links] if view else []
        now = chart.layout.numbers if chart else np.array(links, np.int64)
        self._mapped[member.id] = source, now
        return bool(len(now) if before is None else not np.isin(before, now).all())

    def _map(self, asker: Peer, question: AskMap) -> MapNews:
        includes = tuple(member for member in self._includes() if self._node.directory.share_a_group(member, asker.id))
        if (chart := self._chart_for(asker)) is None:
            return MapNews(includes=includes)
        published = chart.published
        if published.version == question.version:
            return MapNews(published.version, None, includes)
        self._note_sent(asker, chart, map(chart.holdings.entry, chart.layout.numbers.tolist()))
        return MapNews(published.version, published.content, includes)

    def _cell(self, asker: Peer, question: AskCell) -> Cell:
        if (chart := self._chart_for(asker)) is None:
            return Cell()
        cell = chart.cell(question)
        self._note_sent(asker, chart, cell.documents)
        return cell

    def _search(self, asker: Peer, question: AskSearch) -> Hits:
        if (chart := self._chart_for(asker)) is None:
            return Hits()
        found = chart.search(question)
        self._note_sent(asker, chart, (hit.entry for hit in found.hits))
        return found

    def _chart_for(self, asker: Peer) -> Chart | None:
        if self._store.build_of("catalog"):
            return self._catalogue()
        if not self._store.build_of("bookmarks"):
            return None
        view = self._views.of(asker.id)
        if (key := (view.name, view.revision)) not in self._of_views:
            self._of_views = {**dict(list(self._of_views.items())[-_VIEWS_KEPT:]), key: self._chart_of(view)}
        return self._of_views[key]

    def _chart_of(self, view: View) -> Chart | None:
        """Trained from nothing, since the owner's layout and term weights would tell of the other bookmarks."""
        readable = [link for folder in view.folders.values() for link in folder.links if can_travel(link.document)]
        links = Links(((link.id, Shared.of(link.document)) for link in readable), view.revision)
        if not readable:
            return None
        layout = Layout.trained(Index.of(links.texts(links.numbers.tolist())), links.numbers)
        return Chart("bookmarks", layout, links, self._settings.map_crowded)

    def _note_sent(self, asker: Peer, chart: Chart, entries: Iterable[Entry]) -> None:
        """The owner can see what was sent. A map counts as all its links, since it carries their words."""
        if chart.source == "bookmarks":
            sent, store = {entry.url for entry in entries}, ExchangeStore(self._node.database)
            for folder in self._views.of(asker.id).folders.values():
                if urls := [document.url for document in folder.documents if document.url in sent]:
                    store.note_sent(asker.id, "links", folder.path, self._node.world.clock(), urls)
