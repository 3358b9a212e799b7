import math
from random import Random

import pytest
from pytest import approx

from p2pagent.documents.visits import Batch, Visit, passing_reader, stable_reader
from tests.support.network import NOW, UNBOUNDED, Network, read, related, sums_of

DAY = 86_400
START = NOW - 400 * DAY
PLAIN = UNBOUNDED | {"near_weight": 1, "base_weight": 0, "step_decay": 0, "half_life_days": 0}


def learned(visits, reader=stable_reader("r"), **settings):  # noqa: B008
    agent = Network().add("a", **PLAIN | settings)
    agent.learn(Batch.of([Visit(reader, START + second, *rest) for second, *rest in visits]))
    return sums_of(agent)


def test_the_papers_formula():
    visits = [(0, "a", "download"), (120, "b"), (300, "c", "rate", 3.5)]
    assert learned(visits, near_weight=2, base_weight=0.25, time_decay=0.1) == approx(
        {
            ("a", "b"): 1.5 * 1 * (2 * math.exp(-0.2) + 0.25),
            ("a", "c"): 1.5 * 0.5 * (2 * math.exp(-0.5) + 0.25),
            ("b", "c"): 1 * 0.5 * (2 * math.exp(-0.3) + 0.25),
        }
    )


def test_steps_decay_and_the_window_ends_pairing():
    sums = learned([(60 * step, name) for step, name in enumerate("abcd")], step_decay=1, window=2)
    assert sums == approx(
        {tuple("ab"): 1, tuple("bc"): 1, tuple("cd"): 1, tuple("ac"): 1 / math.e, tuple("bd"): 1 / math.e}
    )


def test_long_trails_count_less_per_pair():
    assert learned([(60 * step, name) for step, name in enumerate("abcde")], length_power=0.5)["a", "b"] == approx(0.5)


@pytest.mark.parametrize(("seconds", "factor"), [(0, 0.2), (20, 0.6), (60, 0.92)])
def test_dwell_time_is_a_sigmoid(seconds, factor):
    assert learned([(0, "a"), (seconds, "b")], dwell_weight=0.8, dwell_seconds=20) == approx({("a", "b"): factor})


def test_actions_on_one_document_are_one_step_and_the_latest_rating_decides():
    assert learned([(0, "a"), (40, "a", "download"), (80, "b")]) == approx({("a", "b"): 1.5})
    rated = [(0, "a", "download"), (5, "a", "rate", 5), (9, "a", "rate", 1), (80, "b")]
    assert learned(rated) == approx({("a", "b"): -1})


def test_b_links_separate_trails_only_for_a_stable_reader():
    visits = [(0, "a"), (1801, "b")]
    assert learned(visits, base_weight=0.5, return_share=0.2) == approx({("a", "b"): 0.1})
    assert learned(visits, passing_reader("192.0.2.1", "x"), base_weight=0.5) == {}
    assert learned([(0, "a"), (1800, "b")], passing_reader("192.0.2.1", "x")) == approx({("a", "b"): 1})


def test_one_reader_is_capped():
    back_and_forth = [(60 * step, "ab"[step % 2]) for step in range(40)]
    assert learned(back_and_forth, reader_cap=2) == approx({("a", "b"): 2, ("b", "a"): 2})


def test_a_bad_rating_takes_a_document_off_the_list(network):
    agent = network.add("a", **PLAIN)
    read(agent, "one", "ab")
    assert related(agent, "a") == ["b"]
    for reader in ("two", "three"):
        agent.learn(
            Batch.of(
                [Visit(stable_reader(reader), START, "a"), Visit(stable_reader(reader), START + 9, "b", "rate", 1)]
            )
        )
    assert related(agent, "a") == []


def test_forgetting_runs_on_the_datas_clock(network):
    agent = network.add("a", **PLAIN | {"half_life_days": 100})
    for reader in "xyz":
        read(agent, reader, "ab", start=800_000_000)
    assert sums_of(agent, at=agent.memory.clock) == approx({("a", "b"): 3})
    read(agent, "later", "ac", start=800_000_000 + 200 * DAY)
    assert sums_of(agent, at=agent.memory.clock) == approx({("a", "b"): 0.75, ("a", "c"): 1})
    assert related(agent, "a") == ["c", "b"]


def test_a_time_in_the_future_is_refused(network):
    agent = network.add("a")
    assert read(agent, "r", "ab", start=NOW + DAY) == {"future": 2}
    assert agent.memory.clock == 0


@pytest.mark.parametrize(("prune", "kept"), [("weakest", {"old", "middle"}), ("oldest", {"middle", "new"})])
def test_rows_are_bounded(network, prune, kept):
    agent = network.add("a", **PLAIN | {"row_limit": 2, "prune": prune})
    for day, (target, readers) in enumerate([("old", 3), ("middle", 2), ("new", 1)]):
        for reader in range(readers):
            read(agent, f"{target}{reader}", ["a", target], start=START + day * DAY)
    assert {target for _, target in sums_of(agent)} == kept


@pytest.mark.parametrize("seed", range(5))
def test_sums_do_not_depend_on_batching_or_order(seed):
    random = Random(seed)
    visits = [
        Visit(
            stable_reader(f"r{random.randrange(6)}"),
            START + random.uniform(0, 9000),
            f"d{random.randrange(9)}",
            random.choice(["view", "view", "download", "dislike"]),
            random.choice([None, None, None, 1, 4]),
        )
        for _ in range(150)
    ]
    settings = {"dwell_weight": 0.5, "length_power": 0.3, "time_decay": 0.02, "window": 4, "half_life_days": 0.1}
    bulk, live = Network().add("bulk", **settings), Network().add("live", **settings)
    bulk.learn(Batch.of(visits))
    while visits:
        live.learn(Batch.of([visits.pop() for _ in range(min(len(visits), random.randint(1, 9)))]))
    expected, found = sums_of(bulk, at=START + 9000), sums_of(live, at=START + 9000)
    assert len(expected) > 50
    assert {pair: found.get(pair, 0) for pair in expected | found} == approx(
        dict.fromkeys(found, 0) | expected, abs=1e-4
    )
