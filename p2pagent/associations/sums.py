"""The association matrix as raw sums: added, faded and pruned, but never normalised."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from p2pagent.associations.arrays import Flags, Floats, Ints, changes, rank_in_run, runs, stable_order, strongest_first
from p2pagent.settings.library import Keeping, Rule
from p2pagent.settings.section import DAY

ROWS_AT_ONCE = 20_000  # worked on together, so that memory does not grow with the collection
_ROUNDING = 3e-7  # what is left of a 32-bit weight once it has been taken back


@dataclass(frozen=True)
class Sums:
    """One entry per pair of documents. A document's pair with itself holds its popularity."""

    source: Ints
    target: Ints
    weight: Floats  # as it stood at `time`
    time: Ints  # of the last reinforcement
    marks: Ints  # see `mark_bits`

    def __len__(self) -> int:
        return len(self.source)

    def __neg__(self) -> "Sums":
        return replace(self, weight=-self.weight)

    def columns(self) -> tuple[Ints, Ints, Floats, Ints, Ints]:
        return self.source, self.target, self.weight, self.time, self.marks

    def take(self, positions: Ints | slice) -> "Sums":
        source, target, weight, time, marks = self.columns()
        return Sums(source[positions], target[positions], weight[positions], time[positions], marks[positions])

    def where(self, keep: Flags) -> "Sums":
        return self if keep.all() else self.take(np.flatnonzero(keep))

    @staticmethod
    def joined(parts: Sequence["Sums"]) -> "Sums":
        parts = [part for part in parts if len(part)] or [NO_SUMS]
        if len(parts) == 1:
            return parts[0]
        return Sums(*map(np.concatenate, zip(*(part.columns() for part in parts), strict=True)))

    def weight_at(self, time: Ints | float, rule: Rule) -> Floats:
        """Forgetting is lazy: it is worked out from the last reinforcement whenever a weight is needed."""
        age = np.maximum(np.subtract(time, self.time, dtype=np.float64), 0)
        age *= np.where(self.source == self.target, _rate(rule.popular_half_life_days), _rate(rule.half_life_days))
        faded: Floats = np.exp(age, out=age) * self.weight
        return faded

    def merged_runs(self, begins: Flags, rule: Rule) -> "Sums":
        """Each run of entries as one. Those that cancel out are dropped."""
        starts, lengths = runs(begins)
        merged = self.take(starts)
        shared = np.flatnonzero(lengths > 1)  # most pairs stand alone and need no arithmetic
        if not len(shared):
            return merged
        parts = self.where((lengths > 1).repeat(lengths))
        sizes = lengths[shared]
        firsts = sizes.cumsum() - sizes
        merged.time[shared] = latest = np.maximum.reduceat(parts.time, firsts)
        merged.marks[shared] = np.bitwise_or.reduceat(parts.marks, firsts)
        faded = parts.weight_at(latest.repeat(sizes), rule)
        merged.weight[shared] = total = np.add.reduceat(faded, firsts)
        keep = np.ones(len(merged), bool)
        keep[shared] = np.abs(total) > _ROUNDING * np.add.reduceat(np.abs(faded), firsts)
        return merged.where(keep)

    def readers(self) -> Ints:
        return readers_behind(self.marks)


NO_SUMS = Sums(np.zeros(0, "u4"), np.zeros(0, "u4"), np.zeros(0), np.zeros(0, "u4"), np.zeros(0, "u4"))
MANY_READERS = 0xFFFFFFFF  # the marks of an entry that has passed another agent's floor


def mark_bits(mark: Ints) -> Ints:
    """Each half of a reader's one-byte mark sets one bit of sixteen, so that marks merge by OR, in any order."""
    wide = mark.astype(np.uint32)
    bits: Ints = (np.uint32(1) << (wide & 15)) | (np.uint32(1 << 16) << (wide >> 4))
    return bits


def readers_behind(marks: Ints) -> Ints:
    """At least this many different readers set these bits."""
    counts: Ints = np.maximum(np.bitwise_count(marks & 0xFFFF), np.bitwise_count(marks >> 16))
    return counts


def _rate(half_life_days: float) -> float:
    return -math.log(2) / (half_life_days * DAY) if half_life_days else 0.0


def added(parts: Sequence[Sums], rule: Rule) -> Sums:
    """The sum of matrices, sorted by source and target."""
    every = Sums.joined(parts)
    every = every.take(stable_order(every.source, every.target))
    return every.merged_runs(changes(every.source, every.target), rule)


def pruned(sums: Sums, keeping: Keeping, rule: Rule) -> Sums:
    """Sorted sums with each row cut to its limit."""
    _, lengths = runs(changes(sums.source))
    if not keeping.row_limit or not (lengths > keeping.row_limit).any():
        return sums
    crowded = np.flatnonzero((lengths > keeping.row_limit).repeat(lengths) & (sums.source != sums.target))
    rows = sums.take(crowded)
    starts, lengths = runs(changes(rows.source))
    order = strongest_first(rows.source, rows.weight_at(np.maximum.reduceat(rows.time, starts).repeat(lengths), rule))
    if keeping.prune == "oldest":
        order = order[stable_order(rows.source[order], rows.time.max() - rows.time[order])]
    keep = np.ones(len(sums), bool)
    keep[crowded[order[rank_in_run(changes(rows.source)) >= keeping.row_limit]]] = False
    return sums.where(keep)
