"""Which cells are likely to hold a query's best documents, judged from weights and counts alone."""

import numpy as np

from p2pagent.maps.arrays import Floats, Ints

_STEPS = 48  # of the score, from nothing to the most that is likely


def expected_hits(chances: Floats, gains: Floats, sizes: Ints, wanted: int) -> Floats:
    """How many of the `wanted` best documents each cell should hold.

    A document of a cell has each term with the chance given, independently, and then gains that much score. This gives
    each cell a distribution of scores, and the bar is set where `wanted` documents of all cells together pass it.
    """
    mean = (chances * gains).sum(axis=1)
    spread = np.sqrt((chances * (1 - chances) * gains**2).sum(axis=1))
    top = max(float(gains.max(initial=0)), float((mean + 4 * spread).max(initial=0)), 1e-9)
    steps = np.clip(np.rint(gains / top * _STEPS), 1, _STEPS).astype(np.intp)
    # The share of each cell's documents that score at least 0, 1, 2, ... steps.
    at_least, levels = np.zeros((len(sizes), _STEPS + 1)), np.arange(_STEPS + 1)
    at_least[:, 0] = 1
    for chance, step in zip(chances.T, steps.T, strict=True):
        raised = np.take_along_axis(at_least, np.maximum(levels - step[:, None], 0), axis=1)
        at_least += chance[:, None] * (raised - at_least)
    passing = np.column_stack([at_least[:, 1:] * sizes[:, None], np.zeros(len(sizes))])
    totals = passing.sum(axis=0)
    if (bar := int(np.argmax(totals <= wanted))) == 0:
        return passing[:, 0]
    between = (wanted - totals[bar]) / (totals[bar - 1] - totals[bar])
    return np.asarray(passing[:, bar] + between * (passing[:, bar - 1] - passing[:, bar]))
