from pytest import approx

from p2pagent.documents.visits import Batch, Visit, passing_reader
from p2pagent.library import memory
from p2pagent.library.live import Event, learn_events
from p2pagent.storage.ledger import LedgerStore
from tests.support.network import NOW, read, sums_of

DAY = 86_400
SIMPLE = {"base_weight": 0, "half_life_days": 0, "reader_cap": 0}


def test_trails_are_deleted_and_what_they_taught_survives_relearning(network):
    agent = network.add("a", **SIMPLE)
    read(agent, "early", "ab")
    network.now += 60 * DAY
    read(agent, "late", "ac", start=network.now - DAY)
    network.now += 31 * DAY
    agent.tidy()
    assert agent.memory.trails.visit_count() == 2
    doubled = network.add("a", agent.database, **SIMPLE, near_weight=2)
    assert sums_of(doubled) == approx({("a", "b"): 1, ("a", "c"): 2})


def test_only_so_many_visits_are_kept(network):
    agent = network.add("a", **SIMPLE, keep_visits=1000)
    for part in range(3):
        visits = [Visit(f"={part} {n}", NOW - DAY + part * 100 + at, "ab"[at]) for n in range(300) for at in (0, 1)]
        agent.learn(Batch.of(visits))
    assert 900 <= agent.memory.trails.visit_count() <= 1000
    assert sums_of(network.add("a", agent.database, **SIMPLE, window=3)) == approx({("a", "b"): 900})


def test_a_tireless_readers_oldest_visits_are_settled(network, monkeypatch):
    whole = network.add("whole", **SIMPLE, window=2)
    read(whole, "r", "abcdefghij")
    monkeypatch.setattr(memory, "MAX_VISITS_PER_READER", 4)
    agent = network.add("a", **SIMPLE, window=2)
    read(agent, "r", "abcdefg")
    read(agent, "r", "hij", start=NOW - 100_000 + 7 * 60)
    assert agent.memory.trails.visit_count() == 4
    assert sums_of(network.add("a", agent.database, **SIMPLE, window=2, row_limit=99)) == approx(sums_of(whole))


def test_a_visit_is_recognised_after_its_trail_and_secrets_are_gone(network):
    agent = network.add("a")
    batch = Batch.of([Visit(passing_reader("192.0.2.1", "x"), NOW - 99 + at, "ab"[at]) for at in (0, 1)])
    agent.learn(batch)
    before, secret = sums_of(agent), LedgerStore(agent.database).secrets("daily")[0]
    for days in (1.5, 3, 400):
        network.now = NOW + days * DAY
        agent.tidy()
        assert agent.learn(batch) == {"already_learned": 2}
        assert (secret in LedgerStore(agent.database).secrets("daily")) == (days < 2)
    assert sums_of(agent) == before
    assert agent.memory.trails.visit_count() == 0


def test_readers_who_act_alike_in_the_same_second_are_all_learned(network):
    agent = network.add("a", **SIMPLE)
    for part in range(2):
        agent.learn(Batch.of([Visit(f"={part} {n}", NOW - 99 + at, "ab"[at]) for n in range(200) for at in (0, 1)]))
    assert sums_of(agent) == approx({("a", "b"): 400})


def test_a_trail_continues_across_the_rotation_of_the_secret(network):
    agent, reader = network.add("a", **SIMPLE), passing_reader("192.0.2.1", "x")
    read(agent, "someone else", "x")
    for offset, document in ((DAY - 60, "a"), (DAY + 60, "b")):
        network.now = NOW + offset
        agent.learn(Batch.of([Visit(reader, network.now, document)]))
    assert len(LedgerStore(agent.database).secrets("daily")) == 2
    assert sums_of(agent) == approx({("a", "b"): 1})


def test_single_visits_share_the_ledgers_rows_and_are_still_recognised(network):
    agent = network.add("a")
    batches = [Batch.of([Visit(f"={n}", NOW - 9000 + 40 * (n * 7 % 30), "a")]) for n in range(30)]
    assert [agent.learn(batch) for batch in batches] == [{"learned": 1}] * 30
    assert agent.database.value("SELECT count(*) FROM ledger") == 1
    assert [agent.learn(batch) for batch in batches] == [{"already_learned": 1}] * 30


def test_a_site_that_gives_an_id_beside_a_url_still_gets_the_urls_action(network):
    agent = network.add("a", **SIMPLE)
    learn_events(agent, [Event("r", "a", time=0), Event("r", "b", "/files/b.pdf", time=60)])
    assert sums_of(agent) == approx({("a", "b"): 1.5})
