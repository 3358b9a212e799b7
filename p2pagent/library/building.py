"""Making snapshots from what is stored. A large one is saved, and any process can then open it at once."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import fields

import numpy as np

from p2pagent.associations.adjustments import without_copies, without_own_echo
from p2pagent.associations.arrays import Flags, Ints
from p2pagent.associations.evidence import Evidence
from p2pagent.associations.links import Links, links_from
from p2pagent.associations.spreading import Spreader
from p2pagent.associations.sums import ROWS_AT_ONCE, Sums
from p2pagent.documents.packed import Array
from p2pagent.holographic.memory import Resonator
from p2pagent.library.memory import Memory
from p2pagent.library.shelf import Shelf
from p2pagent.library.shelving import Shelved, shelved
from p2pagent.library.snapshot import Snapshot, Version
from p2pagent.library.texts import text_links
from p2pagent.network.changes import Card
from p2pagent.network.wire import encode
from p2pagent.peers.node import Node
from p2pagent.storage.cache import ArrayCache, Cached
from p2pagent.storage.documents import DocumentStore
from p2pagent.storage.exposure import ExposureStore
from p2pagent.storage.ledger import LedgerStore
from p2pagent.storage.sheets import FiledSheets

WORTH_SAVING = 4 << 20  # bytes in the database; a smaller one's snapshot is built in a moment
LARGE_HOME_BYTES = 16 << 20  # from here on, building one costs more than starting a process
SLOW_HOME_BYTES = 128 << 20  # and from here on, more than a second, for which no question and no restart should wait
_FORMAT = 1  # raise it when the same store and settings come to give other arrays


class Builder:
    def __init__(self, node: Node, memory: Memory) -> None:
        self.is_for_serving = False  # then a saved snapshot is read into memory
        self._node, self._db = node, node.database
        self._memory = memory
        self._cache = ArrayCache(node.database, "lists")

    def version(self, peers: Mapping[str, Card]) -> Version:
        """What a snapshot made now would have."""
        with self._db.transaction(write=False):
            settings, fact = self._memory.settings, self._db.fact
            home = _FORMAT, self._node.id, fact("restored")
            terms = home, settings.ranking, settings.rule, settings.serving.site_url, peers
            listing = fact("text_revision"), DocumentStore(self._db).pins()
            learning = f"{fact('revision')} {fact('data_clock')}"
            return Version(_digest(terms), _digest(listing), learning)

    def snapshot(self, peers: Mapping[str, Card], latest: Snapshot | None) -> Snapshot:
        """The latest one or the saved one, unless something that it depends on has changed."""
        with self._db.transaction(write=False):
            version = self.version(peers)
            if latest and latest.version == version:
                return latest
            if saved := self._saved(peers, lambda found: found == version):
                return saved
            arrays = self._arrays(peers)
            snapshot = self._opened(version, arrays, peers)
        if self._db.size() >= WORTH_SAVING:
            self._cache.write(Cached(version, arrays))
        return snapshot

    def saved(self, peers: Mapping[str, Card]) -> Snapshot | None:
        """The saved one, however old, if it was made on the present terms."""
        return self._saved(peers, lambda found: found.terms == self.version(peers).terms)

    def recent(self, peers: Mapping[str, Card]) -> Snapshot | None:
        """The saved one, if it lacks nothing but visits."""
        return self._saved(peers, lambda found: found.shows_the_same_as(self.version(peers)))

    def _saved(self, peers: Mapping[str, Card], will_do: Callable[[Version], bool]) -> Snapshot | None:
        with self._db.transaction(write=False):
            saved = self._cache.read(lambda key: will_do(Version._make(key)), whole=self.is_for_serving)
            return saved and self._opened(Version._make(saved.key), saved.arrays, peers)

    def _arrays(self, peers: Mapping[str, Card]) -> dict[str, Array]:
        settings = self._memory.settings
        shelf = shelved(self._db, peers, settings.serving.site_url)
        shown = _shown(shelf)
        with closing(FiledSheets(self._db)) as sheets:
            sums = self._corrected_sums(shelf.same_as)
            evidence = Evidence(sums, shelf.owner, self._memory.clock, settings.rule, sheets)
            links = links_from(evidence, evidence.pairs(), shown, settings.ranking)
        arrays = shelf._asdict()
        for name, matrix in (("readers", links), ("text", text_links(self._db, shown))):
            arrays |= {f"{name} {field.name}": getattr(matrix, field.name) for field in fields(Links) if matrix}
        for array in arrays.values():
            array.flags.writeable = False  # as a saved one's are
        return arrays

    def _opened(self, version: Version, arrays: Mapping[str, Array], peers: Mapping[str, Card]) -> Snapshot:
        def matrix(name: str) -> Links:
            return Links(*(arrays[f"{name} {field.name}"] for field in fields(Links)))

        def names(numbers: Sequence[int]) -> list[str]:
            return [label[0] for label in shelf.labels(numbers)]

        settings, holograms = self._memory.settings, self._memory.holograms
        packed = Shelved._make(arrays[name] for name in Shelved._fields)
        shelf = Shelf(packed, peers, settings)
        parts = matrix("readers"), settings.ranking, matrix("text") if "text starts" in arrays else None, shelf.same_as
        if not holograms.chosen:
            return Snapshot(version, shelf, Spreader(*parts))
        vectors = holograms.read(list(range(len(shelf.listed)))) * _shown(packed)[:, None]
        return Snapshot(version, shelf, Resonator(*parts).remember(vectors, names, settings.tuning))

    def _corrected_sums(self, same_as: Ints) -> Iterator[Sums]:
        rule, exposure = self._memory.rule, np.array(ExposureStore(self._db).every(), np.int64)
        # The lasting secret is as old as this home's first visit, and so as its first list.
        began = min((secret.created for secret in LedgerStore(self._db).secrets("lasting")), default=0)
        seconds = self._memory.clock - began
        # Copies of one document are read together, so that their rows can be added.
        order = np.argsort(same_as, kind="stable")
        has_copies = (same_as != np.arange(len(same_as))).any()
        for part in np.split(order, np.searchsorted(same_as[order], range(ROWS_AT_ONCE, len(order), ROWS_AT_ONCE))):
            sums = without_own_echo(self._memory.rows.read(part.tolist()), exposure, seconds, rule)
            yield without_copies(sums, same_as, rule) if has_copies else sums


def _digest(values: object) -> str:
    return hashlib.sha256(encode(values)).hexdigest()


def _shown(shelf: Shelved) -> Flags:
    shown: Flags = shelf.listed & (shelf.same_as == np.arange(len(shelf.listed)))
    return shown
