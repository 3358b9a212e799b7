"""Maps and search, from Python."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from p2pagent.api.session import Session
from p2pagent.errors import UserError
from p2pagent.library.agent import LibraryAgent
from p2pagent.mapping.agent import MapAgent
from p2pagent.mapping.atlas import Atlas
from p2pagent.mapping.chart import Chart
from p2pagent.mapping.messages import MOST_RESULTS, AskCell, Source
from p2pagent.mapping.reading import PATIENCE_SECONDS, Found, Reading
from p2pagent.maps.grid import Grid
from p2pagent.progress import Progress


class MapCell(Struct, frozen=True):
    row: int
    column: int
    labels: Sequence[str]
    documents: list[str]  # in order of authority


class Map(Struct, frozen=True):
    source: Source
    rows: int
    columns: int
    cells: list[MapCell]
    without_text: list[str]  # documents that have no word, and so share the emptiest cell


class GroupPart(Struct, frozen=True):
    library: str
    row: int
    column: int
    labels: Sequence[str]
    count: int


class GroupCell(Struct, frozen=True):
    row: int
    column: int
    labels: Sequence[str]
    count: int
    parts: list[GroupPart]


class GroupMap(Struct, frozen=True):
    rows: int
    columns: int
    libraries: dict[str, int]  # how many documents each has
    cells: list[GroupCell]
    problems: dict[str, str]


class Maps(Session):
    """`Maps(home, **settings)`. `source` is "catalog" or "bookmarks"; by default, whichever the home has."""

    @cached_property
    def agent(self) -> MapAgent:
        settings = self.home.settings
        return MapAgent(self.membership.node, settings, LibraryAgent(self.membership, settings).snapshot)

    def build(
        self,
        size: str | None = None,
        source: Source | None = None,
        fresh: bool = False,
        progress: Progress = lambda *_: None,
    ) -> Map:
        """Train a map, of a size such as "15x15". It keeps to the last one's layout, unless `fresh`."""
        grid = None if size is None else Grid.parse(size)
        return _map_of(self.agent.keepers[source or self.agent.usual_source()].build(grid, fresh, progress))

    def map(self, source: Source | None = None) -> Map:
        """The built map, with the documents that have come since, and without those that have gone."""
        return _map_of(self.chart(source))

    def chart(self, source: Source | None = None) -> Chart:
        return self.agent.chart(source or self.agent.usual_source())

    def locate(self, document: str, source: Source | None = None) -> tuple[int, int]:
        """The row and column of a document, given by id or URL."""
        chart = self.chart(source)
        if not (path := chart.cell(AskCell(document=document)).path):
            raise UserError(f"No document on the map is known as {document!r}.")
        return divmod(path[0], chart.layout.grid.columns)

    def remove(self, source: Source | None = None) -> bool:
        """Delete a map, and so stop publishing it. False if there was none."""
        return self.agent.store.remove(source or self.agent.usual_source())

    def atlas(self) -> Atlas:
        """The map of maps, after asking every member for its map."""
        if (atlas := self._reading(at_once=True).atlas) is None:
            causes = "".join(f"; {name}: {problem}" for name, problem in self.agent.gathering.problems().items())
            raise UserError(f"No other member has a map for this agent; each makes one with `map build`{causes}.")
        return atlas

    def group_map(self) -> GroupMap:
        atlas, cells = self.atlas(), []
        sketch = atlas.higher.sketch
        for cell, count in enumerate(sketch.counts.tolist()):
            parts = [
                GroupPart(holder.name, *divmod(lower, holder.published.sketch.grid.columns), labels, size)
                for holder, lower, size, labels in atlas.parts(cell)
            ]
            cells.append(GroupCell(*divmod(cell, sketch.grid.columns), sketch.labels[cell], count, parts))
        libraries = {holder.name: holder.published.sketch.documents for holder in atlas.holders}
        return GroupMap(*sketch.grid, libraries, cells, self.agent.gathering.problems())

    def search(self, text: str, n: int = 10) -> Found:
        """Search this agent's maps, and the few members' that have the topic. `.results` are best first."""
        if not 1 <= n <= MOST_RESULTS:
            raise UserError(f"n must be from 1 to {MOST_RESULTS}, not {n}.")
        if not (reading := self._reading(at_once=False)).names:
            raise UserError("There is no map to search, here or at any member; make one with `map build`.")
        return self.converse(reading.search(text, n))

    def _reading(self, at_once: bool) -> Reading:
        self.agent.gathering.check_names()
        self.converse(self.agent.gathering.refresh(at_once, None if at_once else PATIENCE_SECONDS, retry=0))
        return self.agent.reading(public=False)


def _map_of(chart: Chart) -> Map:
    layout, grid = chart.layout, chart.layout.grid
    names = [chart.holdings.entry(number).document for number in layout.numbers.tolist()]
    cells = [MapCell(*divmod(cell, grid.columns), labels, []) for cell, labels in enumerate(layout.sketch.labels)]
    for row, cell in zip(chart.ranking.tolist(), layout.cells[chart.ranking].tolist(), strict=True):
        cells[cell].documents.append(names[row])
    return Map(chart.source, *grid, cells, [names[row] for row in np.flatnonzero(layout.index.lengths == 0)])
