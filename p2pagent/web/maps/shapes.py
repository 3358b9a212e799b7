"""The geometry of a picture: regions' outlines, their names' places, and slices of discs."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

Place = tuple[int, int]  # row, column
_LARGEST_TYPE, _SMALLEST_TYPE = 26.0, 17.0  # in a picture 720 wide; the smaller is 9 pixels on a phone
_SECOND_LINE = 0.68


class Name(NamedTuple):
    x: float
    y: float
    size: float
    first: str
    second: str

    @property
    def second_size(self) -> float:
        return round(_SECOND_LINE * self.size, 1)

    @property
    def width(self) -> float:
        return max(_ems(self.first) * self.size, _ems(self.second) * self.second_size)

    def within(self, width: float, height: float) -> "Name":
        beside, above = self.width / 2 + 4, self.size + 6
        x, y = min(max(self.x, beside), width - beside), min(max(self.y, above), height - above)
        return self._replace(x=round(x, 1), y=round(y, 1))

    def touches(self, other: "Name") -> bool:
        apart = abs(self.x - other.x) - (self.width + other.width) / 2, abs(self.y - other.y) - self.size - other.size
        return max(apart) < 2


def outline(cells: set[Place], unit: float) -> str:
    """An SVG path around some cells, with its corners rounded."""
    onward: dict[Place, list[Place]] = {}
    for row, column in sorted(cells):
        corners = [(row, column), (row, column + 1), (row + 1, column + 1), (row + 1, column)]
        beyond = [(row - 1, column), (row, column + 1), (row + 1, column), (row, column - 1)]
        for side in range(4):
            if beyond[side] not in cells:
                onward.setdefault(corners[side], []).append(corners[(side + 1) % 4])
    rounding, path = min(0.5, 26 / unit), []

    def towards(corner: Place, other: Place, share: float) -> str:
        down, across = (start + share * (end - start) for start, end in zip(corner, other, strict=True))
        return f"{across * unit:.1f} {down * unit:.1f}"

    for start in onward:
        ring, at = [], start
        while onward[at]:
            ring.append(at)
            at = onward[at].pop()
        for step, corner in enumerate(ring):
            before, after = ring[step - 1], ring[(step + 1) % len(ring)]
            path.append(f"{'L' if step else 'M'}{towards(corner, before, rounding)}")
            path.append(f"Q{towards(corner, corner, 0)} {towards(corner, after, rounding)}")
        path.append("Z" * bool(ring))
    return "".join(path)


def names(regions: Iterable[tuple[set[Place], Sequence[str]]], unit: float, width: float, height: float) -> list[Name]:
    """Each region's name where it has most room and touches no other. Small regions choose first."""
    placed: list[Name] = []
    for cells, labels in sorted(regions, key=lambda region: len(region[0])):
        choices = (name.within(width, height) for name in _choices(cells, labels, unit))
        free = (name for name in choices if not any(map(name.touches, placed)))
        if labels and (name := next(free, None)):
            placed.append(name)
    return placed


def _choices(cells: set[Place], labels: Sequence[str], unit: float) -> Iterator[Name]:
    middle = [sum(axis) / len(cells) + 0.5 for axis in zip(*cells, strict=True)]
    spans = []
    for row, column in cells:
        for height in (1, 2):
            inside = {c for r, c in cells if r == row and (row + height - 1, c) in cells}
            if column in inside and column - 1 not in inside:
                length = next(step for step in range(len(inside) + 1) if column + step not in inside)
                centre = row + height / 2, column + length / 2
                merit = min(length * unit, 170) + 0.4 * (height - 1) * unit - 0.5 * unit * math.dist(centre, middle)
                spans.append((merit, centre, length * unit))
    first = labels[0] if len(labels[0]) <= 18 else labels[0][:17] + "…"
    first = first.capitalize() if first.islower() else first
    for largest, most in ((_LARGEST_TYPE, 3), (_SMALLEST_TYPE, 2), (_SMALLEST_TYPE, 1)):
        for _, (down, across), room in sorted(spans, reverse=True):
            size = round(max(_SMALLEST_TYPE, min(largest, 0.9 * room / _ems(first))), 1)
            lines = (" · ".join(labels[1:count]) for count in range(most, 0, -1))
            second = next(line for line in lines if _ems(line) * _SECOND_LINE * size <= max(0.92 * room, 80))
            yield Name(across * unit, down * unit, size, first, second)


def _ems(text: str) -> float:
    """An estimate of its width, since the font is the reader's."""
    widths = (
        1.0 if unicodedata.east_asian_width(letter) in "WF" else 0.72 if letter.isupper() else 0.58 for letter in text
    )
    return sum(widths)


def sector(x: float, y: float, radius: float, start: float, end: float) -> str:
    """An SVG path for a slice of a disc, between two shares of a turn from the top."""
    turns = (start, (start + end) / 2, end)
    first, *rest = (
        f"{x + radius * math.sin(math.tau * t):.1f} {y - radius * math.cos(math.tau * t):.1f}" for t in turns
    )
    return f"M{x:.1f} {y:.1f}L{first}{''.join(f'A{radius:.1f} {radius:.1f} 0 0 1 {point}' for point in rest)}Z"
