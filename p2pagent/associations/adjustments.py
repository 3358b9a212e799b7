"""Corrections to the sums before lists are made of them."""

import math
from dataclasses import replace

import numpy as np

from p2pagent.associations.arrays import Ints
from p2pagent.associations.sums import Sums, added
from p2pagent.settings.library import ACTION_WEIGHTS, Rule
from p2pagent.settings.section import DAY

_SHOWINGS_TO_HALVE = 10  # after this many showings, a click on a suggestion counts half


def without_copies(sums: Sums, same_as: Ints, rule: Rule) -> Sums:
    """All copies of one document are taken as the one that stands for them."""
    source, target = same_as[sums.source].astype(np.uint32), same_as[sums.target].astype(np.uint32)
    between_copies = (source == target) & (sums.source != sums.target)
    return added([replace(sums, source=source, target=target).where(~between_copies)], rule)


def without_own_echo(sums: Sums, exposure: Ints, seconds: float, rule: Rule) -> Sums:
    """Discount the moves that our own lists caused, the more the oftener they were offered.

    `exposure` has rows of (source, target, shown, clicks), counted over so many seconds. The sums must be sorted.
    """
    if not len(exposure) or not len(sums):
        return sums
    source, target, shown, clicks = exposure.T
    pairs, offered = sums.source.astype(np.int64) << 32 | sums.target, source << 32 | target
    at = np.minimum(np.searchsorted(pairs, offered), len(pairs) - 1)
    found = (pairs[at] == offered) & (source != target)
    at, shown, clicks = at[found], shown[found], clicks[found]
    # The sums fade and the counts do not, so take the clicks as spread evenly over the time.
    half_lives = seconds / DAY / rule.half_life_days * math.log(2) if rule.half_life_days else 0
    remaining = -math.expm1(-half_lives) / half_lives if half_lives > 0 else 1
    per_click = (rule.near_weight + rule.base_weight) * (ACTION_WEIGHTS | rule.action_weights)["view"] ** 2
    weight = sums.weight.copy()
    weight[at] -= np.clip(weight[at], 0, clicks * per_click * remaining) * shown / (shown + _SHOWINGS_TO_HALVE)
    return replace(sums, weight=weight)
