"""Line plots, worked out to the positions that the page draws."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 420, 250
LEFT, RIGHT, TOP, BOTTOM = 52, 400, 12, 208


class Mark(NamedTuple):
    x: float
    y: float
    margin: float


class Plot(NamedTuple):
    title: str
    x_label: str
    lines: dict[str, list[Mark]]  # in the page's units
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    left: int = LEFT
    right: int = RIGHT
    bottom: int = BOTTOM


def plot(title: str, x_label: str, lines: Mapping[str, Sequence[Mark]], names: Sequence[str] = ()) -> Plot:
    """The y axis includes zero. With `names`, each x is a position among them."""
    marks = [mark for line in lines.values() for mark in line]
    first, last = min(mark.x for mark in marks), max(mark.x for mark in marks)
    lowest, highest = min(0, *(m.y - m.margin for m in marks)), max(m.y + m.margin for m in marks)
    y_step = _round_step(highest - lowest or 1)
    ys = [n * y_step for n in range(math.floor(lowest / y_step), max(1, math.ceil(highest / y_step)) + 1)]
    x_step = max(1, round(_round_step(last - first or 1)))
    xs = dict(enumerate(names)) or {x: _short(x) for x in range(int(first), int(last) + 1) if x % x_step == 0}
    y_scale = (BOTTOM - TOP) / (ys[-1] - ys[0])

    def across(x: float) -> float:
        return round(LEFT + 10 + (x - first) / (last - first or 1) * (RIGHT - LEFT - 20), 1)

    def up(y: float) -> float:
        return round(BOTTOM - (y - ys[0]) * y_scale, 1)

    placed = {n: [Mark(across(x), up(y), round(m * y_scale, 1)) for x, y, m in line] for n, line in lines.items()}
    return Plot(title, x_label, placed, [(across(x), t) for x, t in xs.items()], [(up(y), _short(y)) for y in ys])


def _round_step(span: float) -> float:
    """1, 2 or 5 times a power of ten, so that there are at most six steps."""
    power = 10.0 ** math.floor(math.log10(span / 6))
    return next(factor * power for factor in (1, 2, 5, 10) if span / (factor * power) <= 6.001)


def _short(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{letter}"
    return f"{round(value, 9):g}"
