"""Making snapshots from what is stored."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import fields

import numpy as np

from p2pagent.associations.adjustments import without_copies, without_own_echo
from p2pagent.associations.arrays import Flags
from p2pagent.associations.evidence import Evidence
from p2pagent.associations.links import Links, links_from
from p2pagent.associations.spreading import Spreader
from p2pagent.associations.sums import Sums
from p2pagent.holographic.memory import Resonator
from p2pagent.library.memory import Memory
from p2pagent.library.shelf import Shelf
from p2pagent.library.snapshot import Snapshot
from p2pagent.library.texts import text_links
from p2pagent.network.changes import Card
from p2pagent.network.wire import encode
from p2pagent.settings import Settings
from p2pagent.storage.cache import ArrayCache
from p2pagent.storage.database import Database
from p2pagent.storage.exposure import ExposureStore
from p2pagent.storage.ledger import LedgerStore
from p2pagent.storage.rows import ROWS_AT_ONCE, RowStore

_WORTH_CACHING = 100_000  # sums
_CACHE_FORMAT = 1  # raise it when the same sums and settings come to give other links


class Builder:
    def __init__(self, database: Database, memory: Memory, settings: Settings) -> None:
        self._db = database
        self._memory = memory
        self._settings = settings
        self._cache = ArrayCache(database, "links")

    def snapshot(self, peers: dict[str, Card], latest: Snapshot | None) -> Snapshot:
        """The latest one, unless something that it depends on has changed."""
        memory = self._memory
        with self._db.transaction(write=False):
            settings, revision = memory.settings, memory.rows.revision()
            version = hashlib.sha256(encode([revision, settings.ranking, peers])).digest()
            if latest and latest.version == version:
                return latest
            shelf = Shelf.load(self._db, peers, self._settings)
            shown = shelf.listed & (shelf.same_as == np.arange(len(shelf.listed)))
            links = self._links(version, shelf, shown, may_save=latest is None)
            text = text_links(RowStore(self._db, "text_rows").read(), shown)
            vectors = memory.holograms.read(list(range(len(shown)))) if memory.holograms.chosen else None
        parts = links, settings.ranking, text, shelf.same_as
        if vectors is None:
            return Snapshot(version, shelf, Spreader(*parts))

        def names(numbers: Sequence[int]) -> list[str]:
            return [shelf.label(number)[0] for number in numbers]

        return Snapshot(version, shelf, Resonator(*parts).remember(vectors * shown[:, None], names, settings.tuning))

    def _links(self, version: bytes, shelf: Shelf, shown: Flags, may_save: bool) -> Links:
        """The first snapshot of a process is cached, so that a run of commands builds it once."""
        settings, clock = self._memory.settings, self._memory.clock
        arrays = [array.tobytes() for array in (shown, shelf.same_as, shelf.owner)]
        key = hashlib.sha256(encode([_CACHE_FORMAT, version, clock, settings.rule, *arrays])).digest()
        if cached := self._cache.read(key):
            return Links(**cached)
        evidence = Evidence(self._corrected_sums(shelf), shelf.owner, clock, settings.rule)
        links = links_from(evidence, evidence.pairs(), shown, settings.ranking)
        if may_save and len(evidence) >= _WORTH_CACHING:
            self._cache.write(key, {field.name: getattr(links, field.name) for field in fields(links)})
        return links

    def _corrected_sums(self, shelf: Shelf) -> Iterator[Sums]:
        rule, exposure = self._memory.rule, np.array(ExposureStore(self._db).every(), np.int64)
        # The lasting secret is as old as this home's first visit, and so as its first list.
        began = min((secret.created for secret in LedgerStore(self._db).secrets("lasting")), default=0)
        seconds = self._memory.clock - began
        # Copies of one document are read together, so that their rows can be added.
        order = np.argsort(shelf.same_as, kind="stable")
        for part in np.split(
            order, np.searchsorted(shelf.same_as[order], range(ROWS_AT_ONCE, len(order), ROWS_AT_ONCE))
        ):
            sums = without_own_echo(self._memory.rows.read(part.tolist()), exposure, seconds, rule)
            yield without_copies(sums, shelf.same_as, rule)
