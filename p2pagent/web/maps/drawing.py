"""A map as a picture. The page and the exported file are drawn by the same template."""

from collections.abc import Sequence
from colorsys import hls_to_rgb
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from p2pagent.mapping.atlas import Atlas
from p2pagent.maps.regions import regions_of
from p2pagent.maps.sketch import Sketch
from p2pagent.web.maps import shapes
from p2pagent.web.pages import templates_of

SIZE = 720  # of the longer side
_GOLDEN_TURN = 0.382  # hues this far apart stay distinct, however many there are
# Okabe and Ito's colours, which people with colour blindness can tell apart, with violet for their black.
_LIBRARY_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#8d7bc4")


def _legible(value: object) -> object:
    """Control characters from a title or a member would make the SVG ill-formed."""
    if type(value) is str and not value.isprintable():
        return "".join(" " if letter < " " or letter in "\ufffe\uffff" else letter for letter in value)
    return value


TEMPLATES = templates_of(__package__)
TEMPLATES.finalize = _legible
TEMPLATES.filters["documents"] = lambda count: f"{count:,} document{'s' * (count != 1)}"


class Region(NamedTuple):
    outline: str
    colour: str
    labels: Sequence[str]
    size: int
    fullest: int  # cell


class Dot(NamedTuple):
    """A cell. Its area shows how many documents it has."""

    cell: int
    x: float
    y: float
    radius: float
    colour: str
    size: int
    labels: Sequence[str]
    slices: Sequence[tuple[str, str]]  # path and colour, by library


class Library(NamedTuple):
    key: str
    name: str
    colour: str
    size: int


class Picture(NamedTuple):
    title: str
    width: float
    height: float
    unit: float
    columns: int
    regions: Sequence[Region]
    dots: Sequence[Dot]
    names: Sequence[shapes.Name]
    libraries: Sequence[Library]


_DRAWN: WeakKeyDictionary[Sketch, Picture] = WeakKeyDictionary()


def picture_of(title: str, sketch: Sketch, atlas: Atlas | None = None) -> Picture:
    """With `atlas`, the sketch is its higher map's."""
    if sketch not in _DRAWN:
        _DRAWN[sketch] = _drawn(sketch, atlas)
    return _DRAWN[sketch]._replace(title=title)


def _drawn(sketch: Sketch, atlas: Atlas | None) -> Picture:
    grid, counts, found = sketch.grid, sketch.counts, regions_of(sketch)
    unit = round(SIZE / max(*grid, 3), 1)
    members = [np.flatnonzero(found.of_cell == region) for region in range(len(found.labels))]
    places = [{divmod(cell, grid.columns) for cell in cells.tolist()} for cells in members]
    regions = []
    for at, (cells, labels) in enumerate(zip(members, found.labels, strict=True)):
        count, fullest = int(counts[cells].sum()), int(cells[counts[cells].argmax()])
        colour = _colour(at, 0.86, 0.62 if count else 0)
        regions.append(Region(shapes.outline(places[at], unit), colour, labels, count, fullest))
    libraries = [
        Library(each.key, each.name, _library_colour(at), each.published.sketch.documents)
        for at, each in enumerate(atlas.holders if atlas else ())
    ]
    dots = []
    for cell, count in enumerate(counts.tolist()):
        y, x = ((step + 0.5) * unit for step in divmod(cell, grid.columns))
        radius, slices = 0.42 * unit * (count / counts.max()) ** 0.5, []
        if atlas and count:
            held = atlas.higher.holdings[cell] / count
            for at, end in zip(np.flatnonzero(held).tolist(), held[held > 0].cumsum(), strict=True):
                slices.append((shapes.sector(x, y, radius, end - held[at], end), libraries[at].colour))
        colour = _colour(int(found.of_cell[cell]), 0.72, 0.52)
        dots.append(Dot(cell, round(x, 1), round(y, 1), round(radius, 1), colour, count, sketch.labels[cell], slices))
    width, height = round(grid.columns * unit, 1), round(grid.rows * unit, 1)
    names = shapes.names(zip(places, found.labels, strict=True), unit, width, height)
    return Picture("", width, height, unit, grid.columns, regions, dots, names, libraries)


def as_svg(picture: Picture, by_library: bool = True) -> str:
    by_library = by_library and bool(picture.libraries)
    return TEMPLATES.get_template("picture.svg").render(picture=picture, by_library=by_library, scene=None)


def _library_colour(position: int) -> str:
    return _LIBRARY_COLOURS[position] if position < len(_LIBRARY_COLOURS) else _colour(position, 0.42, 0.55)


def _colour(position: int, lightness: float, saturation: float) -> str:
    parts = hls_to_rgb((0.55 + position * _GOLDEN_TURN) % 1, lightness, saturation)
    return "#" + "".join(f"{round(255 * part):02x}" for part in parts)
