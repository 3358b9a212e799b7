"""The library agent: learns from visits, talks to other libraries, and makes the snapshots that answer readers."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from p2pagent.associations.arrays import Ints
from p2pagent.associations.trails import VISIT, Trails
from p2pagent.documents.ids import Token
from p2pagent.documents.visits import Batch, Fate
from p2pagent.library.building import Builder
from p2pagent.library.gate import Ledger, NetworkCap
from p2pagent.library.handoff import Handoffs
from p2pagent.library.memory import Memory
from p2pagent.library.publishing import Publishing
from p2pagent.library.readers import Pseudonyms
from p2pagent.library.snapshot import Snapshot
from p2pagent.network.envelope import CLOCK_TOLERANCE
from p2pagent.network.messages import AskRelated, Related, RelatedDocument
from p2pagent.peers.directory import Peer
from p2pagent.peers.membership import Membership
from p2pagent.settings import Settings
from p2pagent.settings.section import DAY
from p2pagent.storage.documents import DocumentStore
from p2pagent.storage.ledger import LedgerStore
from p2pagent.storage.positions import PositionStore


class LibraryAgent:
    def __init__(self, membership: Membership, settings: Settings) -> None:
        self.membership = membership
        self.node = node = membership.node
        self.settings = settings
        self.database = node.database
        self.documents = DocumentStore(node.database)
        self.memory = Memory(node.database, settings)
        self.publishing = Publishing(node, self.memory, settings)
        self._handoffs = Handoffs(node, self.memory, settings.forwarding)
        self._pseudonyms = Pseudonyms(node.database, settings.keeping, node.world)
        self._ledger = Ledger(node.database)
        self._network_cap = NetworkCap(settings.logs.network_cap)
        self.builder = Builder(node.database, self.memory, settings)
        self.latest: Snapshot | None = None
        node.handle(AskRelated, self._answer_related)

    def learn(self, batch: Batch, dropped: Mapping[Fate, int] | None = None) -> Counter[Fate]:
        """Learn a batch of any size, and say where its visits went. `dropped` is what its reader already left out."""
        fates, now = Counter(dropped), self.node.world.clock()
        with self.database.transaction():
            timely = np.flatnonzero(batch.time <= now + CLOCK_TOLERANCE)
            fates[Fate.FUTURE] += len(batch.time) - len(timely)
            if len(timely):
                fates.update(self._learn(batch, timely, now))
            if fates[Fate.LEARNED] or not fates[Fate.KNOWN]:
                LedgerStore(self.database).add_to_tally({**fates, Fate.KNOWN: 0})
        return +fates

    def _learn(self, batch: Batch, timely: Ints, now: float) -> Counter[Fate]:
        readers, reader = self._pseudonyms.of(batch.readers), batch.reader[timely]
        numbers = np.array(self.documents.numbers(batch.documents, urls=batch.urls))
        visits = np.zeros(len(timely), VISIT)
        visits["time"], visits["document"] = batch.time[timely], numbers[batch.document[timely]]
        visits["action"], visits["rating"] = batch.action[timely], batch.rating[timely]
        visits["learned"], visits["mark"] = now // DAY, readers.marks[reader]

        known, repeated = self._ledger.admit(visits, reader, readers)
        capped = self._network_cap.exceeded(visits, reader, batch.readers, ~known & ~repeated)
        new = ~(known | repeated | capped)
        self._handoffs.arrive(
            (token, int(readers.keys[batch.reader[at]]), float(batch.time[at]))
            for at, token in batch.tokens.items()
            if not known.all() and batch.time[at] <= now + CLOCK_TOLERANCE
        )
        kept, double_clicks = self.memory.add(Trails.sorted(readers.keys[reader[new]], visits.compress(new)))
        self._handoffs.forward(kept)
        self.memory.make_room()
        return Counter(
            {
                Fate.LEARNED: int(new.sum()) - double_clicks,
                Fate.DOUBLE_CLICK: int(repeated.sum()) + double_clicks,
                Fate.KNOWN: int(known.sum()),
                Fate.CAPPED: int(capped.sum()),
            }
        )

    def depart(self, reader: str, time: float, destination: str, token: bytes) -> None:
        """A reader follows a link, with this token on it, to the site of the member `destination`."""
        with self.database.transaction():
            readers = self._pseudonyms.of([reader])
            self._handoffs.depart(token, int(readers.keys[0]), int(readers.marks[0]), time, destination)

    def arrive(self, reader: str, time: float, token: Token) -> None:
        """A reader comes with a token to a page that is no document."""
        with self.database.transaction():
            self._handoffs.arrive([(token, int(self._pseudonyms.of([reader]).keys[0]), time)])

    def tidy(self) -> None:
        """Delete what has been kept long enough."""
        with self.database.transaction():
            self.memory.expire(self.node.world.clock())
            self._pseudonyms.destroy_old_secrets()
            self._handoffs.forget_old()

    def libraries(self) -> dict[str, Peer]:
        return {key: peer for key, peer in self.node.directory.peers().items() if peer.card.kind == "library"}

    def reconcile(self) -> None:
        """Bring the sums into line with the settings and the rosters."""
        members = {member for roster in self.node.directory.rosters.values() for member in roster.members}
        gone = [peer for peer in self.documents.peers() if peer not in members]
        if gone or self.memory.needs_relearning():
            with self.database.transaction():
                if gone:
                    self.memory.forget_documents([n for peer in gone for n in self.documents.numbers_of(peer)])
                for peer in gone:
                    self.documents.delete(peer)
                    PositionStore(self.database).save_subscription(peer, b"")
                self.memory.follow_settings()

    def snapshot(self) -> Snapshot:
        """The latest snapshot, made anew if anything has changed."""
        self.reconcile()
        self.latest = self.builder.snapshot({key: peer.card for key, peer in self.libraries().items()}, self.latest)
        return self.latest

    def _answer_related(self, _: Peer, question: AskRelated) -> Related:
        snapshot = self.latest or self.snapshot()
        results = snapshot.results(snapshot.recommend(question.urls, 4 * question.count))
        own = [(r.url, r.title) for r in results if r.url and r.peer is None and r.reason != "popular"]
        return Related(tuple(RelatedDocument(*document) for document in own[: question.count]))
