"""From the names in a batch to documents' numbers."""

from collections.abc import Sequence

import numpy as np

from p2pagent.associations.arrays import Ints
from p2pagent.documents.ids import IF_CATALOGUED
from p2pagent.documents.packed import hashes_of
from p2pagent.documents.visits import Batch
from p2pagent.storage.aliases import AliasStore
from p2pagent.storage.database import Database
from p2pagent.storage.documents import DocumentStore


class Numbering:
    """Remembers the names that it has looked up, and so must not outlive its transaction."""

    def __init__(self, database: Database) -> None:
        self._documents, self._aliases = DocumentStore(database), AliasStore(database)
        self._hashes = np.zeros(0, np.uint64)  # sorted
        self._found = np.zeros((2, 0), np.uint32)

    def numbers_and_items(self, batch: Batch) -> tuple[Ints, Ints]:
        """For each of a batch's documents: its own number, and that of the item which it names, or 0 if none."""
        hashes = hashes_of(batch.documents)
        order = hashes.argsort()
        places = self._hashes.searchsorted(hashes[order])
        is_known = places < len(self._hashes)
        is_known[is_known] = self._hashes[places[is_known]] == hashes[order[is_known]]
        found = np.zeros((2, len(hashes)), np.uint32)
        found[:, order[is_known]] = self._found[:, places[is_known]]

        new = np.sort(order[~is_known]).tolist()
        found[:, new] = self._looked_up([batch.documents[at] for at in new], [batch.urls[at] for at in new])
        kept = ~is_known & (found[0, order] > 0)
        self._hashes = np.insert(self._hashes, places[kept], hashes[order[kept]])
        self._found = np.insert(self._found, places[kept], found[:, order[kept]], axis=1)
        return found[0], found[1]

    def _looked_up(self, names: Sequence[str], urls: Sequence[str]) -> tuple[Ints, Ints]:
        items = np.zeros(len(names), np.int64)
        if self._documents.has_catalog():
            items[:] = self._aliases.items_named(names)
        wanted = np.ones(len(names), bool)
        if doubtful := [at for at, url in enumerate(urls) if url == IF_CATALOGUED and not items[at]]:
            wanted[doubtful] = [bool(number) for number in self._documents.find([names[at] for at in doubtful])]
        numbers, those = np.zeros(len(names), np.int64), np.flatnonzero(wanted).tolist()
        addresses = ["" if urls[at] == IF_CATALOGUED else urls[at] for at in those]
        numbers[those] = self._documents.numbers([names[at] for at in those], urls=addresses)
        if merged := numbers[(items > 0) & (items != numbers)].tolist():
            self._aliases.mark_merged(merged)
        return numbers, np.where(items > 0, items, numbers)
