"""One of this agent's own maps as it is now, ready for questions."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from p2pagent.mapping.holdings import Holdings
from p2pagent.mapping.messages import DEEPEST_CELL, PAGE_SIZE, AskCell, AskSearch, Cell, Hit, Hits, Source
from p2pagent.mapping.published import Published, outline_of
from p2pagent.maps.arrays import Floats, Ints
from p2pagent.maps.index import Query
from p2pagent.maps.layout import Layout

# A chart is made anew whenever readers change the order of authority, and its layout only when texts change.
_PUBLISHED: WeakKeyDictionary[Layout, Published] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Chart:
    source: Source
    layout: Layout
    holdings: Holdings
    crowded: int

    @property
    def published(self) -> Published:
        if self.layout not in _PUBLISHED:
            _PUBLISHED[self.layout] = Published.of(self.layout.sketch, self.source)
        return _PUBLISHED[self.layout]

    @cached_property
    def ranking(self) -> Ints:
        """The layout's rows by authority and, among equals, the most typical of its cell first."""
        return np.lexsort((-self.layout.typicality, -self.holdings.authority(self.layout.numbers)))

    def cell(self, question: AskCell) -> Cell:
        wanted = self.holdings.find(question.document) if question.document else None
        layout: Layout | None = self.layout
        numbers, path, finer = self.layout.numbers[self.ranking], list[int](), []
        while layout and (question.document or len(path) < len(question.path)):
            step = layout.cells[layout.numbers == wanted] if question.document else [question.path[len(path)]]
            if not len(step) or step[0] >= layout.grid.size:
                break
            path.append(int(step[0]))
            numbers = numbers[np.isin(numbers, layout.numbers[layout.cells == path[-1]])]
            opens = len(numbers) > self.crowded and len(path) < DEEPEST_CELL
            if layout := layout.finer(path[-1]) if opens else None:
                finer.append(outline_of(layout.sketch))
        if not path:
            return Cell()
        skip = int(np.argmax(numbers == wanted)) // PAGE_SIZE * PAGE_SIZE if question.document else question.skip
        documents = tuple(map(self.holdings.entry, numbers[skip : skip + PAGE_SIZE].tolist()))
        return Cell(tuple(path), len(numbers), skip, documents, tuple(finer))

    def search(self, question: AskSearch) -> Hits:
        scores, layout = self._scores(question), self.layout
        found = np.flatnonzero(scores)
        best = found[np.argsort(-scores[found], kind="stable")[: question.count]].tolist()
        entry = self.holdings.entry
        return Hits(tuple(Hit(entry(int(layout.numbers[at])), int(layout.cells[at]), float(scores[at])) for at in best))

    def glow(self, question: AskSearch) -> Floats:
        """For each cell, how well its documents match. A few good matches outshine many poor ones."""
        return np.bincount(self.layout.cells, self._scores(question) ** 6, self.layout.grid.size).astype(float)

    def _scores(self, question: AskSearch) -> Floats:
        return self.layout.index.scores(Query(question.terms, question.length))
