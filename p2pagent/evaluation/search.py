"""The search for better settings: a few whole recipes first, then one setting at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from p2pagent.associations.arrays import changes, runs
from p2pagent.evaluation.bench import Bench
from p2pagent.evaluation.folds import Question
from p2pagent.evaluation.measures import Outcome, mean_and_error
from p2pagent.progress import Progress
from p2pagent.settings import Settings
from p2pagent.settings.schema import KNOWN

# Settings that only pay together, which a search of one at a time would not find.
_RECIPES: dict[str, dict[str, Any]] = {
    "following links": {
        "base_weight": 0.01,
        "step_decay": 1.2,
        "backward_share": 0.25,
        "trail_decay": 2.0,
        "trail_floor": 0.02,
    },
    "keeping things, in no order": {
        "near_weight": 0.0,
        "base_weight": 1.0,
        "window": 100,
        "length_power": 0.5,
        "backward_share": 1.0,
        "trail_floor": 1.0,
        "neighbours": 300,
    },
    "reading what is new": {"popular_weight": 0.1, "trend_power": 0.2, "half_life_days": 90.0},
}

# The values that each setting may take, in order.
LADDERS: dict[str, tuple[float, ...]] = {
    "trail_decay": (0.0, 0.15, 0.3, 0.5, 0.8, 1.3, 2.0, 3.0),
    "trail_floor": (0.0, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0),
    "backward_share": (0.05, 0.12, 0.25, 0.5, 0.75, 1.0),
    "column_power": (0.0, 0.08, 0.15, 0.22, 0.3, 0.4, 0.5),
    "row_power": (0.3, 0.5, 0.7, 0.85, 1.0),
    "damping": (0.5, 0.65, 0.8, 1.0),
    "spread_gain": (0.1, 0.25, 0.5, 1.0, 2.0),
    "text_weight": (0.01, 0.03, 0.1, 0.3, 1.0, 3.0),
    "popular_weight": (0.0, 0.03, 0.1, 0.3, 1.0),
    "trend_power": (0.0, 0.1, 0.2, 0.4, 0.7),
    "step_decay": (0.0, 0.15, 0.35, 0.7, 1.2, 2.0, 3.0),
    "base_weight": (0.0, 0.01, 0.05, 0.15, 0.4, 1.0),
    "length_power": (0.0, 0.25, 0.5, 0.75, 1.0),
    "half_life_days": (10.0, 30.0, 90.0, 365.0, 1500.0),
    "popular_half_life_days": (0.5, 1.5, 3.0, 10.0, 30.0, 100.0),
    "time_decay": (0.0, 0.05, 0.2),
    "dwell_weight": (0.0, 0.4, 0.8),
    "return_share": (0.0, 0.2, 1.0),
    "window": (20, 50, 100, 200),
    "neighbours": (50, 100, 200, 300, 500),
    "spread_width": (6, 12, 25, 50),
    "spread_steps": (1, 2, 3),
}
_SLOWER_WHEN_HIGHER = {"window", "neighbours", "spread_width", "spread_steps", "popular_weight"}
_WORTH_SLOWING = 0.01  # the relative gain for which answers may become slower
_MOST_PAIRS = 40_000_000  # bounds the memory and time that a long window may cost
_PASSES = 2


def is_searched(question: Question) -> bool:
    return not question.is_reserved


class Search:
    """Settings that the user gave are never changed."""

    def __init__(self, bench: Bench, start: Settings) -> None:
        self.best = start
        self._bench = bench
        self._outcome = bench.trial(start, is_searched)

    def run(self, fitted: Mapping[str, Any], progress: Progress) -> Settings:
        if fitted:
            self._try(self.best.suggested(fitted), errors=-1)  # the ratings' word is taken unless it clearly hurts
        start = self.best
        for recipe in _RECIPES.values():
            self._try(start.suggested(recipe), errors=1)
        names = [name for name in LADDERS if name not in start.given and name not in fitted]
        unmoved: set[str] = set()
        for done, name in enumerate(names * _PASSES):
            progress(done, len(names) * _PASSES)
            # Relearning is slow, so a setting of the rule gets a second turn only if its first one paid.
            if (
                self._matters(name)
                and not (name in unmoved and KNOWN[name].section == "rule")
                and not self._climb(name)
            ):
                unmoved.add(name)
        return self.best

    def _matters(self, name: str) -> bool:
        rule, ranking = self.best.rule, self.best.ranking
        return {
            "text_weight": self._bench.text is not None,
            "popular_half_life_days": bool(ranking.trend_power or ranking.popular_weight),
            "step_decay": bool(rule.near_weight),
            "time_decay": bool(rule.near_weight),
            "base_weight": bool(rule.near_weight),
            "trail_decay": ranking.trail_floor < 1,
            "spread_gain": ranking.spread_steps > 1,
            "spread_width": ranking.spread_steps > 1,
        }.get(name, True)

    def _climb(self, name: str) -> bool:
        """Go up the ladder while that pays, or else down."""
        current, moved = self.best.value_of(name), False
        above, below = ([v for v in LADDERS[name] if v > current], [v for v in LADDERS[name][::-1] if v < current])
        for rungs, share in ((above, _WORTH_SLOWING * (name in _SLOWER_WHEN_HIGHER)), (below, 0)):
            for value in rungs:
                if not self._try(self.best.suggested({name: value}), errors=0.5, share=share):
                    break
                moved = True
            if moved:
                break
        return moved

    def _try(self, settings: Settings, errors: float, share: float = 0) -> bool:
        """Take settings that gain more than that many standard errors, and that share of the best so far."""
        if settings == self.best or self._pairs(settings.rule.window) > max(
            _MOST_PAIRS, self._pairs(self.best.rule.window)
        ):
            return False
        outcome = self._bench.trial(settings, is_searched)
        gain, error = gain_over(self._outcome, outcome)
        if gain < errors * error or (errors > 0 and gain <= share * self._outcome.gains.mean()):
            return False
        self.best, self._outcome = settings, outcome
        return True

    def _pairs(self, window: int) -> int:
        _, visits = runs(changes(self._bench.folds[-1].learned.reader))
        return int((visits * np.minimum(visits / 2, window)).sum())


def gain_over(before: Outcome, after: Outcome) -> tuple[float, float]:
    """With its standard error."""
    return mean_and_error(after.gains - before.gains, before.origins)
