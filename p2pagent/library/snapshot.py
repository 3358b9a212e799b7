"""Everything that answers are made from, unchanging."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from p2pagent.associations.spreading import Ranked, Spreader
from p2pagent.library.shelf import Shelf

NOTHING = Ranked([], [], [])
_TO_CHOOSE_FROM = 200  # further results, where some will be left out


def ranked_of(entries: Sequence[tuple[int, float, str]]) -> Ranked:
    return Ranked(*map(list, zip(*entries, strict=True))) if entries else NOTHING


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


class Version(NamedTuple):
    terms: str  # stands for the settings and the members
    listing: str  # changes with the catalogue, and with what the operator hides or pins
    learning: str

    def shows_the_same_as(self, other: "Version") -> bool:
        """If so, the older of the two lacks some visits, but has nothing that may no longer be shown."""
        return (self.terms, self.listing) == (other.terms, other.listing)


class Snapshot:
    def __init__(self, version: Version, shelf: Shelf, spreader: Spreader) -> None:
        self.version = version
        self.shelf = shelf
        self.spreader = spreader

    def related(self, document: str, count: int) -> Ranked:
        """What the operator pinned comes first."""
        if not (number := self.shelf.find(document)):
            return NOTHING
        if not (self.shelf.within_collection or number in self.shelf.pins):
            return self.spreader.related(number, count)
        ranked = self._within_collection(number, self.spreader.related(number, count + _TO_CHOOSE_FROM))
        pinned = [target for target in self.shelf.pins.get(number, ()) if self.shelf.listed[target]]
        top = max(ranked.scores, default=1.0)
        rest = [entry for entry in zip(*ranked, strict=True) if entry[0] not in pinned]
        return ranked_of([*((target, top, "pinned") for target in pinned), *rest][:count])

    def recommend(self, documents: Iterable[str], count: int, steps: int | None = None) -> Ranked:
        if not (trail := list(filter(None, map(self.shelf.find, documents)))):
            return NOTHING
        if not self.shelf.within_collection:
            return self.spreader.recommend(trail, count, steps)
        ranked = self._within_collection(trail[-1], self.spreader.recommend(trail, count + _TO_CHOOSE_FROM, steps))
        return ranked_of(list(zip(*ranked, strict=True))[:count])

    def may_follow(self, source: int, target: int) -> bool:
        """False if lists keep within a collection, and the target is in none of the source's."""
        own = self.shelf.within_collection and self.shelf.collections_of(source)
        return not own or not own.isdisjoint(self.shelf.collections_of(target))

    def _within_collection(self, source: int, ranked: Ranked) -> Ranked:
        return ranked_of([entry for entry in zip(*ranked, strict=True) if self.may_follow(source, entry[0])])

    def count_local_lists(self) -> int:
        return int((self.spreader.has_links() & (self.shelf.owner == 0)).sum())

    def results(self, ranked: Ranked) -> list[Result]:
        entries = zip(self.shelf.labels(ranked.documents), ranked.reasons, ranked.scores, strict=True)
        return [Result(name, url, title, peer, reason, score) for (name, url, title, peer), reason, score in entries]

    def public_results(self, ranked: Ranked) -> list[PublicResult]:
        entries = zip(self.shelf.labels(ranked.documents), ranked.reasons, strict=True)
        return [PublicResult(name, url, title, peer, reason) for (name, url, title, peer), reason in entries]
