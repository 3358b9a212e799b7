"""From raw sums to the links that activation follows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from p2pagent.associations.arrays import (
    Flags,
    Floats,
    Ints,
    changes,
    largest_first,
    runs,
    stable_order,
    strongest_in_rows,
    totals_by,
)
from p2pagent.associations.sums import Sums
from p2pagent.settings.library import Ranking, Rule

POPULAR_COUNT = 200  # enough to fill the longest list after a trail's own documents are taken out
_TREND_PRIOR = 0.5  # recent visits that every document is credited with


@dataclass(frozen=True)
class Links:
    """A sparse matrix by rows, each row strongest first, and beside it the most popular documents."""

    lengths: Ints
    targets: Ints
    weights: Floats
    popular: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    popularity: Floats = field(default_factory=lambda: np.zeros(0))  # as a share of the first one's

    @classmethod
    def of(cls, source: Ints, target: Ints, weight: Floats, count: int, per_row: int) -> Self:
        """From entries sorted by source. Each of the `count` rows keeps its strongest `per_row`."""
        kept = strongest_in_rows(source, weight, per_row)
        return cls(np.bincount(source[kept], minlength=count), target[kept].astype(np.intp), weight[kept].astype("f4"))

    @property
    def count(self) -> int:
        return len(self.lengths)

    @cached_property
    def _ends(self) -> Ints:
        return self.lengths.cumsum()

    def sources(self) -> Ints:
        return np.arange(self.count).repeat(self.lengths)

    def follow(self, rows: Ints, activation: Floats) -> tuple[Ints, Floats]:
        """The targets of these rows, end to end, and the activation that reaches each."""
        if len(rows) == 1:
            end = self._ends[rows[0]]
            span = slice(end - self.lengths[rows[0]], end)
            return self.targets[span], self.weights[span] * activation
        lengths = self.lengths.take(rows)
        entries = (self._ends.take(rows) - lengths.cumsum()).repeat(lengths)
        entries += np.arange(len(entries))
        amounts = activation.repeat(lengths)
        amounts *= self.weights.take(entries)
        return self.targets.take(entries), amounts


@dataclass(frozen=True)
class Evidence:
    """Each pair's faded sum in both directions. The ranking settings do not come into it."""

    source: Ints
    target: Ints
    forward: Floats
    backward: Floats
    readers: Ints  # in either direction
    forward_readers: Ints
    popularity: Floats  # by document, as are the rest
    document_readers: Ints
    owner: Ints  # 0 for local documents


def evidence_in(sums: Sums, owner: Ints, clock: float, rule: Rule) -> Evidence:
    faded = replace(sums, weight=sums.weight_at(clock, rule))
    own, pairs = faded.where(sums.source == sums.target), faded.where(sums.source != sums.target)
    popularity, document_readers = np.zeros(len(owner)), np.zeros(len(owner), np.uint8)
    popularity[own.source], document_readers[own.source] = own.weight, own.readers()

    source, target = np.concatenate([pairs.source, pairs.target]), np.concatenate([pairs.target, pairs.source])
    order = stable_order(source, target)
    source, target = source[order], target[order]
    starts, lengths = runs(changes(source, target))
    # A pair's run holds its forward entry, then its backward one; a missing one points at the padding.
    head, tail, count = order[starts], order[starts + lengths - 1], len(pairs)
    ahead, back = np.minimum(head, count), np.where(tail >= count, tail - count, count)
    weight, marks = np.append(pairs.weight, 0), np.append(pairs.marks, np.uint32(0))
    forward_marks = marks[ahead]
    return Evidence(
        source[starts],
        target[starts],
        weight[ahead],
        weight[back],
        replace(sums, marks=forward_marks | marks[back]).readers(),
        replace(sums, marks=forward_marks).readers(),
        popularity,
        document_readers,
        owner,
    )


def links_from(evidence: Evidence, listed: Flags, ranking: Ranking) -> Links:
    """`listed` says which documents may be shown."""
    source, target, count = evidence.source, evidence.target, len(listed)
    forward, backward, popularity = _capped(evidence, ranking.peer_cap)
    summed = forward + ranking.backward_share * backward
    strength = np.abs(summed) ** ranking.damping
    row_scale = _inverse_power(totals_by(source, strength, count), ranking.row_power)
    column_scale = _inverse_power(totals_by(target, strength, count), ranking.column_power)
    if ranking.trend_power:
        column_scale *= (popularity + _TREND_PRIOR) ** ranking.trend_power

    readers = evidence.readers if ranking.backward_share else evidence.forward_readers
    shown = np.flatnonzero((readers >= ranking.min_readers) & listed[target] & (strength > 0))
    source, target = source[shown], target[shown]
    weight = np.copysign(strength[shown], summed[shown]) * row_scale[source] * column_scale[target]

    candidates = listed & (evidence.document_readers >= ranking.min_readers)
    popular = largest_first(popularity * candidates, POPULAR_COUNT)
    links = Links.of(source, target, weight, count, ranking.neighbours)
    return replace(links, popular=popular, popularity=popularity[popular] / popularity[popular].max(initial=0))


def _inverse_power(totals: Floats, power: float) -> Floats:
    return np.where(totals > 0, totals, 1) ** -power


def _capped(evidence: Evidence, cap: float) -> tuple[Floats, Floats, Floats]:
    """Peers can publish any numbers, so hold theirs to a multiple of what this agent has seen for itself."""
    owner, source, target = evidence.owner, evidence.source, evidence.target
    if not cap or not owner.any():
        return evidence.forward, evidence.backward, evidence.popularity
    local = owner == 0
    own_totals = np.bincount(source, np.abs(evidence.forward), len(owner))
    ceiling = cap * (own_totals[local].max(initial=0) + 1)
    shrink = np.where(local, 1, ceiling / np.maximum(own_totals, ceiling))
    forward, backward = evidence.forward * shrink[source], evidence.backward * shrink[target]

    foreign = np.flatnonzero(owner[source] != owner[target])
    foreign = foreign[~local[target[foreign]]]
    _, group = np.unique(source[foreign].astype(np.int64) << 32 | owner[target[foreign]], return_inverse=True)
    allowed = cap * ((own_totals * shrink)[source[foreign]] + 1)
    backward[foreign] *= allowed / np.maximum(np.bincount(group, np.abs(backward[foreign]))[group], allowed)
    return forward, backward, np.minimum(evidence.popularity, evidence.popularity[local].max(initial=1))
