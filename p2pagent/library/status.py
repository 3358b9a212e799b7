"""What a library agent knows, in figures."""

import msgspec
import numpy as np

from p2pagent.library.agent import LibraryAgent
from p2pagent.library.snapshot import Snapshot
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


def status_of(agent: LibraryAgent, snapshot: Snapshot) -> Status:
    with agent.database.transaction(write=False):
        is_local = np.zeros(agent.documents.highest_number() + 1, bool)
        is_local[agent.documents.numbers_of(LOCAL)] = True
        pairs = above_floor = with_peers = 0
        for sums in agent.memory.rows.in_parts():
            own = is_local[sums.source] & (sums.source != sums.target)
            pairs += int(own.sum())
            above_floor += int((own & (sums.readers() >= agent.settings.ranking.min_readers)).sum())
            with_peers += int((own & ~is_local[sums.target]).sum())
        listed = agent.documents.count_listed()
        return Status(
            id=agent.node.id,
            documents=agent.documents.count(),
            catalogued=listed.pop(LOCAL, 0),
            documents_with_lists=snapshot.count_local_lists(),
            associations=pairs,
            associations_above_floor=above_floor,
            associations_with_peers=with_peers,
            kept_visits=agent.memory.trails.visit_count(),
            latest_visit=agent.memory.clock or None,
            lines={fate.value: lines for fate, lines in LedgerStore(agent.database).tally().most_common()},
            groups=[roster.name for roster in agent.node.directory.rosters.values()],
            peers=len(agent.node.directory.peers()),
            peer_documents=sum(listed.values()),
            messages_waiting=sum(agent.node.store.waiting().values()),
        )
