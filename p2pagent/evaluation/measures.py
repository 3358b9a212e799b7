"""Hit rate, reciprocal rank and coverage, with 95% intervals."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from p2pagent.associations.arrays import Floats, Ints, totals_by
from p2pagent.evaluation.folds import Question

LIST_LENGTH = 20
_Z = 1.96

Lister = Callable[[list[int], int], list[int]]  # a trail and a length, to a list


class Estimate(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float


class Outcome(NamedTuple):
    """One element per question."""

    ranks: Floats  # of the right answer; infinite if it was not listed
    origins: Ints
    listed: frozenset[int]

    @staticmethod
    def of(rounds: Sequence[tuple[Lister, Sequence[Question]]]) -> "Outcome":
        ranks, listed = [], set()
        for lister, questions in rounds:
            for trail, answer, _ in questions:
                found = lister(trail, LIST_LENGTH)
                listed.update(found)
                ranks.append(found.index(answer) + 1 if answer in found else math.inf)
        origins = np.array([question.origin for _, questions in rounds for question in questions], np.int64)
        return Outcome(np.array(ranks, float), origins, frozenset(listed))

    @property
    def gains(self) -> Floats:
        """Discounted gain: one smooth figure that rises with the hit rates and with the reciprocal rank."""
        gains: Floats = 1 / np.log2(self.ranks + 1)
        return gains

    def figures(self, documents: int) -> dict[str, Estimate]:
        values = {"hit@5": self.ranks <= 5, "hit@20": self.ranks <= 20, "mrr@20": 1 / self.ranks}
        figures = {name: _estimate(*mean_and_error(each.astype(float), self.origins)) for name, each in values.items()}
        share = len(self.listed) / max(documents, 1)
        return figures | {"coverage": _estimate(share, math.sqrt(share * (1 - share) / max(documents, 1)))}


def mean_and_error(values: Floats, origins: Ints) -> tuple[float, float]:
    """Questions cut from one trail are not independent, so the standard error is over trails."""
    mean = float(values.mean())
    trails, trail = np.unique(origins, return_inverse=True)
    spread = float((totals_by(trail, values - mean, len(trails)) ** 2).sum())
    return mean, math.sqrt(spread * len(trails) / max(len(trails) - 1, 1)) / len(values)


def _estimate(mean: float, error: float) -> Estimate:
    return Estimate(round(mean, 4), round(max(mean - _Z * error, 0), 4), round(min(mean + _Z * error, 1), 4))
