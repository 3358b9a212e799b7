"""Similar documents and clusters, worked out from one snapshot when they are first asked for."""

from functools import cached_property

import msgspec

from p2pagent.associations.spreading import READERS, Ranked
from p2pagent.associations.structure import Likeness, clusters_in, telling_words
from p2pagent.documents.terms import words
from p2pagent.library.snapshot import NOTHING, Result, Snapshot
from p2pagent.library.texts import described
from p2pagent.storage.database import Database

LABELS = 5
AUTHORITIES = 5
_DOCUMENTS_READ = 300  # of each cluster, the most authoritative, for its labels


class Cluster(msgspec.Struct, frozen=True):
    labels: list[str]
    authorities: list[Result]
    documents: list[str]  # all of them, in order of authority


class Structure:
    def __init__(self, database: Database, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._db = database

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.snapshot.spreader.links, self.snapshot.shelf.listed)

    def similar(self, document: str, count: int) -> Ranked:
        shelf = self.snapshot.shelf
        number = shelf.find(document)
        return self.likeness.similar(int(shelf.same_as[number]), count) if number else NOTHING

    def clusters(self, count: int | None = None) -> list[Cluster]:
        snapshot, label = self.snapshot, self.snapshot.shelf.label
        found = [cluster.tolist() for cluster in clusters_in(snapshot.spreader.links, snapshot.shelf.listed, count)]
        texts = dict(described(self._db, [number for cluster in found for number in cluster[:_DOCUMENTS_READ]]))
        vocabularies = [
            [_words_of(texts.get(n) or label(n)[0]) for n in cluster[:_DOCUMENTS_READ]] for cluster in found
        ]
        clusters = []
        for cluster, labels in zip(found, telling_words(vocabularies, LABELS), strict=True):
            leading = cluster[:AUTHORITIES]
            ranked = Ranked(leading, [1 / rank for rank, _ in enumerate(leading, 1)], [READERS] * len(leading))
            clusters.append(Cluster(labels, snapshot.results(ranked), [label(number)[0] for number in cluster]))
        return clusters


def _words_of(text: str) -> set[str]:
    return {word.lower() for word in words(text) if not word.isdigit() and len(word.encode()) > 2}
