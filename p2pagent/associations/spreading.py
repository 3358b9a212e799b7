"""Spreading activation: from a trail to the documents that come next."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from p2pagent.associations.arrays import Flags, Floats, Ints, spans, totals_by
from p2pagent.associations.links import Links
from p2pagent.settings.library import Ranking

LONGEST_TRAIL = 200  # older documents of a trail are only kept out of its list


class Ranked(NamedTuple):
    """Best first."""

    documents: list[int]
    scores: list[float]
    reasons: list[str]


class Spreader:
    """A query touches only the rows it follows, so its cost does not grow with the collection."""

    def __init__(self, links: Links, ranking: Ranking) -> None:
        self._starts, self._lengths = links.starts[:-1], np.diff(links.starts)
        self._targets, self._weights = links.targets, links.weights
        self._ranking = ranking
        self._popular_row = len(self._lengths) - 1
        self._recency = np.exp(-ranking.trail_decay * np.arange(LONGEST_TRAIL))[::-1].copy()
        rows = np.arange(len(self._lengths)).repeat(self._lengths)
        totals = np.bincount(rows, np.abs(links.weights), len(self._lengths))
        self._onward = ranking.spread_gain / np.where(totals > 0, totals, 1)  # a step passes on what it got, no more
        self._slots = np.zeros(len(self._lengths), np.intp)
        self._lock = threading.Lock()  # for the slots

    def has_links(self) -> Flags:
        return self._lengths[: self._popular_row] > 0

    def related(self, document: int, count: int) -> Ranked:
        targets, weights = self._row(document)
        best = np.flatnonzero(weights > 0)[:count]
        return Ranked(targets[best].tolist(), weights[best].tolist(), ["readers"] * len(best))

    def recommend(self, trail: Sequence[int], count: int) -> Ranked:
        """The trail is oldest first. Its own documents pass activation on, but are not recommended."""
        seen = np.array(trail, np.intp)
        targets, amounts = self._follow(seen[-LONGEST_TRAIL:], self._recency[-len(trail) :])
        reached, passed = targets, amounts
        with self._lock:
            for _ in range(self._ranking.spread_steps - 1):
                totals = self._totals(reached, passed)
                front = _largest(totals, self._ranking.spread_width)
                rows = reached[front]
                reached, passed = self._follow(rows, totals[front] * self._onward[rows])
                targets, amounts = np.concatenate((targets, reached)), np.concatenate((amounts, passed))
            scores = self._totals(np.concatenate((targets, seen)), amounts, len(seen))
        best = _largest(scores, count)
        best = best[(-scores[best]).argsort(kind="stable")]
        ranked = Ranked(targets[best].tolist(), scores[best].tolist(), ["readers"] * len(best))
        if len(best) < count:
            self._pad(ranked, count, {*trail, *targets.tolist()})
        return ranked

    def _row(self, row: int) -> tuple[Ints, Floats]:
        span = slice(self._starts[row], self._starts[row] + self._lengths[row])
        return self._targets[span], self._weights[span]

    def _follow(self, rows: Ints, activation: Floats) -> tuple[Ints, Floats]:
        lengths = self._lengths[rows]
        entries = spans(self._starts[rows], lengths)
        amounts = activation.repeat(lengths)
        amounts *= self._weights[entries]
        return self._targets[entries].astype(np.intp), amounts

    def _totals(self, targets: Ints, amounts: Floats, ignored: int = 0) -> Floats:
        """Each document's total, at its last position in `targets`. Those among the last `ignored` get none."""
        self._slots[targets] = np.arange(len(targets))
        counted = len(targets) - ignored
        return totals_by(self._slots[targets[:counted]], amounts, counted)[:counted]

    def _pad(self, ranked: Ranked, count: int, taken: set[int]) -> None:
        below = min(ranked.scores, default=1.0) / 2
        targets, weights = (column[: count + len(taken)].tolist() for column in self._row(self._popular_row))
        for document, weight in zip(targets, weights, strict=True):
            if document not in taken:
                ranked.documents.append(document)
                ranked.scores.append(below * weight)
                ranked.reasons.append("popular")
                if len(ranked.documents) == count:
                    return


def _largest(values: Floats, count: int) -> Ints:
    """The positions of up to `count` of the largest positive values, in no order."""
    positive = (values > 0).nonzero()[0]
    if len(positive) <= count:
        return positive
    return positive[values[positive].argpartition(-count)[-count:]]
