"""Memory vectors: learned from trails taken as sets, and asked to complete a partial set."""

from collections.abc import Callable, Sequence

import numpy as np

from p2pagent.associations.arrays import Ints, largest_first, runs
from p2pagent.associations.rule import steps_of
from p2pagent.associations.spreading import LONGEST_TRAIL, READERS, Ranked, Spreader
from p2pagent.associations.trails import Trails
from p2pagent.holographic.vectors import Vectors, as_vectors, company, environment, probe
from p2pagent.settings.library import Rule
from p2pagent.settings.tuning import Tuning

Names = Callable[[Sequence[int]], Sequence[str]]  # of documents, by number


def memories(trails: Trails, documents: Ints, names: Names, rule: Rule, tuning: Tuning) -> Vectors:
    """What these trails add to the memory vector of each of the sorted `documents`, which must cover them."""
    spectra = environment(names(documents.tolist()), tuning.vector_size)
    added = np.zeros_like(spectra)
    if len(trails):
        steps = steps_of(trails, rule)
        position = np.where(steps.activation > 0, np.searchsorted(documents, steps.visits["document"]), -1).tolist()
        for start, length in zip(*runs(steps.begins_trail), strict=True):
            if len(members := sorted(set(position[start : start + length]) - {-1})) > 1:
                added[members] += company(spectra[members], tuning.subset_size)
    return as_vectors(added)


class Resonator(Spreader):
    """Answers as a Spreader does, but ranks by how a document's memory resonates with the trail's probe."""

    def remember(self, vectors: Vectors, names: Names, tuning: Tuning) -> "Resonator":
        """`vectors` has a row for each document number, of zeros for those that must not be shown."""
        # The full length would favour documents seen once, and none would favour the popular.
        lengths = np.sqrt(np.linalg.norm(vectors, axis=1, keepdims=True))
        self._vectors = vectors / np.maximum(lengths, 1e-3)
        self._names, self._tuning = names, tuning
        return self

    def _rank(self, trail: Sequence[int], count: int, steps: int, with_popular: bool) -> Ranked:
        seen = np.unique(self._same_as.take(trail)[-LONGEST_TRAIL:])
        spectra = environment(self._names(seen.tolist()), self._tuning.vector_size)
        scores = self._vectors @ as_vectors(probe(spectra, self._tuning.subset_size))
        scores[self._same_as.take(trail)] = 0
        if self._ranking.min_readers > 1:  # a vector cannot say who made it, so the links vouch for that
            scores *= np.isin(np.arange(len(scores)), self.links.targets_of(seen))
        best = largest_first(scores, count)
        ranked = Ranked(best.tolist(), scores[best].tolist(), [READERS] * len(best))
        if not with_popular or len(best) == count:
            return ranked
        filling = super()._rank([*trail, *ranked.documents], count - len(best), 0, True)
        below = min(ranked.scores, default=1.0) / max(2 * max(filling.scores, default=0), 1)
        scaled = [below * score for score in filling.scores]
        return Ranked(ranked.documents + filling.documents, ranked.scores + scaled, ranked.reasons + filling.reasons)
