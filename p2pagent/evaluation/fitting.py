"""Fitting implicit activation to explicit ratings: what is an action worth, and what is time spent?"""

from typing import Any

import numpy as np

from p2pagent.associations.arrays import Floats, changes, totals_by
from p2pagent.associations.rule import steps_of
from p2pagent.associations.trails import Trails
from p2pagent.settings.library import ACTION_WEIGHTS, Rule

FEWEST_RATINGS = 30  # behind any one fitted value
_DWELL_SECONDS = (5.0, 10.0, 20.0, 40.0, 80.0, 160.0, 320.0)


def fitted_activation(trails: Trails, rule: Rule) -> dict[str, Any]:
    """The settings that the ratings speak for; none if they are too few."""
    if np.count_nonzero(~np.isnan(trails.visits["rating"])) < FEWEST_RATINGS:
        return {}
    trails = trails.where(~trails.double_clicks())
    steps = steps_of(trails, rule)
    step = (trails.trail_begins() | changes(trails.visits["document"])).cumsum() - 1
    rated = totals_by(step, ~np.isnan(trails.visits["rating"]) * 1.0, len(steps.reader)) > 0
    actions = np.zeros((len(rated), len(ACTION_WEIGHTS)), bool)
    actions[step, trails.visits["action"]] = True
    actions[:, list(ACTION_WEIGHTS).index("rate")] = False

    only_viewed = rated & actions[:, 0] & (actions.sum(axis=1) == 1)
    actions[:, 0] = only_viewed
    means = {
        action: float(steps.activation[rated & did].mean())
        for action, did in zip(ACTION_WEIGHTS, actions.T, strict=True)
        if np.count_nonzero(rated & did) >= FEWEST_RATINGS
    }
    fitted: dict[str, Any] = {}
    timed = np.flatnonzero(only_viewed[:-1] & ~steps.begins_trail[1:])
    if len(timed) >= FEWEST_RATINGS:
        means["view"], fitted = _dwell_curve(np.diff(steps.visits["time"])[timed], steps.activation[timed])
    if means:
        # Actions with too few ratings keep their worth relative to those that have enough.
        scale = max(float(np.mean([mean / ACTION_WEIGHTS[action] for action, mean in means.items()])), 0.05)
        weights = {action: means.get(action, weight * scale) for action, weight in ACTION_WEIGHTS.items()}
        weights["view"] = max(weights["view"], 0.05)  # or nothing would be learned from a log
        fitted["action_weights"] = {action: round(weight, 3) for action, weight in weights.items()}
    return fitted


def _dwell_curve(seconds: Floats, activation: Floats) -> tuple[float, dict[str, Any]]:
    """The plateau and the settings of the sigmoid with the least squared error."""
    fits = []
    for midpoint in _DWELL_SECONDS:
        for share in np.linspace(0, 1, 11).round(1).tolist():
            curve = 1 - share * midpoint**2 / (seconds**2 + midpoint**2)
            plateau = min(float(curve @ activation / max(curve @ curve, 1e-9)), 1.0)
            fits.append((float(((activation - plateau * curve) ** 2).sum()), plateau, share, midpoint))
    _, plateau, share, midpoint = min(fits)
    return plateau, {"dwell_weight": share, "dwell_seconds": midpoint}
