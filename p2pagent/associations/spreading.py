"""Spreading activation: from a trail to the documents that come next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from p2pagent.associations.activation import SPREAD
from p2pagent.associations.arrays import Flags, Floats, Ints
from p2pagent.associations.authority import Flow
from p2pagent.associations.links import Links
from p2pagent.settings.library import Ranking

LONGEST_TRAIL = 200  # older documents of a trail are only kept out of its list
MAX_STEPS = 50
POPULAR, TEXT, READERS = _REASONS = "popular", "text", "readers"  # in the order of their codes
_WORTH_COMPILING = 1000  # links


class Ranked(NamedTuple):
    """Best first."""

    documents: list[int]
    scores: list[float]
    reasons: list[str]


class Spreader:
    """A query touches only the rows it follows, so its cost does not grow with the collection."""

    def __init__(self, links: Links, ranking: Ranking, text: Links | None = None, same_as: Ints | None = None) -> None:
        self.links = links
        self._text = text if text is not None and ranking.text_weight and len(text.targets) else None
        self._same_as = np.arange(links.count, dtype=np.int32) if same_as is None else np.asarray(same_as, np.int32)
        self._ranking = ranking
        decayed = np.exp(-ranking.trail_decay * np.arange(LONGEST_TRAIL))
        alike = self._text or links
        self._network = (
            (1 - ranking.trail_floor) * decayed + ranking.trail_floor,
            *(links.starts, links.targets, links.weights),
            *(alike.starts, alike.targets, alike.weights),
            *(links.popular, links.popularity),
            float(ranking.text_weight if self._text else 0),
            float(ranking.spread_gain),
            ranking.spread_width,
        )

    def prepare(self) -> None:
        """Do now what would otherwise hold up one of the first questions."""
        if len(self.links.targets) + len((self._text or self.links).targets) >= _WORTH_COMPILING:
            SPREAD.compile()

    def has_links(self) -> Flags:
        linked: Flags = self.links.lengths > 0
        return linked if self._text is None else linked | (self._text.lengths > 0)

    def popular(self, count: int) -> list[int]:
        return list(self.links.popular[:count].tolist())

    def authority(self) -> Floats:
        links = self.links
        return Flow(links.sources(), links.targets, links.weights.astype(float), links.count).settled()

    def related(self, document: int, count: int) -> Ranked:
        return self._rank([document], count, 1, False)

    def recommend(self, trail: Sequence[int], count: int, steps: int | None = None) -> Ranked:
        """The trail is oldest first. Its own documents pass activation on, but are not recommended."""
        return self._rank(trail, count, steps or self._ranking.spread_steps, True)

    def _rank(self, trail: Sequence[int], count: int, steps: int, with_popular: bool) -> Ranked:
        popular_weight = self._ranking.popular_weight if with_popular else 0.0
        documents, scores, reasons = SPREAD.run(
            self._same_as.take(trail), *self._network, popular_weight, steps, count, with_popular
        )
        return Ranked(documents.tolist(), scores.tolist(), [_REASONS[code] for code in reasons.tolist()])
