"""A map with its documents: which is in which cell."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import vstack

from p2pagent.maps.arrays import Floats, Ints, Rows, blocks, unit
from p2pagent.maps.grid import Grid
from p2pagent.maps.index import Index
from p2pagent.maps.sketch import Sketch, mean_weights
from p2pagent.maps.training import features, narrowed, quietest, train
from p2pagent.progress import Progress

_DOCUMENTS_A_FINER_CELL = 6
_WEIGHTS_FOR_PLACING = 1000


@dataclass(frozen=True, eq=False)
class Layout:
    """Row i of the index is the document `numbers[i]`, in the cell `cells[i]`."""

    grid: Grid
    index: Index
    numbers: Ints
    cells: Ints
    _finer: dict[int, "Layout | None"] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def trained(
        cls,
        index: Index,
        numbers: Ints,
        grid: Grid | None = None,
        earlier: Floats | None = None,
        progress: Progress = lambda *_: None,
    ) -> Self:
        grid, columns = grid or Grid.fitting(len(index)), features(index.frequencies, len(index))
        vectors = vstack([narrowed(index.vectors(block), columns) for block in blocks(len(index))], format="csr")
        return cls(grid, index, numbers, train(vectors, grid, None, earlier, progress))

    def revised(self, kept: Ints, numbers: Ints, texts: Iterable[tuple[str, str]]) -> Self:
        """With only the `kept` rows, which stay where they are, and with new documents in the cells most like them."""
        index, first = self.index.extended(texts) if len(numbers) else self.index, len(self.index)
        cells = np.full(len(numbers), quietest(self.cells, self.grid))
        rarities = np.pad(self.index.rarities, (0, len(index.terms) - len(self.index.terms)))
        for block in blocks(len(numbers)):
            vectors = index.vectors(slice(first + block.start, first + block.stop), rarities)
            likeness = (vectors[:, : len(self.index.terms)] @ self._means_by_term).toarray()
            cells[block] = np.where(likeness.any(axis=1), likeness.argmax(axis=1), cells[block])
        index = index.only(np.append(kept, np.arange(first, len(index))))
        return type(self)(self.grid, index, np.append(self.numbers[kept], numbers), np.append(self.cells[kept], cells))

    @cached_property
    def _means_by_term(self) -> Rows:
        return unit(mean_weights(self.index, self.cells, self.grid, _WEIGHTS_FOR_PLACING)).T.tocsr()

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch.of(self.index, self.cells, self.grid)

    @cached_property
    def typicality(self) -> Floats:
        """How like its cell each document is."""
        weights, index = self.sketch.weights, self.index
        return np.concatenate([(index.vectors(b) * weights[self.cells[b]]).sum(axis=1) for b in blocks(len(index))])

    def finer(self, cell: int) -> "Layout | None":
        """A map of one cell's documents, unless nothing tells them apart."""
        if cell not in self._finer:
            rows = np.flatnonzero(self.cells == cell)
            side = max(2, min(round((len(rows) / _DOCUMENTS_A_FINER_CELL) ** 0.5), Grid.fitting(len(rows)).rows))
            finer = Layout.trained(self.index.only(rows), self.numbers[rows], Grid.square(side))
            self._finer[cell] = finer if np.ptp(finer.cells) else None
        return self._finer[cell]
