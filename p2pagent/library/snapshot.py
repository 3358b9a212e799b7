"""Everything that answers are made from, in memory and unchanging."""

from collections.abc import Iterable

import msgspec

from p2pagent.associations.spreading import Ranked, Spreader
from p2pagent.library.shelf import Shelf

NOTHING = Ranked([], [], [])


class Result(msgspec.Struct, frozen=True, gc=False):
    document: str
    url: str | None
    title: str
    peer: str | None  # the other repository's name, or None for a local document
    reason: str
    score: float


class PublicResult(msgspec.Struct, frozen=True, gc=False):
    """Without the score, from which an observer could work out single visits."""

    document: str
    url: str | None
    title: str
    peer: str | None
    reason: str


class Snapshot:
    def __init__(self, version: bytes, shelf: Shelf, spreader: Spreader) -> None:
        self.version = version
        self.shelf = shelf
        self.spreader = spreader

    def related(self, document: str, count: int) -> Ranked:
        number = self.shelf.find(document)
        return self.spreader.related(number, count) if number else NOTHING

    def recommend(self, documents: Iterable[str], count: int) -> Ranked:
        trail = list(filter(None, map(self.shelf.find, documents)))
        return self.spreader.recommend(trail, count) if trail else NOTHING

    def count_local_lists(self) -> int:
        return int((self.spreader.has_links() & (self.shelf.owner == 0)).sum())

    def results(self, ranked: Ranked) -> list[Result]:
        label = self.shelf.label
        return [Result(*label(number), reason, score) for number, score, reason in zip(*ranked, strict=True)]

    def public_results(self, ranked: Ranked) -> list[PublicResult]:
        label = self.shelf.label
        return [PublicResult(*label(number), reason) for number, _, reason in zip(*ranked, strict=True)]
