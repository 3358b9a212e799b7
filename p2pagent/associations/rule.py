"""The Hebbian rule: each pair of visits in a trail adds A(i)·A(j)·(a·exp(-d·Δ) + b).

It is a pure function of a reader's visits. Learning adds what it gives with the new visits, less what it gave
without them, so the sums do not depend on how the visits were batched or in what order they came.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from p2pagent.associations.arrays import Flags, Floats, Ints, changes, runs, spans, stable_order
from p2pagent.associations.sums import NO_SUMS, Sums, added, mark_bits
from p2pagent.associations.trails import Trails
from p2pagent.parallel import in_parallel
from p2pagent.settings.library import ACTION_WEIGHTS, Rule

_PAIRS_AT_ONCE = 2_000_000  # at most; bounds memory, and keeps the working arrays near the cache
_LAST_READER = (1 << 63) - 1


class Steps(NamedTuple):
    """Trails with each stay on one document, however many actions it had, as a single step."""

    reader: Ints
    visits: NDArray[Any]  # the first of each stay
    begins_trail: Flags
    activation: Floats


def steps_of(trails: Trails, rule: Rule) -> Steps:
    trails = trails.where(~trails.double_clicks())
    begins_trail = trails.trail_begins()
    begins_step = begins_trail | changes(trails.visits["document"])
    starts, step = np.flatnonzero(begins_step), begins_step.cumsum() - 1
    firsts, begins_trail = trails.visits.take(starts), begins_trail[starts]

    by_action = np.array(list((ACTION_WEIGHTS | rule.action_weights).values()))[trails.visits["action"]]
    if rule.dwell_weight:
        viewed = trails.visits["action"] == 0
        by_action[viewed] *= _dwell_factor(firsts["time"], begins_trail, rule)[step[viewed]]
    activation = np.maximum.reduceat(by_action, starts)
    # What a reader says outweighs what we infer: first a negative action, then, above all, the latest rating.
    negative = by_action < 0
    activation[step[negative]] = by_action[negative]
    rated = np.flatnonzero(~np.isnan(trails.visits["rating"]))
    latest = rated[changes(step[rated][::-1])[::-1]]
    activation[step[latest]] = np.interp(trails.visits["rating"][latest], rule.rating_scale, (-1, 0, 1))
    return Steps(trails.reader[starts], firsts, begins_trail, activation)


def _dwell_factor(time: Floats, begins_trail: Flags, rule: Rule) -> Floats:
    """A sigmoid of the time until the next step. A trail's last step has none, and loses nothing."""
    squared = np.diff(time) ** 2
    earned = np.append(np.where(begins_trail[1:], 1.0, squared / (squared + rule.dwell_seconds**2)), 1.0)
    factor: Floats = 1 - rule.dwell_weight * (1 - earned)
    return factor


class Change(NamedTuple):
    """To some readers' visits."""

    before: Trails
    after: Trails
    sums: Sums  # sorted, but a pair may have an entry for each reader


def difference(before: Trails, after: Trails, rule: Rule) -> Iterator[Change]:
    """What `after` teaches about local documents and `before` does not, in parts."""

    def of_readers(readers: tuple[int, int]) -> Change:
        old, new = (trails.of_readers(*readers) for trails in (before, after))
        taught = _pairs(steps_of(new, rule), rule) if len(new) else NO_SUMS
        if len(old):
            untaught = -_pairs(steps_of(old, rule), rule)
            taught = added([taught, untaught], rule) if len(new) else untaught
        return Change(old, new, taught)

    visits = max(1, _PAIRS_AT_ONCE // (rule.window + 1))
    firsts = sorted({*before.reader[::visits].tolist(), *after.reader[::visits].tolist()})
    return in_parallel(of_readers, zip(firsts, [*(first - 1 for first in firsts[1:]), _LAST_READER], strict=False))


def _pairs(steps: Steps, rule: Rule) -> Sums:
    document, time = steps.visits["document"].copy(), steps.visits["time"].copy()
    trail = steps.begins_trail.cumsum()
    returning = (steps.reader & 1 == 1) & bool(rule.base_weight * rule.return_share)
    starts, lengths = runs(changes(steps.reader) | (steps.begins_trail & ~returning))
    position = np.arange(len(document))
    following = (starts + lengths).repeat(lengths) - position - 1
    # Each step pairs with itself, for popularity, and with those after it. A peer writes its own documents' rows.
    counts = np.where(steps.visits["remote"], 0, np.minimum(following, rule.window) + 1)
    first, second = position.repeat(counts), spans(position, counts)
    lag = second - first

    near = rule.near_weight * np.exp(-rule.step_decay * np.maximum(np.arange(rule.window + 1) - 1, 0))[lag]
    if rule.time_decay:
        near *= np.exp(-rule.time_decay / 60 * (time[second] - time[first]))
    near += rule.base_weight
    if rule.length_power:
        near *= (np.maximum(np.bincount(trail) - 1.0, 1) ** -rule.length_power)[trail[first]]
    weight = np.where(trail[first] == trail[second], near, rule.base_weight * rule.return_share)
    weight *= steps.activation[first] * steps.activation[second]
    weight[lag == 0] = 1

    source, target = document[first], document[second]
    kept = np.flatnonzero(((source != target) | (lag == 0)) & (np.abs(weight) > 1e-30))
    kept = kept[stable_order(source[kept], target[kept])]
    later = second[kept]
    marks = mark_bits(steps.visits["mark"])
    pairs = Sums(source[kept], target[kept], weight[kept], time.astype(np.uint32)[later], marks[later])
    per_reader = pairs.merged_runs(changes(pairs.source, pairs.target, steps.reader[later]), rule)
    if rule.reader_cap:
        np.clip(per_reader.weight, -rule.reader_cap, rule.reader_cap, out=per_reader.weight)
    return per_reader
