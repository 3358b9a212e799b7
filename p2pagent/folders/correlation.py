"""The correlation of two folders: the share of one that the other side's classifier puts in the other."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

LEAST_FIT = 0.06  # every document is nearest to some folder; below this, that means nothing


class Correlation(NamedTuple):
    folder: int
    degree: float
    fit: float  # the mean similarity of the documents that went there


def correlations(placements: Sequence[Mapping[int, float]], least: float) -> list[Correlation]:
    """From where each document of a folder was put, the folders that got at least a share of them, best first."""
    fits: dict[int, list[float]] = defaultdict(list)
    for placement in placements:
        for folder, fit in placement.items():
            if fit >= LEAST_FIT:
                fits[folder].append(fit)
    found = [Correlation(f, len(each) / len(placements), sum(each) / len(each)) for f, each in fits.items()]
    return sorted((each for each in found if each.degree >= least), key=lambda each: -each.degree * each.fit)
