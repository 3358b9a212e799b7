"""Each pair's faded sums in both directions, side by side. The ranking settings do not come into it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from p2pagent.associations.arrays import Floats, Ints, changes, runs, stable_order, totals_by
from p2pagent.associations.sums import Sums, readers_behind
from p2pagent.settings.library import Rule

_SUMS_AT_ONCE = 1_000_000  # putting the directions together takes several times the memory of the sums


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

    def where(self, column: Ints, low: int, high: int) -> "_Part":
        at = np.flatnonzero((column >= low) & (column < high))
        return _Part(self.source[at], self.target[at], self.weight[at], self.marks[at])


class Evidence:
    """Arrays are indexed by document. `owner` is 0 for local ones."""

    def __init__(self, parts: Iterable[Sums], owner: Ints, clock: float, rule: Rule) -> None:
        """No pair may be in two parts."""
        self.owner = owner
        self.popularity, self.totals = np.zeros((2, len(owner)))
        self.readers = np.zeros(len(owner), np.uint8)
        self._lengths = np.zeros(len(owner), np.intp)
        self._parts: list[_Part] = []
        for sums in parts:
            weight, own = sums.weight_at(clock, rule), sums.source == sums.target
            self.popularity[sums.source[own]] = weight[own]
            self.readers[sums.source[own]] = readers_behind(sums.marks[own])
            pairs = _Part(sums.source[~own], sums.target[~own], weight[~own].astype(np.float32), sums.marks[~own])
            self.totals += totals_by(pairs.source, np.abs(pairs.weight), len(owner))
            self._lengths += np.bincount(np.concatenate([pairs.source, pairs.target]), minlength=len(owner))
            self._parts.append(pairs)

    def __len__(self) -> int:
        return sum(len(part.source) for part in self._parts)

    def pairs(self) -> Iterator[Pairs]:
        """In blocks of documents."""
        cuts = np.flatnonzero(changes(self._lengths.cumsum() // (2 * _SUMS_AT_ONCE))).tolist()
        for low, high in pairwise([*cuts, len(self.owner)]) if self._parts else ():
            ahead = [part.where(part.source, low, high) for part in self._parts]
            behind = [part.where(part.target, low, high) for part in self._parts]
            turned = [_Part(part.target, part.source, part.weight, part.marks) for part in behind]
            yield _side_by_side([*ahead, *turned], sum(len(part.source) for part in ahead))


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
