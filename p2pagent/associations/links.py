"""From raw sums to the links that activation follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from p2pagent.associations.arrays import (
    Flags,
    Floats,
    Ints,
    changes,
    largest_first,
    runs,
    spans,
    strongest_in_rows,
    totals_by,
)
from p2pagent.associations.evidence import Evidence, Pairs
from p2pagent.settings.library import Ranking

POPULAR_COUNT = 200  # enough to fill the longest list after a trail's own documents are taken out
_FEWEST_TO_FIT = 10  # local rows, from which to judge what peers' rows lack
_UNEARNED_SHARE, _UNEARNED_SUM = 0.02, 1.0  # what a peer may add to a row whose readers never went there
_TREND_PRIOR = 0.5  # recent visits that every document is credited with


@dataclass(frozen=True)
class Links:
    """A sparse matrix by rows, each row strongest first, and beside it the most popular documents."""

    starts: Ints  # of each row, and the end of the last
    targets: Ints
    weights: Floats
    popular: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    popularity: Floats = field(default_factory=lambda: np.zeros(0))  # as a share of the first one's

    @classmethod
    def of(cls, parts: Iterable[tuple[Ints, Ints, Floats]], count: int, per_row: int) -> Self:
        """From sources, targets and weights, sorted by source. Each of the `count` rows keeps its strongest."""
        lengths, targets, weights = np.zeros(count + 1, np.int64), [np.zeros(0, np.int32)], [np.zeros(0, np.float32)]
        for source, target, weight in parts:
            kept = strongest_in_rows(source, weight, per_row)
            starts, sizes = runs(changes(source))
            lengths[source[starts] + 1] = np.minimum(sizes, per_row)
            targets.append(target[kept].astype(np.int32))
            weights.append(weight[kept].astype(np.float32))
        return cls(lengths.cumsum(), np.concatenate(targets), np.concatenate(weights))

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    def sources(self) -> Ints:
        return np.arange(self.count).repeat(self.lengths)

    def targets_of(self, rows: Ints) -> Ints:
        return self.targets[spans(self.starts[rows], self.starts[rows + 1] - self.starts[rows])]


def links_from(evidence: Evidence, pairs: Iterable[Pairs], listed: Flags, ranking: Ranking) -> Links:
    """`pairs` are the evidence's, which a caller may keep. `listed` says which documents may be shown."""
    count, cap = len(listed), _PeerCap(evidence, ranking.peer_cap)
    row_totals: Floats = np.zeros(count)
    column_totals = np.zeros(count)
    shown: list[tuple[Ints, Ints, Floats]] = []
    for block in pairs:
        forward, backward = cap.held(block)
        summed = forward + ranking.backward_share * backward
        strength = (np.abs(summed) ** ranking.damping).astype(np.float64)
        np.add.at(row_totals, block.source, strength)
        np.add.at(column_totals, block.target, strength)
        readers = block.readers if ranking.backward_share else block.forward_readers
        at = np.flatnonzero((readers >= ranking.min_readers) & listed[block.target] & (strength > 0))
        shown.append((block.source[at], block.target[at], np.copysign(strength[at], summed[at], dtype=np.float32)))

    popularity = cap.popularity
    if cap.has_peers:
        shown_totals = sum((totals_by(source, np.abs(signed), count) for source, _, signed in shown), np.zeros(count))
        row_totals = _with_unpublished(row_totals, shown_totals, evidence.owner == 0)
    row_scale = _inverse_power(row_totals, ranking.row_power)
    column_scale = (
        _inverse_power(column_totals, ranking.column_power) * (popularity + _TREND_PRIOR) ** ranking.trend_power
    )
    scaled = ((source, target, signed * row_scale[source] * column_scale[target]) for source, target, signed in shown)
    popular = largest_first(popularity * (listed & (evidence.readers >= ranking.min_readers)), POPULAR_COUNT)
    shares = popularity[popular] / popularity[popular].max(initial=0)
    return replace(Links.of(scaled, count, ranking.neighbours), popular=popular, popularity=shares)


def _with_unpublished(totals: Floats, shown: Floats, local: Flags) -> Floats:
    """A peer's row lacks its pairs with too few readers, and would outweigh ours. Ours tell how much is missing."""
    sample = local & (shown > 0)
    if np.count_nonzero(sample) < _FEWEST_TO_FIT:
        return totals
    terms = np.column_stack([np.ones(np.count_nonzero(sample)), shown[sample]])
    (base, slope), *_ = np.linalg.lstsq(terms, totals[sample])
    return np.where(local, totals, np.maximum(totals, base + slope * shown))


def _inverse_power(totals: Floats, power: float) -> Floats:
    return np.where(totals > 0, totals, 1) ** -power


class _PeerCap:
    """Peers can publish any numbers, so hold theirs to a multiple of what this agent has seen for itself."""

    def __init__(self, evidence: Evidence, cap: float) -> None:
        self._owner, local = evidence.owner, evidence.owner == 0
        self.has_peers = not local[1:].all()
        self._applies = bool(cap) and self.has_peers
        self.popularity = evidence.popularity
        if self._applies:
            ceiling = cap * (evidence.totals[local].max(initial=0) + 1)
            self._shrink = np.where(local, 1, ceiling / np.maximum(evidence.totals, ceiling))
            self._cap, self._unearned = cap, _UNEARNED_SHARE * evidence.totals * self._shrink + _UNEARNED_SUM
            self.popularity = np.minimum(evidence.popularity, evidence.popularity[local].max(initial=1))

    def held(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """The forward and backward sums."""
        if not self._applies:
            return pairs.forward, pairs.backward
        forward, backward = pairs.forward * self._shrink[pairs.source], pairs.backward * self._shrink[pairs.target]
        peer = self._owner[pairs.target]
        foreign = np.flatnonzero((peer != 0) & (peer != self._owner[pairs.source]))
        _, group = np.unique(pairs.source[foreign].astype(np.int64) << 32 | peer[foreign], return_inverse=True)
        earned = totals_by(group, np.abs(forward[foreign]), 0)[group]  # what this row's readers did go on to there
        allowed = self._cap * (earned + self._unearned[pairs.source[foreign]])
        backward[foreign] *= allowed / np.maximum(totals_by(group, np.abs(backward[foreign]), 0)[group], allowed)
        return forward, backward
