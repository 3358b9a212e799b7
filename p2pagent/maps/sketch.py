"""A map without its documents: all that a peer publishes, and all that a higher map is built from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import vstack

from p2pagent.maps.arrays import BLOCK, Ints, Rows, scaled, strongest, summed
from p2pagent.maps.grid import Grid
from p2pagent.maps.index import Index, Query, rarity
from p2pagent.maps.labels import labels_of

WEIGHTS_A_CELL = 120  # the rest of a cell's terms add bytes and no purity
MOST_QUERY_TERMS = 64


@dataclass(frozen=True, eq=False)
class Sketch:
    grid: Grid
    terms: Sequence[str]
    spellings: Sequence[str]
    frequencies: Ints  # in how many documents each term occurs
    weights: Rows  # cells by terms: the mean of each cell's documents
    counts: Ints  # documents in each cell
    labels: Sequence[Sequence[str]]

    @classmethod
    def of(cls, index: Index, cells: Ints, grid: Grid) -> Self:
        counts = np.bincount(cells, minlength=grid.size)
        weights = mean_weights(index, cells, grid, WEIGHTS_A_CELL)
        labels = labels_of(weights, counts.astype(float), index.terms, index.spellings)
        return cls(grid, index.terms, index.spellings, index.frequencies, weights, counts, labels)

    @cached_property
    def documents(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def _frequency(self) -> dict[str, int]:
        return dict(zip(self.terms, self.frequencies.tolist(), strict=True))

    def frequency_of(self, term: str) -> int:
        return self._frequency.get(term, 0)


def mean_weights(index: Index, cells: Ints, grid: Grid, most: int) -> Rows:
    """A few cells at a time, since before pruning they hold nearly as many values as the documents do."""
    counts, step = np.bincount(cells, minlength=grid.size), max(1, grid.size * BLOCK // max(1, len(cells)))
    parts = []
    for first in range(0, grid.size, step):
        rows = np.flatnonzero((cells >= first) & (cells < first + step))
        parts.append(strongest(summed(index.vectors(rows), cells[rows] - first, min(step, grid.size - first)), most))
    return scaled(vstack(parts, format="csr"), 1 / np.maximum(counts, 1))


def query_of(terms: Sequence[str], frequencies: Ints, documents: int, length: float) -> Query:
    """A long text is cut to its most telling terms. One that nobody has published may still be there, and is rare."""
    rarities = dict(zip(terms, rarity(np.maximum(frequencies, 1), max(documents, 1)).tolist(), strict=True))
    known = {term for term, frequency in zip(terms, frequencies.tolist(), strict=True) if frequency}
    weights = dict.fromkeys(terms, 0.0)
    for term in terms:
        weights[term] += rarities[term]
    kept = sorted(weights, key=lambda term: (term not in known, -weights[term]))[:MOST_QUERY_TERMS]
    return Query({term: weights[term] for term in kept}, max(length, 1.0))
