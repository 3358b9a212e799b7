"""Spreading activation: from a trail to the documents that come next."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from p2pagent.associations.arrays import Flags, Floats, Ints, changes, largest, rank_in_run, totals_by
from p2pagent.associations.authority import Flow
from p2pagent.associations.links import Links
from p2pagent.settings.library import Ranking

LONGEST_TRAIL = 200  # older documents of a trail are only kept out of its list
ONWARD_LINKS = 24  # after the first step, only each row's strongest are followed
READERS, TEXT, POPULAR = "readers", "text", "popular"


class Ranked(NamedTuple):
    """Best first."""

    documents: list[int]
    scores: list[float]
    reasons: list[str]


class Spreader:
    """A query touches only the rows it follows, so its cost does not grow with the collection.

    Its time goes on the fixed cost of numpy's calls, not on arithmetic, which is why they are so few.
    """

    def __init__(self, links: Links, ranking: Ranking, text: Links | None = None, same_as: Ints | None = None) -> None:
        self.links = links
        self._text = text if text is not None and ranking.text_weight and len(text.targets) else None
        self._same_as = np.arange(links.count) if same_as is None else same_as.astype(np.intp)
        self._ranking = ranking
        decayed = np.exp(-ranking.trail_decay * np.arange(LONGEST_TRAIL))[::-1]
        self._recency = (1 - ranking.trail_floor) * decayed + ranking.trail_floor
        self._onward_targets, self._onward_shares = _onward(links, ranking.spread_gain)
        self._slots = np.zeros(links.count, np.intp)
        self._lock = threading.Lock()  # for the slots

    def has_links(self) -> Flags:
        linked: Flags = self.links.lengths > 0
        return linked if self._text is None else linked | (self._text.lengths > 0)

    def popular(self, count: int) -> list[int]:
        return list(self.links.popular[:count].tolist())

    def authority(self) -> Floats:
        links = self.links
        return Flow(links.sources(), links.targets, links.weights.astype(float), links.count).settled()

    def related(self, document: int, count: int) -> Ranked:
        return self._rank([document], count, steps=1, popular_weight=0)

    def recommend(self, trail: Sequence[int], count: int, steps: int | None = None) -> Ranked:
        """The trail is oldest first. Its own documents pass activation on, but are not recommended."""
        ranked = self._rank(trail, count, steps or self._ranking.spread_steps, self._ranking.popular_weight)
        if len(ranked.documents) < count:
            self._pad(ranked, count, self._same_as.take(trail))
        return ranked

    def _rank(self, trail: Sequence[int], count: int, steps: int, popular_weight: float) -> Ranked:
        links, seen = self.links, self._same_as.take(trail)
        rows, activation = seen[-LONGEST_TRAIL:], self._recency[-len(seen) :]
        # A document is credited to the last of these parts that reaches it.
        parts = [(links.popular, links.popularity * popular_weight)] if popular_weight else []
        first_text = len(links.popular) if popular_weight else 0
        if self._text is not None:
            parts.append(self._text.follow(rows, activation * self._ranking.text_weight))
        first_readers = first_text if self._text is None else first_text + len(parts[-1][0])
        parts.append(links.follow(rows, activation))
        width = self._ranking.spread_width
        for _ in range(steps - 1):
            reached, amounts = parts[-1]
            if len(reached) > width:
                front = amounts.argpartition(-width)[-width:]
                reached, amounts = reached.take(front), amounts.take(front)
            passed = self._onward_shares.take(reached, 0) * np.maximum(amounts, 0)[:, None]
            parts.append((self._onward_targets.take(reached, 0).ravel(), passed.ravel()))
        reaches, activations = zip(*parts, strict=True)
        targets = np.concatenate((*reaches, seen))  # widened to intp by `seen`, which indexing is fastest with
        with self._lock:
            scores = self._totals(targets, np.concatenate(activations))
        best = largest(scores, count)
        best = best.take(scores.take(best).argsort()[::-1])
        if first_readers:
            reasons = [
                READERS if at >= first_readers else TEXT if at >= first_text else POPULAR for at in best.tolist()
            ]
        else:
            reasons = [READERS] * len(best)
        return Ranked(targets.take(best).tolist(), scores.take(best).tolist(), reasons)

    def _totals(self, targets: Ints, amounts: Floats) -> Floats:
        """Each document's total, at its last position in `targets`. If that lies beyond `amounts`, it is lost."""
        self._slots[targets] = np.arange(len(targets))
        return totals_by(self._slots.take(targets[: len(amounts)]), amounts, 0)[: len(amounts)]

    def _pad(self, ranked: Ranked, count: int, seen: Ints) -> None:
        taken = {*seen.tolist(), *ranked.documents}
        targets, weights = self.links.follow(seen[-LONGEST_TRAIL:], self._recency[-len(seen) :])
        taken.update(targets[weights < 0].tolist())
        below, enough = min(ranked.scores, default=1.0) / 2, count + len(taken)
        for document, share in zip(self.popular(enough), self.links.popularity[:enough].tolist(), strict=True):
            if document not in taken and len(ranked.documents) < count:
                ranked.documents.append(document)
                ranked.scores.append(below * share)
                ranked.reasons.append(POPULAR)


def _onward(links: Links, gain: float) -> tuple[Ints, Floats]:
    """The head of each row, padded to one width, with the share of its activation that a document passes along it."""
    source = links.sources()
    rank = rank_in_run(changes(source))
    head = np.flatnonzero(rank < ONWARD_LINKS)
    totals = totals_by(source, np.abs(links.weights), links.count)
    shape = (links.count, int(rank[head].max(initial=0)) + 1)
    targets, shares = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    targets[source[head], rank[head]] = links.targets[head]
    shares[source[head], rank[head]] = gain * links.weights[head] / np.maximum(totals[source[head]], 1e-30)
    return targets, shares
