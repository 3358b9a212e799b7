"""The map of maps, with whose each lower map is."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from p2pagent.mapping.published import Published
from p2pagent.maps.grid import Grid
from p2pagent.maps.higher import HigherMap
from p2pagent.network.wire import encode
from p2pagent.peers.directory import Peer
from p2pagent.storage.database import Database


class Holder(NamedTuple):
    key: str  # a member's id, or the source of one of this agent's own maps
    name: str
    published: Published
    peer: Peer | None = None


class Part(NamedTuple):
    """A lower cell within a higher one."""

    holder: Holder
    cell: int
    size: int
    labels: Sequence[str]


class _Remembered(msgspec.Struct):
    digest: bytes = b""
    places: dict[str, tuple[Grid, bytes]] = {}  # by holder: its grid, and each cell's place on the higher map


class Atlas:
    def __init__(self, holders: Sequence[Holder], database: Database, fact: str) -> None:
        """The layout is remembered under `fact`, so that it stays familiar, and is the same in every process."""
        self.holders = holders
        self.positions = {holder.key: at for at, holder in enumerate(holders)}
        self._db, self._fact = database, fact

    @cached_property
    def higher(self) -> HigherMap:
        digest = hashlib.sha256(encode([(each.key, each.published.version) for each in self.holders])).digest()
        last = msgspec.msgpack.decode(self._db.fact(self._fact, encode({})), type=_Remembered)
        lower, earlier = [holder.published.sketch for holder in self.holders], {}
        for key in last.places.keys() & self.positions.keys():
            (before, places), now = last.places[key], lower[self.positions[key]].grid
            nearest = before.cells_at(now.places(np.arange(now.size)))
            earlier[self.positions[key]] = np.frombuffer(places).reshape(-1, 2)[nearest]
        higher = HigherMap(lower, earlier, unchanged=digest == last.digest)
        if digest != last.digest:
            found = {key: (lower[at].grid, higher.places_of(at).tobytes()) for key, at in self.positions.items()}
            self._db.set_fact(self._fact, encode(_Remembered(digest, found)))
        return higher

    def parts(self, cell: int) -> list[Part]:
        """The largest first."""
        higher, parts = self.higher, []
        for at in np.flatnonzero(higher.cell == cell):
            holder, lower = self.holders[higher.holder[at]], int(higher.lower_cell[at])
            parts.append(Part(holder, lower, int(higher.mass[at]), holder.published.sketch.labels[lower]))
        return sorted(parts, key=lambda part: -part.size)

    def above(self, key: str, cell: int) -> int | None:
        """The higher cell that holds a lower one."""
        cells = self.higher.cells_of(self.positions[key])
        return int(cells[cell]) if cell < len(cells) and cells[cell] >= 0 else None
