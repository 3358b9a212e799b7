"""The library agent: learns from visits, talks to other libraries, and makes the snapshots that answer readers."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from p2pagent.associations.arrays import Flags
from p2pagent.associations.trails import VISIT, Trails
from p2pagent.documents.visits import STABLE_PREFIX, Batch, Fate
from p2pagent.library.building import Builder
from p2pagent.library.catalog import resolve_aliases
from p2pagent.library.gate import Ledger, NetworkCap
from p2pagent.library.handoff import Handoffs
from p2pagent.library.memory import Memory
from p2pagent.library.merging import merge_aliases
from p2pagent.library.namesakes import Namesakes
from p2pagent.library.numbering import Numbering
from p2pagent.library.publishing import Publishing
from p2pagent.library.readers import Pseudonyms
from p2pagent.library.snapshot import Snapshot
from p2pagent.network.changes import Card
from p2pagent.network.envelope import CLOCK_TOLERANCE
from p2pagent.network.messages import AskRelated, Related, RelatedDocument
from p2pagent.peers.directory import Peer
from p2pagent.peers.membership import Membership
from p2pagent.settings import Settings
from p2pagent.settings.section import DAY
from p2pagent.storage.aliases import AliasStore
from p2pagent.storage.documents import DocumentStore
from p2pagent.storage.ledger import LedgerStore
from p2pagent.storage.positions import PositionStore
from p2pagent.storage.traffic import TrafficStore

_EXCESS_WHILE_LEARNING = 2_000_000  # visits beyond keep_visits; making room rewrites most pages of the trails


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
        self._namesakes = Namesakes(node.database, self._pseudonyms)
        self._ledger = Ledger(node.database)
        self._network_cap = NetworkCap(settings.logs.network_cap)
        self.builder = Builder(node, self.memory)
        self.latest: Snapshot | None = None
        node.handle(AskRelated, self._answer_related)

    def learn(self, batch: Batch, dropped: Mapping[Fate, int] | None = None) -> Counter[Fate]:
        """Learn a batch of any size, and say where its visits went. `dropped` is what its reader already left out."""
        return self.learn_all([(batch, dropped or {})])

    def learn_all(self, batches: Iterable[tuple[Batch, Mapping[Fate, int]]]) -> Counter[Fate]:
        """All or none, and with each row rewritten only once."""
        total, numbering = Counter[Fate](), Numbering(self.database)
        with self.database.transaction():
            self._follow_catalog()
            self.memory.follow_settings()  # both may relearn, and so come before any change waits
            with self.memory.deferring():
                for batch, dropped in batches:
                    fates, now = Counter(dropped), self.node.world.clock()
                    timely = batch.time <= now + CLOCK_TOLERANCE
                    fates[Fate.FUTURE] += int((~timely).sum())
                    if timely.any() or batch.arrivals:
                        fates.update(self._learn(batch, numbering, timely, now))
                    if fates[Fate.LEARNED] or not fates[Fate.KNOWN]:
                        LedgerStore(self.database).add_to_tally({**fates, Fate.KNOWN: 0})
                    total += fates
                self.memory.make_room()
        return total

    def _learn(self, batch: Batch, numbering: Numbering, timely: Flags, now: float) -> Counter[Fate]:
        readers = self._pseudonyms.of(batch.readers)
        if batch.from_beacons:
            self._namesakes.join_beacons(batch.readers, readers, now)
        else:
            self._namesakes.join_log(batch, readers, now)
        numbers, items = numbering.numbers_and_items(batch)
        taken = np.flatnonzero(timely & (items[batch.document] > 0))
        fates = Counter({Fate.UNMATCHED: int(timely.sum()) - len(taken)})
        reader, document = batch.reader[taken], batch.document[taken]
        visits = np.zeros(len(taken), VISIT)
        visits["time"], visits["document"] = batch.time[taken], numbers[document]
        visits["action"], visits["rating"] = batch.action[taken], batch.rating[taken]
        visits["learned"], visits["mark"] = now // DAY, readers.marks[reader]

        known = new = np.zeros(0, bool)
        if len(taken):
            known, repeated = self._ledger.admit(visits, reader, readers)
            visits["document"] = items[document]  # only now, so that a new alias changes no fingerprint
            if batch.from_beacons:
                self._namesakes.note_views(batch, visits, reader)
            else:
                known |= self._namesakes.seen_by_beacon(batch, visits, reader, now) & ~repeated
            # nginx logs any login that a request claims, so a log's logins count for their network too.
            names = batch.readers
            if batch.browsers:
                names = [batch.browsers.get(at, name) for at, name in enumerate(names)]
            capped = self._network_cap.exceeded(visits, reader, names, readers.keys, ~known & ~repeated)
            new = ~(known | repeated | capped)
            fates.update(
                {Fate.DOUBLE_CLICK: int(repeated.sum()), Fate.KNOWN: int(known.sum()), Fate.CAPPED: int(capped.sum())}
            )
        if not (len(known) and known.all()):
            arrivals = (arrival for arrival in batch.arrivals if arrival.time <= now + CLOCK_TOLERANCE)
            self._handoffs.arrive((token, int(readers.keys[at]), time) for at, time, token in arrivals)
        fates.update(self._remember(Trails.sorted(readers.keys[reader[new]], visits.compress(new))))
        return fates

    def _remember(self, new: Trails) -> dict[Fate, int]:
        kept, double_clicks = self.memory.add(new)
        self._handoffs.forward(kept)
        self.memory.make_room(_EXCESS_WHILE_LEARNING)
        days, counts = np.unique(new.visits["time"][~new.double_clicks()].astype(np.int64) // DAY, return_counts=True)
        counts[-1:] -= counts.sum() - (len(new) - double_clicks)  # those that repeat a visit of an earlier batch
        TrafficStore(self.database).add("visits", dict(zip(days.tolist(), counts.tolist(), strict=True)))
        return {Fate.LEARNED: len(new) - double_clicks, Fate.DOUBLE_CLICK: double_clicks}

    def depart(self, reader: str, time: float, destination: str, token: bytes) -> None:
        """A reader follows a link, with this token on it, to the site of the member `destination`."""
        with self.database.transaction():
            readers = self._pseudonyms.of([reader])
            if not reader.startswith(STABLE_PREFIX):
                self._namesakes.join_beacons([reader], readers, time)
            self._handoffs.depart(token, int(readers.keys[0]), int(readers.marks[0]), time, destination)

    def tidy(self) -> None:
        """Delete what has been kept long enough."""
        with self.database.transaction():
            self.memory.expire(self.node.world.clock())
            self._pseudonyms.destroy_old_secrets()
            self._handoffs.forget_old()
            self._namesakes.forget_old(self.node.world.clock(), self.settings.keeping.keep_days)

    def libraries(self) -> dict[str, Peer]:
        return {key: peer for key, peer in self.node.directory.peers().items() if peer.card.kind == "library"}

    def cards(self) -> dict[str, Card]:
        return {key: peer.card for key, peer in self.libraries().items()}

    def reconcile(self) -> None:
        """Bring the sums into line with the settings, the rosters and the catalogue."""
        self._follow_catalog()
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

    def _follow_catalog(self) -> None:
        if AliasStore(self.database).unresolved(1):
            with self.database.transaction():
                resolve_aliases(self.database, self.settings)
                merge_aliases(self.database, self.memory)

    def snapshot(self) -> Snapshot:
        """The latest snapshot, made anew if anything has changed."""
        self.reconcile()
        self.latest = self.builder.snapshot(self.cards(), self.latest)
        return self.latest

    def _answer_related(self, _: Peer, question: AskRelated) -> Related:
        snapshot = self.latest or self.snapshot()
        results = snapshot.results(snapshot.recommend(question.urls, 4 * question.count))
        own = [(r.url, r.title) for r in results if r.url and r.peer is None and r.reason != "popular"]
        return Related(tuple(RelatedDocument(*document) for document in own[: question.count]))
