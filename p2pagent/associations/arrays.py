"""Grouping and sorting, which is most of what learning spends its time on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def changes(*columns: NDArray[Any]) -> Flags:
    """True where a run of equal values begins, in any of the columns."""
    flags = np.zeros(len(columns[0]), bool)
    flags[:1] = True
    for column in columns:
        flags[1:] |= column[1:] != column[:-1]
    return flags


def runs(begins: Flags) -> tuple[Ints, Ints]:
    """The start and the length of each run."""
    edges = np.concatenate((begins.nonzero()[0], (len(begins),)))
    return edges[:-1], edges[1:] - edges[:-1]


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, end to end."""
    ends = lengths.cumsum()
    positions: Ints = (starts - ends + lengths).repeat(lengths)
    positions += np.arange(len(positions))
    return positions


def rank_in_run(begins: Flags) -> Ints:
    starts, lengths = runs(begins)
    return np.arange(len(begins)) - starts.repeat(lengths)


def totals_by(group: Ints, amounts: Floats, count: int) -> Floats:
    return np.bincount(group, amounts, count)  # type: ignore[return-value]  # with weights, it sums floats


def stable_order(major: Ints, minor: Ints) -> Ints:
    """The order that sorts by two non-negative keys of up to 32 bits, and keeps ties as they are."""
    if not len(major):
        return np.zeros(0, np.intp)
    minor_bits, position_bits = int(minor.max()).bit_length(), len(major).bit_length()
    keys = major.astype(np.int64)
    keys <<= minor_bits
    keys |= minor
    if int(major.max()).bit_length() + minor_bits + position_bits > 63:
        return np.argsort(keys, kind="stable")
    # Sorting values is several times faster than sorting indices, so the index rides in the low bits.
    keys <<= position_bits
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= (1 << position_bits) - 1
    return keys


def strongest_first(row: Ints, strength: Floats) -> Ints:
    """The order that sorts by row, and within a row by falling strength, to about four digits."""
    bits = np.abs(strength).astype(np.float32).view(np.int32)  # positive floats sort as their bits do
    return stable_order(row, (0x7FFFFFFF - bits) >> 10)


def strongest_in_rows(row: Ints, strength: Floats, limit: int) -> Ints:
    """For entries sorted by row: the positions of each row's strongest, strongest first."""
    return strongest_first(row, strength)[rank_in_run(changes(row)) < limit]


def mixed(*columns: NDArray[Any]) -> NDArray[np.uint64]:
    """A 64-bit hash of each row. It is stored, so it must never change."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state += column.astype(np.uint64) + 0x9E3779B97F4A7C15
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64's finaliser
            state ^= state >> shift
            state *= factor
        state ^= state >> 31
    return state


def largest(values: Floats, count: int) -> Ints:
    """The positions of up to `count` of the largest positive values, in no order."""
    positive = (values > 0).nonzero()[0]
    if len(positive) <= count:
        return positive
    return positive.take(values.take(positive).argpartition(-count)[-count:])


def largest_first(values: Floats, count: int) -> Ints:
    """The same, in order."""
    best = largest(values, count)
    return best[np.argsort(-values[best], kind="stable")]
