import msgpack
import pytest
from pytest import approx

from p2pagent.documents.ids import Token
from p2pagent.documents.visits import Batch, Visit
from p2pagent.formats.catalog import Record
from p2pagent.library.catalog import import_records
from p2pagent.library.messages import Trace, TracedVisit
from p2pagent.network import envelope
from tests.support.network import NOW, UNBOUNDED, Network, read, related, sums_of

START = NOW - 100_000


def bodies_sent_to(network, agent):
    opened = (
        envelope.parse(data).open(agent.node.directory.identity) for to, data in network.carried if to == agent.node.id
    )
    return [msgpack.unpackb(body) for body in opened]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rule", [{}, {"dwell_weight": 0.6, "time_decay": 0.1, "horizon_documents": 99}])
@pytest.mark.slow
def test_peers_together_hold_what_one_agent_learns(seed, rule):
    network = Network(seed)
    peers, random = network.group("a", "b", "c", "d", **UNBOUNDED | rule), network.random
    central = Network().add("central", **UNBOUNDED | rule)
    network.loss = 0.2
    for reader in range(8):
        numbers = [random.randrange(24) for _ in range(random.choice([2, 5, 9, 30]))]
        read(central, str(reader), [f"d{n}" for n in numbers], start=START + reader)
        stops = [(peers[n % 4], f"d{n}") for n in numbers]
        network.walk(str(reader), stops, START + reader, after_each=lambda: random.random() < 0.15 and network.flush())
    network.settle()
    expected, found = sums_of(central, at=NOW), sums_of(*peers, at=NOW)
    assert len(expected) > 100
    assert found == approx(expected, rel=1e-4)


def test_the_next_peer_never_hears_what_was_read_before(network):
    a, b, c = network.group("a", "b", "c")
    network.walk("r", [(a, "secret-at-a"), (b, "secret-at-b"), (c, "at-c")])
    network.settle()
    assert "secret" not in repr(bodies_sent_to(network, c))
    assert "secret-at-a" not in repr(bodies_sent_to(network, b))
    assert "secret-at-b" in repr(bodies_sent_to(network, a))


@pytest.mark.parametrize(
    ("settings", "reached"), [({"horizon_documents": 3}, "123"), ({"horizon_hours": 150 / 3600}, "123"), ({}, "12345")]
)
def test_the_horizon_limits_what_is_forwarded(network, settings, reached):
    a, b, c = network.group("a", "b", "c", **UNBOUNDED | settings)
    network.walk("r", [(a, "0"), (b, "1"), (b, "2"), (c, "3"), (c, "4"), (c, "5")])
    network.settle()
    assert {target for _, target in sums_of(a)} == set(reached)


def test_a_page_outside_the_catalogue_is_not_forwarded(network):
    a, b = network.group("a", "b")
    import_records(b.database, [Record("public")])
    network.walk("r", [(a, "at-a"), (b, "draft"), (b, "public")])
    network.settle()
    assert "draft" not in repr(bodies_sent_to(network, a))
    assert sums_of(a).keys() == {("at-a", "public")}


def hand_off(network, a, arrivals, told_first=True):
    token = Token(a.node.id, bytes(16))
    read(a, "r", "a", start=START)
    destination = arrivals[0][0].node.id
    if told_first:
        a.depart("=r", START + 10, destination, token.value)
    for agent, reader, second, document in arrivals:
        agent.learn(Batch.of([Visit(reader, START + second, document, token=token)]))
        network.settle()
    if not told_first:
        a.depart("=r", START + 10, destination, token.value)
    network.settle()
    return {target for _, target in sums_of(a)}


def test_a_token_works_once_and_only_at_its_destination(network):
    a, b, c = network.group("a", "b", "c")
    assert hand_off(network, a, [(b, "=x", 11, "first"), (b, "=y", 12, "second"), (c, "=x", 13, "third")]) == {"first"}


@pytest.mark.parametrize(("second", "targets"), [(190, {"b"}), (191, set()), (-100, {"b"})])
def test_a_token_is_good_for_three_minutes_on_either_clock(network, second, targets):
    a, b = network.group("a", "b")
    assert hand_off(network, a, [(b, "=x", second, "b")]) == targets


def test_a_token_may_be_redeemed_before_its_issuer_hears_of_it(network):
    a, b = network.group("a", "b")
    assert hand_off(network, a, [(b, "=x", 11, "b")], told_first=False) == {"b"}


def test_a_handle_admits_only_so_many_visits_and_moves_no_clock(network):
    a, b = network.group("a", "b", horizon_documents=1, window=100)
    hand_off(network, a, [(b, "=x", 11, "b")])
    handle = a.database.value("SELECT handle FROM departures")
    flood = [TracedVisit(handle, 100 + n, f"junk{n}", "view", None) for n in range(50)]
    b.node.post(b.node.directory.peer(a.node.id), Trace((TracedVisit(bytes(16), 1, "guess", "view", None), *flood)))
    network.settle()
    assert {target for _, target in sums_of(a)} == {"b", "junk0", "junk1", "junk2"}
    assert a.memory.clock == START


def test_handles_do_not_cross_from_one_group_into_another(network):
    a, b, c = (network.add(name) for name in "abc")
    network.found(b, a, name="First")
    network.found(b, c, name="Second")
    network.walk("r", [(a, "at-a"), (b, "at-b"), (c, "at-c")])
    network.settle()
    assert a.node.id not in repr(bodies_sent_to(network, c))
    assert sums_of(a).keys() == {("at-a", "at-b")}


def test_removing_a_member_removes_what_it_contributed(network):
    a, b = network.group("a", "b", **UNBOUNDED)
    network.walk("r", [(a, "1"), (b, "theirs"), (a, "2")])
    network.settle()
    network.refresh()
    assert set(related(a, "1")) == {"theirs", "2"}
    a.membership.groups.remove(next(iter(a.node.directory.rosters)), b.node.id)
    assert related(a, "1") == ["2"]
    alone = Network().add("alone", **UNBOUNDED)
    read(alone, "r", "12", pause=120)
    assert sums_of(a) == approx(sums_of(alone))
    assert [document.name for document in a.documents.every()] == ["1", "2"]
