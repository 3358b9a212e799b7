"""The map agent, put together."""

from collections.abc import Callable

from p2pagent.errors import UserError
from p2pagent.library.snapshot import Snapshot
from p2pagent.mapping.answering import Answering
from p2pagent.mapping.atlas import Atlas, Holder
from p2pagent.mapping.chart import Chart
from p2pagent.mapping.gathering import Gathering
from p2pagent.mapping.holdings import Catalogue, Links
from p2pagent.mapping.keeper import Keeper
from p2pagent.mapping.messages import Source
from p2pagent.mapping.reading import Reading
from p2pagent.peers.node import Node
from p2pagent.personal.collection import Collection
from p2pagent.settings import Settings
from p2pagent.storage.documents import DocumentStore
from p2pagent.storage.maps import MapStore
from p2pagent.storage.personal.collection import CollectionStore


class MapAgent:
    """Its plain methods touch the store and may take long, so a server calls them on one thread of their own."""

    def __init__(
        self, node: Node, settings: Settings, snapshot: Callable[[], Snapshot], in_background: bool = False
    ) -> None:
        """`in_background`: something keeps calling `reading`, so members are answered without catching up first."""
        self.node, self.settings, self._snapshot = node, settings, snapshot
        self.store = MapStore(node.database)
        self._collection = Collection(CollectionStore(node.database))
        self._links: Links | None = None
        self._atlases: dict[bool, Atlas] = {}
        catalogue = Keeper("catalog", self.store, self._catalogue_now, settings.maps.map_crowded)
        bookmarks = Keeper("bookmarks", self.store, self._links_now, settings.maps.map_crowded)
        self.keepers: dict[Source, Keeper] = {"catalog": catalogue, "bookmarks": bookmarks}
        self.gathering = Gathering(node, settings.maps)
        answer_from = (lambda: catalogue.latest or catalogue.current()) if in_background else catalogue.current
        self.answering = Answering(node, settings.maps, answer_from, self.gathering.named)

    def usual_source(self) -> Source:
        """The catalogue, unless there are only bookmarks."""
        if DocumentStore(self.node.database).count_listed().get("") or not self._collection.store.revision():
            return "catalog"
        return "bookmarks"

    def chart(self, source: Source) -> Chart:
        if (chart := self.keepers[source].current()) is None:
            raise UserError(f"There is no map of the {source} yet; make one with `map build`.")
        return chart

    def reading(self, public: bool) -> Reading:
        """What the owner may see or, without any person's map, what the public may."""
        keepers = [self.keepers["catalog"]] if public else self.keepers.values()
        charts: dict[str, Chart] = {keeper.source: chart for keeper in keepers if (chart := keeper.current())}
        held = self.gathering.held()
        if public:
            held = [each for each in held if each.peer.card.kind == "library" and each.published.source == "catalog"]
            held = held if charts or self._is_library() else []
        names = {"catalog": self._name(), "bookmarks": "Your bookmarks"}
        atlas = None
        if held or len(charts) > 1:
            holders = [Holder(key, names[key], chart.published) for key, chart in charts.items()]
            holders += [Holder(peer.id, peer.card.name, published, peer) for peer, published in held]
            holders.sort(key=lambda holder: (holder.name.casefold(), holder.key))
            if public not in self._atlases or self._atlases[public].holders != holders:
                fact = "public_atlas" if all(each.published.source == "catalog" for each in holders) else "own_atlas"
                self._atlases[public] = Atlas(holders, self.node.database, fact)
            atlas = self._atlases[public]
        return Reading(self.node, self.settings.maps, charts, names, atlas, self.store.hidden_at_peers())

    def _name(self) -> str:
        cards = (roster.members[self.node.id].card for roster in self.node.directory.rosters.values())
        return self.settings.serving.name or next((card.name for card in cards), "This library")

    def _is_library(self) -> bool:
        return any(
            roster.members[self.node.id].card.kind == "library" for roster in self.node.directory.rosters.values()
        )

    def _catalogue_now(self) -> Catalogue:
        """Only the chart keeps it, so that a snapshot does not outlive a map that was removed."""
        revision, snapshot = self.node.database.fact("text_revision", 0), self._snapshot()
        last = chart.holdings if (chart := self.keepers["catalog"].latest) else None
        if isinstance(last, Catalogue) and last.snapshot is snapshot and last.revision == revision:
            return last
        return Catalogue(snapshot, self.store, revision)

    def _links_now(self) -> Links:
        collection = self._collection.current()
        if self._links is None or self._links.revision != collection.revision:
            links = ((link.id, link.document) for folder in collection.paths for link in collection.links_in(folder))
            self._links = Links(links, collection.revision)
        return self._links
