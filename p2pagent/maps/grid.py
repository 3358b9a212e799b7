"""The rectangle of cells. They are numbered row by row."""

import re
from typing import NamedTuple, Self

import numpy as np

from p2pagent.errors import UserError
from p2pagent.maps.arrays import Floats, Ints

LONGEST_SIDE = 50  # the weights of 2,500 cells still fit one message
LONGEST_CHOSEN_SIDE = 30  # more cells than this are too small to click; finer maps take over


class Grid(NamedTuple):
    rows: int
    columns: int

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[x×*,]\s*([0-9]{1,9})\s*)?", text.lower())
        sides = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= min(sides) <= max(sides) <= LONGEST_SIDE:
            raise UserError(
                f"A map's size is rows x columns, each from 1 to {LONGEST_SIDE}, as in 15x15; not {text!r}."
            )
        return cls(*sides)

    @classmethod
    def fitting(cls, documents: int) -> Self:
        """Cells grow with the root of the documents, and hold at least two on average."""
        return cls.square(min(round(1.8 * documents**0.25), (documents / 2) ** 0.5, LONGEST_CHOSEN_SIDE))

    @classmethod
    def square(cls, side: float) -> Self:
        return cls(max(1, int(side)), max(1, int(side)))

    @property
    def size(self) -> int:
        return self.rows * self.columns

    def places(self, cells: Ints) -> Floats:
        """The cells' centres as (down, across), each between 0 and 1, which mean the same on a grid of any size."""
        return np.asarray((np.column_stack(np.divmod(cells, self.columns)) + 0.5) / self)

    def cells_at(self, places: Floats) -> Ints:
        row, column = np.minimum((places * self).astype(np.intp), (self.rows - 1, self.columns - 1)).T
        return np.asarray(row * self.columns + column)

    def smoothed(self, values: Floats, radius: float) -> Floats:
        """Each cell's row plus its neighbours', by a Gaussian of their distance: one pass down and one across."""
        down, across = (_bell(side, radius) for side in self)
        by_row = (down @ values.reshape(self.rows, -1)).reshape(self.rows, self.columns, -1)
        return np.asarray(across @ by_row).reshape(self.size, -1)


def _bell(side: int, radius: float) -> Floats:
    steps = np.arange(side)
    bell = np.exp(-0.5 * ((steps[:, None] - steps) / radius) ** 2)
    return np.asarray(np.where(bell > 1e-6, bell, 0), np.float32)  # denormal floats are very slow
