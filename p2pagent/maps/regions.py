"""Neighbouring cells on one topic, gathered into regions with names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from p2pagent.maps.arrays import Floats, Ints, on_one_thread, scaled, summed, unit
from p2pagent.maps.labels import labels_of
from p2pagent.maps.sketch import Sketch

MOST_REGIONS = 18  # as many names as can be read at a glance
_DIMENSIONS = 40


class Regions(NamedTuple):
    of_cell: Ints
    labels: Sequence[Sequence[str]]


@on_one_thread
def regions_of(sketch: Sketch) -> Regions:
    """Ward's clustering, in which only neighbours may join. On a small map each cell is a region."""
    grid = sketch.grid
    if grid.size <= MOST_REGIONS:
        return Regions(np.arange(grid.size), sketch.labels)
    vectors, count = unit(sketch.weights), min(MOST_REGIONS, round(1.7 * grid.size**0.5))
    strengths, axes = np.linalg.eigh((vectors @ vectors.T).toarray())
    # Smoothing gives an empty cell its neighbours' topic.
    points = grid.smoothed(axes[:, -_DIMENSIONS:] * np.abs(strengths[-_DIMENSIONS:]) ** 0.5, 0.5)
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
    cells = np.arange(grid.size).reshape(grid)
    sides = np.append(cells[1:], cells[:, 1:]), np.append(cells[:-1], cells[:, :-1])
    of_cell = _joined(points.astype(float), np.array(sides), count)
    sizes = np.bincount(of_cell, sketch.counts).astype(float)
    # Averaging roots favours words that run through a region over one that is very strong in a corner of it.
    roots = summed(sketch.weights.sqrt(), of_cell, count, sketch.counts.astype(float))
    means = scaled(roots, 1 / np.maximum(sizes, 1)).power(2)
    return Regions(of_cell, labels_of(means, sizes, sketch.terms, sketch.spellings))


def _joined(centres: Floats, sides: Ints, count: int) -> Ints:
    """Each cell's region, numbered from the top left. scikit-learn gives the same, but takes a second to import."""
    region, sizes, costs = np.arange(len(centres)), np.ones(len(centres)), np.zeros(sides.shape[1])
    changed = np.arange(len(costs))
    for _ in range(len(centres) - count):
        a, b = region[sides[:, changed]]
        spread = ((centres[a] - centres[b]) ** 2).sum(axis=1) / (1 / sizes[a] + 1 / sizes[b])
        costs[changed] = np.where(a == b, np.inf, spread)
        kept, gone = np.sort(region[sides[:, costs.argmin()]])
        centres[kept] = np.average(centres[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        sizes[kept] += sizes[gone]
        region[region == gone] = kept
        changed = np.flatnonzero((region[sides] == kept).any(axis=0) & (costs < np.inf))
    return np.unique(region, return_inverse=True)[1]
