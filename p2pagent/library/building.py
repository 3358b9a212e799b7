"""Making snapshots from what is stored."""

import hashlib
from collections.abc import Sequence

import numpy as np

from p2pagent.associations.adjustments import without_copies, without_own_echo
from p2pagent.associations.links import evidence_in, links_from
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
from p2pagent.storage.database import Database
from p2pagent.storage.exposure import ExposureStore
from p2pagent.storage.ledger import LedgerStore
from p2pagent.storage.rows import RowStore


class Builder:
    def __init__(self, database: Database, memory: Memory, settings: Settings) -> None:
        self._db = database
        self._memory = memory
        self._settings = settings

    def snapshot(self, peers: dict[str, Card], latest: Snapshot | None) -> Snapshot:
        """The latest one, unless something that it depends on has changed."""
        memory = self._memory
        with self._db.transaction(write=False):
            settings = memory.settings
            version = hashlib.sha256(encode([memory.rows.revision(), settings.ranking, peers])).digest()
            if latest and latest.version == version:
                return latest
            shelf = Shelf.load(self._db, peers, self._settings)
            sums, clock, text = self._sums(), memory.clock, RowStore(self._db, "text_rows").read()
            vectors = memory.holograms.read(list(range(len(shelf.listed)))) if memory.holograms.chosen else None
        shown = shelf.listed & (shelf.same_as == np.arange(len(shelf.listed)))
        evidence = evidence_in(without_copies(sums, shelf.same_as, settings.rule), shelf.owner, clock, settings.rule)
        parts = links_from(evidence, shown, settings.ranking), settings.ranking, text_links(text, shown), shelf.same_as
        if vectors is None:
            return Snapshot(version, shelf, Spreader(*parts))

        def names(numbers: Sequence[int]) -> list[str]:
            return [shelf.label(number)[0] for number in numbers]

        return Snapshot(version, shelf, Resonator(*parts).remember(vectors * shown[:, None], names, settings.tuning))

    def _sums(self) -> Sums:
        exposure = np.array(ExposureStore(self._db).every(), np.int64)
        # The lasting secret is as old as this home's first visit, and so as its first list.
        began = min((secret.created for secret in LedgerStore(self._db).secrets("lasting")), default=0)
        return without_own_echo(self._memory.rows.read(), exposure, self._memory.clock - began, self._memory.rule)
