"""All that an operator watches, gathered at one moment, for the dashboard and the metrics."""

from typing import NamedTuple

from p2pagent.library.agent import LibraryAgent
from p2pagent.library.snapshot import Snapshot
from p2pagent.library.trials import Comparison, compare, correlation
from p2pagent.storage.exposure import ExposureStore
from p2pagent.storage.harvests import Harvest, HarvestStore
from p2pagent.storage.ledger import LedgerStore
from p2pagent.storage.peers import Contact
from p2pagent.storage.traffic import TrafficStore


class PeerReport(NamedTuple):
    id: str
    name: str
    contact: Contact
    waiting: int
    documents: int
    sent: dict[str, int]


class Report(NamedTuple):
    lines: dict[str, int]
    by_day: dict[str, dict[int, int]]  # of visits, lists and clicks
    latest_visit: float
    documents: int  # local ones that may be shown
    with_lists: int
    has_catalog: bool
    hidden: list[int]
    peers: list[PeerReport]
    harvests: list[Harvest]
    comparisons: list[Comparison]
    correlation: float | None


def report_of(agent: LibraryAgent, snapshot: Snapshot) -> Report:
    """It reads no rows, so it is quick at any size."""
    database, node, shelf = agent.database, agent.node, snapshot.shelf
    with database.transaction(write=False):
        traffic, trials = TrafficStore(database), ExposureStore(database).trials()
        waiting, listed = node.store.waiting(), agent.documents.count_listed()
        return Report(
            lines={fate.value: lines for fate, lines in LedgerStore(database).tally().most_common()},
            by_day={what: traffic.by_day(what) for what in ("visits", "lists", "clicks")},
            latest_visit=agent.memory.clock,
            documents=len(shelf.local_listed),
            with_lists=int(snapshot.spreader.has_links()[shelf.local_listed].sum()),
            has_catalog=shelf.has_catalog,
            hidden=[number for number in agent.documents.hidden() if shelf.can_name(number)],
            peers=[
                PeerReport(
                    key,
                    peer.card.name,
                    node.store.contact(key),
                    waiting.get(key, 0),
                    listed.get(key, 0),
                    traffic.totals(key),
                )
                for key, peer in node.directory.peers().items()
            ],
            harvests=HarvestStore(database).current(agent.settings.repository.catalog_url, shelf.has_catalog),
            comparisons=compare(trials),
            correlation=correlation(trials),
        )
