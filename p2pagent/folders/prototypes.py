"""PROBIS's two levels of memory: prototypes above, and below them their zones of examples.

Grossberg's law with g(t) = 1/t leaves a prototype's centre at the mean of its zone. So centres are
not stored: the zones say where they are.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from p2pagent.documents.text import Features
from p2pagent.folders.sparse import TINY, Floats, Index, Rows, dots, lengths, pooling

ATYPICAL = -1  # the zone of examples that belong to no prototype
NEGATIVE = -2  # the zone of examples of what does not belong in a folder
NOWHERE = -3  # not placed yet, or forgotten

_BATCH = 1024  # examples compared with each other at once
_FEW = 30  # vectors, which are compared with every example faster than the zones are added up
_MARGIN = 1e-4  # a differentiated prototype stops this short of the example it must exclude
_EMPTY = 1e-4  # the squared length below which a zone's sum is only rounding


class Prototypes:
    def __init__(self, vectors: Features, widest: float, conflict: float) -> None:
        """`widest` is a new prototype's radius; only examples nearer than `conflict` shrink one."""
        self._widest, self._conflict = widest, conflict
        self._rows = Rows(vectors)
        self.zones = np.full(vectors.shape[0], NOWHERE, np.int32)  # for each example
        self.folders = np.empty(0, np.int32)  # for each prototype, like the next two
        self.radii: Floats = np.empty(0, np.float32)
        self._squares: Floats = np.empty(0, np.float32)  # squared length of the zone's sum

    @property
    def examples(self) -> Features:
        return self._rows.matrix

    def arrange(self, zones: Sequence[int], folders: Sequence[int], radii: Sequence[float]) -> None:
        """Take up an arrangement that was learned before."""
        self.zones = np.array(zones, np.int32)
        self.folders, self.radii = np.array(folders, np.int32), np.array(radii, np.float32)
        self._squares = lengths(self._sums()) ** 2

    def append(self, vectors: Features) -> None:
        self._rows.append(vectors)
        self.zones = np.append(self.zones, np.full(vectors.shape[0], NOWHERE, np.int32))

    def centres(self, chosen: NDArray[np.intp]) -> Features:
        weights = pooling(self.zones, len(self.folders))[chosen]
        weights.data /= np.repeat(self._lengths()[chosen], np.diff(weights.indptr))
        return weights @ self.examples

    def index(self) -> Index:
        """Of the centres as they are now."""
        return Index(self.centres(np.arange(len(self.folders))))

    def activations(self, vectors: Features) -> Floats:
        """The similarity of each vector to each prototype's centre."""
        return self._zone_dots(vectors) / self._lengths()

    def inside(self, activations: Floats) -> NDArray[np.bool_]:
        """Whether each activation lies within its prototype's region of influence."""
        return (np.minimum(1 - activations, 1) <= self.radii) & (self._squares > _EMPTY)

    def place(self, rows: Sequence[int], folders: Sequence[int], positive: Sequence[bool]) -> None:
        """Learn examples one after the other. Batches only share the cost of comparing."""
        for first in range(0, len(rows), _BATCH):
            part = slice(first, first + _BATCH)
            self._place_batch(rows[part], folders[part], positive[part])

    def remove(self, rows: Sequence[int], to: int = NOWHERE) -> None:
        touched = np.unique(self.zones[rows])
        touched = touched[touched >= 0]
        self.zones[rows] = to
        if len(touched):
            sums = pooling(self.zones, len(self.folders))[touched] @ self.examples
            self._squares[touched] = lengths(sums) ** 2

    def _place_batch(self, rows: Sequence[int], folders: Sequence[int], positive: Sequence[bool]) -> None:
        vectors = self.examples[np.array(rows)]
        among = dots(vectors, vectors)
        with_zones = np.pad(self._zone_dots(vectors), ((0, 0), (0, len(rows))))
        shrunk: set[int] = set()
        for at, (row, folder) in enumerate(zip(rows, folders, strict=True)):
            activations = with_zones[at, : len(self.folders)] / self._lengths()
            inside, own = self.inside(activations), self.folders == folder
            if positive[at]:
                zone = self._home(activations, inside & own, folder)
                reach = activations[zone] if zone < len(own) else -1
                wrong = inside & ~own & (activations > reach)
                self._squares[zone] += 2 * with_zones[at, zone] + among[at, at]
                with_zones[:, zone] += among[at]
            else:
                zone, wrong = NEGATIVE, inside & own
            self.zones[row] = zone
            for other in np.flatnonzero(wrong & (1 - activations < self._conflict)):
                self.radii[other] = 1 - activations[other] - _MARGIN  # differentiation
                shrunk.add(int(other))
        self._release(sorted(shrunk))

    def _home(self, activations: Floats, welcoming: NDArray[np.bool_], folder: int) -> int:
        """The nearest prototype to accommodate an example, or a new one to assimilate it."""
        if welcoming.any():
            return int(np.where(welcoming, activations, -1).argmax())
        self.folders = np.append(self.folders, np.int32(folder))
        self.radii = np.append(self.radii, np.float32(self._widest))
        self._squares = np.append(self._squares, np.float32(0))
        return len(self.folders) - 1

    def _release(self, shrunk: list[int]) -> None:
        """Examples that a smaller region no longer holds become atypical."""
        if shrunk:
            rows = np.flatnonzero(np.isin(self.zones, shrunk))
            near = dots(self.examples[rows], self.centres(np.array(shrunk)))
            own = near[np.arange(len(rows)), np.searchsorted(shrunk, self.zones[rows])]
            self.remove(rows[1 - own > self.radii[self.zones[rows]]].tolist(), to=ATYPICAL)

    def _zone_dots(self, vectors: Features) -> Floats:
        if vectors.shape[0] <= _FEW or len(self.zones) <= _BATCH:
            each = dots(vectors, self.examples)
            return np.asarray(pooling(self.zones, len(self.folders)) @ each.T, np.float32).T
        return dots(vectors, self._sums())

    def _sums(self) -> Features:
        return pooling(self.zones, len(self.folders)) @ self.examples

    def _lengths(self) -> Floats:
        return np.asarray(np.sqrt(self._squares + TINY), np.float32)
