from random import Random

from pytest import approx

from p2pagent.associations import evidence, pending, rule
from p2pagent.documents.visits import Batch, Visit, passing_reader
from p2pagent.library import building
from p2pagent.storage import sheets
from tests.support.network import NOW, read, related


def recommended(agent, trail, count=10):
    snapshot = agent.snapshot()
    return [(result.document, result.reason) for result in snapshot.results(snapshot.recommend(trail, count))]


def read_by(agent, readers, documents):
    for reader in range(readers):
        read(agent, f"{documents}{reader}", documents)


def test_lists_keep_to_the_planted_topic(network):
    agent, random = network.add("a"), Random(0)
    for reader in range(150):
        read(agent, str(reader), [f"{reader % 5}-{paper}" for paper in random.sample(range(8), 4)])
    for topic in range(5):
        assert {name[0] for name in related(agent, f"{topic}-0", 5)} == {str(topic)}
        found = recommended(agent, [f"{topic}-1", f"{topic}-2"], 6)
        assert {name for name, _ in found} == {f"{topic}-{paper}" for paper in (0, 3, 4, 5, 6, 7)}


def test_activation_spreads_and_popular_documents_only_pad_recommend(network):
    agent = network.add("a")
    for documents in ("ab", "bc", "xy"):
        read_by(agent, 4, documents)
    assert related(agent, "a") == ["b"]
    found = recommended(agent, ["a"])
    assert found[:2] == [("b", "readers"), ("c", "readers")]
    assert sorted(found[2:]) == [("x", "popular"), ("y", "popular")]
    one_step = network.add("a", agent.database, spread_steps=1)
    assert ("c", "popular") in recommended(one_step, ["a"])


def test_the_latest_document_of_a_trail_has_most_say(network):
    agent = network.add("a")
    read_by(agent, 4, "ab")
    read_by(agent, 4, "xy")
    assert [name for name, _ in recommended(agent, ["a", "x"])] == ["y", "b"]
    assert [name for name, _ in recommended(agent, ["x", "unknown", "a"])] == ["b", "y"]
    assert recommended(agent, ["unknown"]) == []


def test_the_backward_direction_is_a_setting(network):
    agent = network.add("a")
    read_by(agent, 4, "ab")
    assert related(agent, "b") == ["a"]
    assert related(network.add("a", agent.database, backward_share=0), "b") == []


def test_a_reader_who_returns_on_other_days_is_still_one_reader(network):
    agent = network.add("a")

    def visit(address):
        agent.learn(Batch.of([Visit(passing_reader(address, "x"), network.now - 60 + at, "ab"[at]) for at in (0, 1)]))

    for _ in range(6):
        visit("192.0.2.1")
        network.now += 5 * 86_400
    assert related(agent, "a") == []
    assert recommended(agent, ["a"]) == []
    visit("192.0.2.2")
    assert related(agent, "a") == ["b"]


def test_one_network_is_capped(network):
    agent = network.add("a", network_cap=5, min_readers=1)
    fates = [
        agent.learn(Batch.of([Visit(passing_reader(f"192.0.2.{n}", f"agent {n}"), NOW - 99, "a")])) for n in range(9)
    ]
    assert sum(fate["learned"] for fate in fates) == 5
    assert agent.learn(Batch.of([Visit(passing_reader("198.51.100.1", "x"), NOW - 99, "a")])) == {"learned": 1}


def test_working_in_parts_gives_the_same_lists(network, monkeypatch):
    def scores(name):
        agent, random = network.add(name, min_readers=1), Random(0)
        agent.learn(Batch.of([Visit(f"={n // 5}", NOW - 9000 + n, f"d{random.randrange(30)}") for n in range(300)]))
        snapshot = agent.snapshot()
        return {(n, r.document): r.score for n in range(30) for r in snapshot.results(snapshot.related(f"d{n}", 30))}

    whole = scores("whole")
    for module, limit in ((evidence, "_SUMS_AT_ONCE"), (building, "ROWS_AT_ONCE"), (rule, "_PAIRS_AT_ONCE")):
        monkeypatch.setattr(module, limit, 7)
    monkeypatch.setattr(pending, "_SUMS_AT_ONCE", 50)
    monkeypatch.setattr(sheets, "_HELD_BYTES", 500)
    monkeypatch.setattr(sheets, "_ROWS_PER_SIGN", 2)
    assert len(whole) > 300
    assert scores("parts") == approx(whole)


def test_old_popularity_still_fills_lists_after_one_new_visit(network):
    agent = network.add("a")
    for reader in range(5):
        read(agent, str(reader), ["old"], start=NOW - 3 * 365 * 86_400)
    read(agent, "today's", ["new"])
    assert recommended(agent, ["new"]) == [("old", "popular")]
