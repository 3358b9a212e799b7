"""What one address of the page shows."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np

from p2pagent.errors import UserError
from p2pagent.library.shelf import Shelf
from p2pagent.mapping.atlas import Part
from p2pagent.mapping.messages import DEEPEST_CELL, MOST_DOCUMENTS, AskCell, Cell
from p2pagent.mapping.reading import Found, Match, Reading
from p2pagent.maps.grid import LONGEST_SIDE
from p2pagent.web.maps.drawing import Picture, picture_of

ALL = "All libraries"
RESULTS = 20
_PARTS_OPENED = 4  # of a higher cell; each may cost a question to a member
_DIMMEST = 0.12


class Opened(NamedTuple):
    part: Part
    cell: Cell | None


@dataclass
class Scene:
    reading: Reading
    parameters: Mapping[str, str]
    of: str | None  # None for the map of maps
    picture: Picture
    selected: int | None = None
    cell: Cell | None = None
    parts: list[Opened] = field(default_factory=list)
    found: Found | None = None
    glow: dict[int, float] = field(default_factory=dict)
    marked: str = ""  # a document's id
    notice: str = ""

    def link(self, **changes: Any) -> str:
        """Another address of the page. It keeps the map, the search and the look, unless they are changed."""
        kept = {name: self.parameters.get(name) for name in ("q", "colour", "embed")}
        wanted = {"of": self.of} | kept | changes
        return "?" + urlencode({name: value for name, value in wanted.items() if value not in (None, "")})

    @property
    def above(self) -> int | None:
        """The selected cell's place on the map of maps."""
        atlas = self.reading.atlas
        return atlas.above(self.of, self.selected) if atlas and self.of and self.selected is not None else None

    def cell_of(self, match: Match) -> int | None:
        if self.of is None and self.reading.atlas:
            return self.reading.atlas.above(match.map, match.cell)
        return match.cell if match.cell < len(self.picture.dots) else None


async def scene_of(reading: Reading, parameters: Mapping[str, str], shelf: Shelf) -> Scene:
    of, document = parameters.get("of") or None, parameters.get("document", "")[:2000]
    if of is not None and of not in reading.names:
        raise UserError("That map is not here, or no longer.")
    if document and of is None:
        of, document = await reading.think(lambda: _whose(reading, shelf, document))
    if of is None and reading.atlas is None:
        of = next(iter(reading.charts))
    scene = Scene(reading, parameters, of, await reading.think(lambda: picture(reading, of)))
    if text := parameters.get("q", "").strip():
        await _search(scene, text)
    path, skip = _path(parameters.get("cell", ""), len(scene.picture.dots)), parameters.get("skip", "")
    if document:
        await _open(scene, AskCell(document=document))
        scene.marked = document
    elif path:
        scene.selected = path[0]
        await _open(scene, AskCell(path, min(int(skip), MOST_DOCUMENTS) if re.fullmatch("[0-9]{1,9}", skip) else 0))
    return scene


def picture(reading: Reading, of: str | None) -> Picture:
    if of is None:
        return picture_of(ALL, reading.sketch(None), reading.atlas)
    return picture_of(reading.names[of], reading.sketch(of))


def _whose(reading: Reading, shelf: Shelf, name: str) -> tuple[str | None, str]:
    """The map that a document is on, and its id there."""
    for key, chart in reading.charts.items():
        if (number := chart.holdings.find(name)) is not None and number in chart.layout.numbers:
            return key, chart.holdings.entry(number).document
    number = shelf.find(name)
    if number and shelf.listed[number] and shelf.owner[number]:
        member = list(shelf.peers)[shelf.owner[number] - 1]
        return member if member in reading.names else None, shelf.label(number)[0]
    return None, name


def _path(text: str, cells: int) -> tuple[int, ...]:
    if not text:
        return ()
    path = tuple(map(int, text.split("."))) if re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4})*", text) else (cells,)
    if path[0] >= cells or max(path) >= LONGEST_SIDE**2 or len(path) > DEEPEST_CELL:
        raise UserError("This map has no such cell.")
    return path


async def _search(scene: Scene, text: str) -> None:
    try:
        found = scene.found = await scene.reading.search(text, RESULTS, scene.of)
    except UserError as error:
        scene.notice = str(error)
        return
    shown = np.zeros(len(scene.picture.dots))
    for match in found.results:
        if (cell := scene.cell_of(match)) is not None:
            shown[cell] += match.score**3
    likely = found.glow.get(scene.of, shown)
    glow = np.sqrt(np.maximum(0.6 * likely / (likely.max() or 1), shown / (shown.max() or 1)))
    scene.glow = {int(cell): round(float(glow[cell]), 2) for cell in np.flatnonzero((glow > _DIMMEST) | (shown > 0))}


async def _open(scene: Scene, question: AskCell) -> None:
    reading = scene.reading
    if scene.of is not None:
        scene.cell = await reading.cell(scene.of, question)
        if scene.cell is None:
            scene.notice = f"{scene.picture.title} cannot be asked for its documents just now."
        elif scene.cell.path:
            scene.selected = scene.cell.path[0]
    elif reading.atlas and question.path:
        parts = reading.atlas.parts(question.path[0])
        cells = await asyncio.gather(*(reading.cell(p.holder.key, AskCell((p.cell,))) for p in parts[:_PARTS_OPENED]))
        scene.parts = [Opened(part, cells[at] if at < len(cells) else None) for at, part in enumerate(parts)]
    if scene.selected is None and not scene.notice:
        scene.notice = "That document is not on the map."
