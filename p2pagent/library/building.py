"""Making snapshots from what is stored."""

import hashlib

from p2pagent.associations.links import evidence_in, links_from
from p2pagent.associations.spreading import Spreader
from p2pagent.library.memory import Memory
from p2pagent.library.shelf import Shelf
from p2pagent.library.snapshot import Snapshot
from p2pagent.library.texts import text_links
from p2pagent.network.changes import Card
from p2pagent.network.wire import encode
from p2pagent.settings import Settings
from p2pagent.storage.database import Database
from p2pagent.storage.rows import RowStore


class Builder:
    def __init__(self, database: Database, memory: Memory, settings: Settings) -> None:
        self._db = database
        self._memory = memory
        self._settings = settings

    def snapshot(self, peers: dict[str, Card], latest: Snapshot | None) -> Snapshot:
        """The latest one, unless something that it depends on has changed."""
        ranking = self._memory.settings.ranking
        with self._db.transaction(write=False):
            version = hashlib.sha256(encode([self._memory.rows.revision(), ranking, peers])).digest()
            if latest and latest.version == version:
                return latest
            shelf = Shelf.load(self._db, peers, self._settings)
            sums, clock = self._memory.rows.read(), self._memory.clock
            text = RowStore(self._db, "text_rows").read()
        links = links_from(evidence_in(sums, shelf.owner, clock, self._memory.rule), shelf.listed, ranking)
        return Snapshot(version, shelf, Spreader(links, ranking, text_links(text, shelf.listed)))
