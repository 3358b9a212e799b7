"""Authority: the leading eigenvector of the association matrix, in the damped form that always converges.

It is solved as x = 1 + d·Pᵀx, where P has each row's positive weights as shares. That is PageRank but for a constant
factor, and needs no sum over all documents, so each peer can solve its own part from what flows in.
"""

import numpy as np

from p2pagent.associations.arrays import Floats, Ints, totals_by

DAMPING = 0.85
_TOLERANCE = 1e-7


class Flow:
    def __init__(self, source: Ints, target: Ints, weight: Floats, count: int) -> None:
        positive = weight > 0
        self._source, self._target, weight = source[positive], target[positive], weight[positive]
        self._share = DAMPING * weight / totals_by(self._source, weight, count)[self._source]
        self._count = count

    def passed_on(self, authority: Floats) -> Floats:
        """What each document gets from the others in one step."""
        return totals_by(self._target, authority[self._source] * self._share, self._count)

    def settled(self, given: Floats | float = 1.0) -> Floats:
        """The authority of each document, if each is given this much to begin with."""
        authority: Floats = np.zeros(self._count) + given
        while True:
            authority, previous = given + self.passed_on(authority), authority
            if np.abs(authority - previous).sum() <= _TOLERANCE * authority.sum():
                return authority
