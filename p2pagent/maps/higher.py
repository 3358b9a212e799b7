"""The map of maps: trained on the cells of other maps, over their merged vocabulary."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count

import numpy as np
from scipy.sparse import csr_array, vstack

from p2pagent.maps.arrays import Floats, Ints, moved, on_one_thread, scaled, strongest, summed, with_values
from p2pagent.maps.grid import Grid
from p2pagent.maps.index import Query, rarity
from p2pagent.maps.labels import labels_of
from p2pagent.maps.routing import expected_hits
from p2pagent.maps.sketch import WEIGHTS_A_CELL, Sketch, query_of
from p2pagent.maps.training import MOST_FEATURES, narrowed, train

_TOPICAL_COUNT = 2.8  # the damped count of a term that a document is about: some six occurrences
_ABOUT, _PASSING = 0.85, 0.5  # the share of a term's weight that BM25 gives to such a document, and to one mention


class HigherMap:
    """Its inputs are the occupied cells of the lower maps: input i is cell `lower_cell[i]` of map `holder[i]`."""

    def __init__(
        self, lower: Sequence[Sketch], earlier: Mapping[int, Floats] | None = None, unchanged: bool = False
    ) -> None:
        """`earlier` gives, for some lower maps, each cell's place on the last higher map, or NaN.

        If the lower maps are `unchanged` since then, the places are taken as they are.
        """
        self._unchanged = unchanged
        self.lower = lower
        merged: dict[str, int] = defaultdict(count().__next__)
        self._columns = [np.fromiter(map(merged.__getitem__, each.terms), np.int32, len(each.terms)) for each in lower]
        self._merged, self._terms = dict(merged), list(merged)
        self._frequencies = np.zeros(len(merged), np.int64)
        for each, columns in zip(lower, self._columns, strict=True):
            self._frequencies[columns] += each.frequencies
        self._documents = sum(each.documents for each in lower)
        occupied = [np.flatnonzero(each.counts) for each in lower]
        self.holder = np.repeat(np.arange(len(lower)), [len(cells) for cells in occupied])
        self.lower_cell = np.concatenate(occupied)
        self.mass = np.concatenate([each.counts[cells] for each, cells in zip(lower, occupied, strict=True)])
        self.grid = min(Grid.fitting(self._documents), Grid.square(len(self.mass) ** 0.5))
        self._inputs = vstack([self._on_common_terms(at)[cells] for at, cells in enumerate(occupied)], format="csr")
        self._earlier = np.full((len(self.mass), 2), np.nan)
        for at, places in (earlier or {}).items():
            self._earlier[self.holder == at] = places[occupied[at]]

    def _on_common_terms(self, at: int) -> "csr_array[np.float32]":
        """A term that is common in one library may be rare in the group, so each weight's idf is exchanged."""
        each, columns = self.lower[at], self._columns[at]
        exchange = rarity(self._frequencies[columns], self._documents) / rarity(each.frequencies, each.documents)
        exchange = np.minimum(exchange, 10)
        weights = with_values(each.weights, each.weights.data * exchange[each.weights.indices])
        return moved(weights, columns, len(self._terms))

    @cached_property
    def cell(self) -> Ints:
        """The higher cell of each input."""
        if self._unchanged:
            return self.grid.cells_at(self._earlier)
        uses = np.bincount(self._inputs.indices, minlength=len(self._terms))
        shared = np.sort(np.argsort(-uses, kind="stable")[: min(2 * MOST_FEATURES, np.count_nonzero(uses))])
        return train(narrowed(self._inputs, shared), self.grid, np.sqrt(self.mass), self._earlier)

    @cached_property
    def sketch(self) -> Sketch:
        counts = self.holdings.sum(axis=1)
        sums = strongest(summed(self._inputs, self.cell, self.grid.size, self.mass.astype(float)), WEIGHTS_A_CELL)
        weights, spellings = scaled(sums, 1 / np.maximum(counts, 1)), list(self._terms)
        most = np.zeros(len(spellings), np.int64)  # the library that uses a term most says how it is written
        for each, columns in zip(self.lower, self._columns, strict=True):
            weighted = np.unique(each.weights.indices)
            for column in weighted[each.frequencies[weighted] > most[columns[weighted]]].tolist():
                spellings[columns[column]], most[columns[column]] = each.spellings[column], each.frequencies[column]
        labels = labels_of(weights, counts.astype(float), self._terms, spellings)
        return Sketch(self.grid, self._terms, spellings, self._frequencies, weights, counts, labels)

    @cached_property
    def holdings(self) -> Ints:
        """Higher cells by lower maps: how many documents."""
        held = np.zeros((self.grid.size, len(self.lower)), np.int64)
        np.add.at(held, (self.cell, self.holder), self.mass)
        return held

    def places_of(self, holder: int) -> Floats:
        cells = self.cells_of(holder)
        return np.where(cells[:, None] < 0, np.nan, self.grid.places(cells))

    def cells_of(self, holder: int) -> Ints:
        """The higher cell of each of one lower map's cells, or -1 for an empty one."""
        cells = np.full(self.lower[holder].grid.size, -1)
        cells[self.lower_cell[self.holder == holder]] = self.cell[self.holder == holder]
        return cells

    def query(self, terms: Sequence[str]) -> Query:
        known = [self._frequencies[self._merged[term]] if term in self._merged else 0 for term in terms]
        length = int(self._frequencies.sum()) / self._documents
        return query_of(terms, np.array(known, np.int64), self._documents, length)

    @on_one_thread
    def promise(self, query: Query, wanted: int) -> Floats:
        """Higher cells by lower maps: how many of the best `wanted` documents each is expected to hold."""
        terms = [term for term in query.weights if term in self._merged]
        columns = [self._merged[term] for term in terms]
        held = np.array([[each.frequency_of(term) for term in terms] for each in self.lower], float)
        members = (self.holder == np.arange(len(self.lower))[:, None]) * self.mass
        # A cell's weight for a term, over the weight that it has in a document about it, is the share of those.
        about = np.minimum(self._inputs[:, columns].toarray() / self._topical_weights[columns], 0.95)
        about *= np.minimum(1, held / np.maximum(members @ about, 1e-9))[self.holder]
        # The library's other documents with the term mention it in passing, and may be in any cell.
        left = np.maximum(held - members @ about, 0) / (members @ (1 - about))
        passing = (1 - about) * np.minimum(left, 1)[self.holder]
        chances = about + passing
        saturation = _PASSING + (_ABOUT - _PASSING) * about / np.maximum(chances, 1e-12)
        hits = expected_hits(chances, saturation * [query.weights[term] for term in terms], self.mass, wanted)
        promise = np.zeros((self.grid.size, len(self.lower)))
        np.add.at(promise, (self.cell, self.holder), hits)
        return promise

    @cached_property
    def _topical_weights(self) -> Floats:
        rarities = rarity(self._frequencies, self._documents)
        typical_length = np.sqrt((self._frequencies * rarities**2).sum() / self._documents)
        return np.asarray(_TOPICAL_COUNT * rarities / max(typical_length, 1e-9))
