"""One person, seen by both the log and the widget."""

import pytest

from p2pagent.formats.catalog import Record
from p2pagent.library.catalog import import_records
from p2pagent.library.live import Beacon, BeaconLearner, Sighting
from p2pagent.library.trials import Tickets
from p2pagent.logs.access import AccessLog
from p2pagent.logs.conduct import Conduct
from p2pagent.logs.frames import batch_of
from p2pagent.settings.section import DAY
from p2pagent.storage.ledger import LedgerStore
from tests.support.logs import START, line
from tests.support.network import related, sums_of
from tests.support.processes import BROWSER

FORMATS = {"combined": {}, "login": {"login": "u1"}, "common": {"agent": None}, "both": {"login": "u1", "agent": None}}


def log(agent, second, target, address="192.0.2.1", /, **form):
    parsed = AccessLog(agent.settings).parse(line(address, second, target, **form).encode())
    agent.learn(*batch_of([parsed], Conduct()))


def beacon(agent, second, url, address="192.0.2.1", **more):
    learner = BeaconLearner(agent, Tickets(agent.database, agent.node.world.random))
    learner.learn(agent.snapshot().shelf, [Sighting(Beacon(url, **more), address, BROWSER, START + second)])


@pytest.fixture
def agent(network):
    network.now = START + 200
    agent = network.add("a")
    import_records(agent.database, [Record(f"/{name}", name) for name in "abc"])
    return agent


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("order", ["log first", "beacon first", "log that night", "log next week"])
@pytest.mark.slow
def test_a_visit_seen_by_both_counts_once(network, agent, form, order):
    pages = {0: "/a", 60: "/b"}
    for second, page in pages.items():
        if order == "log first":
            log(agent, second, page, **form)
        beacon(agent, second + 2, page)
        if order == "beacon first":
            log(agent, second, page, **form)
    network.now += {"log that night": 0.9 * DAY, "log next week": 7 * DAY}.get(order, 0)
    agent.tidy()
    for second, page in pages.items():
        log(agent, second, page, **form)
    assert LedgerStore(agent.database).tally()["learned"] == 2
    assert next(agent.memory.rows.in_parts()).readers().max() == 1
    assert related(agent, "/a") == []
    log(agent, 0, "/a", "198.51.100.2", **form | {"login": "-"})
    log(agent, 60, "/b", "198.51.100.2", **form | {"login": "-"})
    assert related(agent, "/a") == ["/b"]


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
def test_what_only_one_of_them_sees_joins_the_same_trail(agent, form):
    log(agent, 0, "/a", **form)
    beacon(agent, 60, "/b")
    log(agent, 120, "/c", **form)
    assert sums_of(agent).keys() == {("/a", "/b"), ("/a", "/c"), ("/b", "/c")}


@pytest.mark.parametrize(("landing", "status"), [("/old", 301), ("/", 200)])
def test_a_token_counts_on_a_redirect_and_on_a_page_that_is_no_document(network, landing, status):
    network.now = START + 200
    a, b = network.group("a", "b", document_pattern="^/item")
    log(a, 0, "/item1", login="u1")
    token = f"?p2pagent={a.node.id}.{'7' * 32}"
    beacon(a, 50, "/item1", leaving=f"https://b.example{landing}{token}")
    log(b, 51, landing + token, status=status)
    log(b, 60, "/item2")
    network.settle()
    assert sums_of(a).keys() == {("/item1", "/item2")}
