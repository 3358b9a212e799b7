"""Runs put together: means over seeds with 95% intervals, as JSON and as tables."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

from msgspec import Struct

from p2pagent.settings.text import toml_value
from p2pagent.simulation.results import Figures, Result
from p2pagent.simulation.scenario import Scenario

PER_PEER, BUSIEST = "per peer", "busiest peer"


class Estimate(Struct, frozen=True):
    mean: float
    margin: float | None  # half the interval; one run gives none

    def __str__(self) -> str:
        size = max(abs(self.mean), self.margin or 0)
        places = 0 if size >= 100 or (isinstance(self.mean, int) and not self.margin) else 1 if size >= 10 else 3
        return f"{self.mean:,.{places}f}" + (f" ± {self.margin:,.{places}f}" if self.margin else "")


class Point(NamedTuple):
    """One combination of swept values, with a result for each seed."""

    choice: dict[str, Any]
    scenario: Scenario
    results: Sequence[Result]

    @property
    def label(self) -> str:
        return ", ".join(f"{short(key)} = {toml_value(value)}" for key, value in self.choice.items())

    def estimates(self) -> dict[str, dict[str, Estimate]]:
        values: dict[str, dict[str, list[float]]] = {}
        for result in self.results:
            for row, columns in figures_of(result).items():
                for column, value in columns.items():
                    values.setdefault(row, {}).setdefault(column, []).append(value)
        return {row: {name: estimate(each) for name, each in columns.items()} for row, columns in values.items()}

    def problems(self) -> list[str]:
        where = f" ({self.label})" if self.choice else ""
        seeds = enumerate(self.results, self.scenario.seed)
        return [f"Seed {seed}{where}: {problem}" for seed, result in seeds for problem in result.problems]


def short(key: str) -> str:
    return key.rpartition(".")[2]


def figures_of(result: Result) -> Figures:
    if not result.peers:
        return result.figures
    costs = {name: [getattr(peer, name) for peer in result.peers] for name in ("messages", "bytes", "stored")}
    means: dict[str, float] = {name: round(fmean(each)) for name, each in costs.items()}
    return result.figures | {PER_PEER: means, BUSIEST: {name: max(each) for name, each in costs.items()}}


def estimate(values: Sequence[float]) -> Estimate:
    """By Student's t."""
    if len(values) == 1:
        return Estimate(round(values[0], 6), None)
    from scipy.special import stdtrit

    margin = float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / math.sqrt(len(values))
    return Estimate(round(fmean(values) if margin else values[0], 6), round(margin, 6))


def as_json(name: str, points: Sequence[Point]) -> dict[str, Any]:
    """The first point's means stand at the top, which is all that a single run needs."""
    return {
        **{row: {column: each.mean for column, each in own.items()} for row, own in points[0].estimates().items()},
        "name": name,
        "problems": [problem for point in points for problem in point.problems()],
        "points": [
            {
                "swept": point.choice,
                "scenario": point.scenario,
                "estimates": point.estimates(),
                "runs": [
                    {"seed": seed, "figures": figures_of(each), "curves": each.curves, "peers": each.peers}
                    for seed, each in enumerate(point.results, point.scenario.seed)
                ],
            }
            for point in points
        ],
    }


def tables(points: Sequence[Point]) -> list[tuple[list[str], list[list[str]]]]:
    """Headings and rows. Figures with the same columns share a table."""
    found: dict[tuple[str, ...], list[list[str]]] = {}
    for point in points:
        for row, columns in point.estimates().items():
            cells = [*map(toml_value, point.choice.values()), row, *map(str, columns.values())]
            found.setdefault(tuple(columns), []).append(cells)
    return [([*map(short, points[0].choice), "", *columns], rows) for columns, rows in found.items()]
