"""Each pair's faded sums in both directions, side by side. The ranking settings do not come into it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from p2pagent.associations.arrays import Floats, Ints, changes, runs, stable_order, totals_by
from p2pagent.associations.sheets import Sheets
from p2pagent.associations.sums import Sums, readers_behind
from p2pagent.parallel import in_parallel
from p2pagent.settings.library import Rule

_SUMS_AT_ONCE = 250_000  # putting the directions together takes several times the memory of the sums


class Pairs(NamedTuple):
    """All pairs of some documents with any other, sorted."""

    source: Ints
    target: Ints
    forward: Floats
    backward: Floats
    readers: Ints  # in either direction
    forward_readers: Ints


class _Part(NamedTuple):
    source: Ints
    target: Ints
    weight: Floats
    marks: Ints

    def take(self, at: Ints) -> "_Part":
        return _Part(self.source[at], self.target[at], self.weight[at], self.marks[at])

    def turned(self) -> "_Part":
        return _Part(self.target, self.source, self.weight, self.marks)


class Evidence:
    """Arrays are indexed by document. `owner` is 0 for local ones."""

    def __init__(self, parts: Iterable[Sums], owner: Ints, clock: float, rule: Rule, sheets: Sheets) -> None:
        """Each part is sorted by source, and no source is in two. `pairs` needs the sheets, which must be new."""

        def faded(sums: Sums) -> tuple[_Part, _Part]:
            every = _Part(sums.source, sums.target, sums.weight_at(clock, rule), sums.marks)
            own = sums.source == sums.target
            others = np.flatnonzero(~own)
            by_target = others[stable_order(sums.target[others], np.zeros(1, np.int64))]
            pairs = every.take(by_target)  # only these are narrowed, since popularity soon fades below 32 bits' range
            return every.take(np.flatnonzero(own)), pairs._replace(weight=pairs.weight.astype(np.float32))

        self.owner = owner
        self.popularity, self.totals = np.zeros((2, len(owner)))
        self.readers = np.zeros(len(owner), np.uint8)
        self._lengths = np.zeros(len(owner), np.intp)
        self._turned = sheets
        self._sources: list[tuple[int, int]] = []  # the first and the last of each part
        for own, pairs in in_parallel(faded, parts):
            self.popularity[own.source], self.readers[own.source] = own.weight, readers_behind(own.marks)
            if len(pairs.source):
                self.totals += totals_by(pairs.source, np.abs(pairs.weight), len(owner))
                self._lengths += np.bincount(np.concatenate([pairs.source, pairs.target]), minlength=len(owner))
                self._sources.append((int(pairs.source.min()), int(pairs.source.max())))
                sheets.add(pairs.turned())

    def pairs(self) -> Iterator[Pairs]:
        """In blocks of documents."""
        cuts = np.flatnonzero(changes(self._lengths.cumsum() // (2 * _SUMS_AT_ONCE))).tolist()
        return in_parallel(self._block, pairwise([*cuts, len(self.owner)]) if self._sources else ())

    def _block(self, documents: tuple[int, int]) -> Pairs:
        (low, high), ahead, turned = documents, [], []
        for sheet, (first, last) in enumerate(self._sources):
            if first < high and last >= low:
                part = _Part(*self._turned.between(sheet, 0, len(self.owner))).turned()
                ahead.append(part.take(np.flatnonzero((part.source >= low) & (part.source < high))))
            turned.append(_Part(*self._turned.between(sheet, low, high - 1)))
        return _side_by_side([*ahead, *turned], sum(len(part.source) for part in ahead))


def _side_by_side(parts: list[_Part], forward_count: int) -> Pairs:
    source, target, weight, marks = map(np.concatenate, zip(*parts, strict=True))
    order = stable_order(source, target)
    source, target = source[order], target[order]
    starts, lengths = runs(changes(source, target))
    # A pair's run holds its forward entry, then its backward one, unless one is missing.
    first, last = order[starts], order[starts + lengths - 1]
    has_forward, has_backward = first < forward_count, last >= forward_count
    first_marks = marks[first]
    return Pairs(
        source[starts],
        target[starts],
        weight[first] * has_forward,
        weight[last] * has_backward,
        readers_behind(first_marks | marks[last]),
        readers_behind(first_marks) * has_forward,
    )
