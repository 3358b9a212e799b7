"""What a library agent knows, in figures."""

import msgspec
import numpy as np

from p2pagent.library.agent import LibraryAgent
from p2pagent.storage.documents import LOCAL
from p2pagent.storage.ledger import LedgerStore


class Status(msgspec.Struct):
    id: str
    documents: int
    catalogued: int
    documents_with_lists: int
    associations: int
    associations_above_floor: int
    associations_with_peers: int
    kept_visits: int
    latest_visit: float | None
    lines: dict[str, int]  # all that were ever read, by where they went
    groups: list[str]
    peers: int
    peer_documents: int
    messages_waiting: int


def status_of(agent: LibraryAgent) -> Status:
    snapshot = agent.snapshot()
    with agent.database.transaction(write=False):
        local = agent.documents.numbers_of(LOCAL)
        sums = agent.memory.rows.read(local)
        pairs, listed = sums.where(sums.source != sums.target), agent.documents.count_listed()
        return Status(
            id=agent.node.id,
            documents=agent.documents.count(),
            catalogued=listed.pop(LOCAL, 0),
            documents_with_lists=snapshot.count_local_lists(),
            associations=len(pairs),
            associations_above_floor=int((pairs.readers() >= agent.settings.ranking.min_readers).sum()),
            associations_with_peers=int(np.isin(pairs.target, local, invert=True).sum()),
            kept_visits=agent.memory.trails.visit_count(),
            latest_visit=agent.memory.clock or None,
            lines={fate.value: lines for fate, lines in LedgerStore(agent.database).tally().most_common()},
            groups=[roster.name for roster in agent.node.directory.rosters.values()],
            peers=len(agent.node.directory.peers()),
            peer_documents=sum(listed.values()),
            messages_waiting=sum(agent.node.store.waiting().values()),
        )
