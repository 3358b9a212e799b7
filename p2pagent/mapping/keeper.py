"""Building one of this agent's maps, and keeping it level with its documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from p2pagent.errors import UserError
from p2pagent.mapping.chart import Chart
from p2pagent.mapping.holdings import Holdings
from p2pagent.mapping.messages import MOST_DOCUMENTS, Source
from p2pagent.maps.arrays import Floats, Ints
from p2pagent.maps.grid import Grid
from p2pagent.maps.index import Index
from p2pagent.maps.layout import Layout
from p2pagent.progress import Progress
from p2pagent.storage.maps import Build, MapStore

_NOTHING_TO_MAP = {
    "catalog": "The catalogue has no documents to map; add some with `catalog import` or `catalog harvest`.",
    "bookmarks": "There are no bookmarks to map; add some with `bookmarks import`.",
}


class _Built(NamedTuple):
    build: Build
    layout: Layout
    fingerprints: Ints  # of each row's text


class Keeper:
    def __init__(self, source: Source, store: MapStore, holdings: Callable[[], Holdings], crowded: int) -> None:
        self.source, self._store, self._holdings, self._crowded = source, store, holdings, crowded
        self.latest: Chart | None = None
        self._built: _Built | None = None

    def build(self, grid: Grid | None = None, fresh: bool = False, progress: Progress = lambda *_: None) -> Chart:
        holdings, fingerprints = self._holdings(), list[int]()
        if not (total := len(holdings.numbers)):
            raise UserError(_NOTHING_TO_MAP[self.source])
        if total > MOST_DOCUMENTS:
            raise UserError(f"A map holds at most {MOST_DOCUMENTS:,} documents, and there are {total:,}.")

        def read(texts: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
            for done, text in enumerate(texts):
                if not done % 1000:
                    progress(done, 2 * total)
                fingerprints.append(_fingerprint(text))
                yield text

        index = Index.of(read(holdings.texts(holdings.numbers.tolist())))
        earlier = None if fresh else self._earlier_places(holdings.numbers)
        layout = Layout.trained(index, holdings.numbers, grid, earlier, lambda done, of: progress(of + done, 2 * of))
        marks = np.array(fingerprints, np.uint32)
        build = self._store.save(self.source, holdings.revision, layout.grid, _arrays_of(layout, marks))
        self._built, self.latest = _Built(build, layout, marks), Chart(self.source, layout, holdings, self._crowded)
        return self.latest

    def current(self) -> Chart | None:
        """None if no map was built, or none of its documents is left."""
        built, latest = self._built, self.latest
        with self._store.database.transaction(write=False):
            build = self._store.build_of(self.source)
            if built is None or built.build != build:
                built, latest = self._load(build) if build else None, None
        if built is None or not len((holdings := self._holdings()).numbers):
            latest = None
        elif latest is None or not _have_the_same_texts(latest.holdings, holdings):
            latest = Chart(self.source, _level_with(built, holdings), holdings, self._crowded)
        elif latest.holdings is not holdings:
            latest = replace(latest, holdings=holdings)
        self._built, self.latest = built, latest
        return latest

    def _earlier_places(self, numbers: Ints) -> Floats | None:
        with self._store.database.transaction(write=False):
            if (build := self._store.build_of(self.source)) is None:
                return None
            before, cells = self._store.array(build, "numbers"), self._store.array(build, "cells")
        places = np.full((len(numbers), 2), np.nan)
        places[np.isin(numbers, before)] = Grid(build.rows, build.columns).places(cells[np.isin(before, numbers)])
        return places

    def _load(self, build: Build) -> _Built:
        def array(name: str) -> NDArray[Any]:
            return self._store.array(build, name)

        numbers, terms = array("numbers"), _lines_in(array("terms"))
        counts = csr_array((array("counts"), array("columns"), array("starts")), shape=(len(numbers), len(terms)))
        index = Index(terms, _lines_in(array("spellings")), counts)
        layout = Layout(Grid(build.rows, build.columns), index, numbers, array("cells"))
        return _Built(build, layout, array("fingerprints"))


def _level_with(built: _Built, holdings: Holdings) -> Layout:
    """Always from the map as it was built, so that every process places a document in the same cell."""
    layout = built.layout
    kept = np.flatnonzero(np.isin(layout.numbers, holdings.numbers))
    if holdings.revision != built.build.revision:
        now = np.fromiter(map(_fingerprint, holdings.texts(layout.numbers[kept].tolist())), np.uint32, len(kept))
        kept = kept[now == built.fingerprints[kept]]
    new = np.setdiff1d(holdings.numbers, layout.numbers[kept], assume_unique=True)
    if len(kept) == len(layout.numbers) and not len(new):
        return layout
    return layout.revised(kept, new, holdings.texts(new.tolist()))


def _have_the_same_texts(one: Holdings, other: Holdings) -> bool:
    return one is other or (one.revision == other.revision and np.array_equal(one.numbers, other.numbers))


def _fingerprint(text: tuple[str, str]) -> int:
    return crc32("\n".join(text).encode())


def _arrays_of(layout: Layout, fingerprints: Ints) -> dict[str, NDArray[Any]]:
    index = layout.index
    return {
        "numbers": layout.numbers,
        "cells": layout.cells,
        "fingerprints": fingerprints,
        "terms": _as_lines(index.terms),
        "spellings": _as_lines(index.spellings),
        "counts": index.counts.data,
        "columns": index.counts.indices,
        "starts": index.counts.indptr,
    }


def _as_lines(words: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join([*words, ""]).encode(), np.uint8)


def _lines_in(array: NDArray[np.uint8]) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]
