from collections import Counter
from random import Random

import numpy as np
import pytest

from p2pagent.library.trials import Entry, Listing, Outcomes, Tickets, compare, correlation, mixed_in
from p2pagent.storage.database import Database
from p2pagent.storage.exposure import ExposureStore
from tests.support.network import NOW, read

LISTING = Listing(1, True, [Entry(2, 0.5, "readers"), Entry(3, 0.0, "random")])


def test_mixed_lists_favour_no_place(network):
    agent, random = network.add("a"), Random(0)
    for reader in range(5):
        read(agent, str(reader), [f"/{n}" for n in range(30)])
    snapshot = agent.snapshot()
    source, ours = snapshot.shelf.find("/0"), list(map(Entry._make, zip(*snapshot.related("/0", 5), strict=True)))
    lists = [mixed_in(snapshot, source, ours, 5, random) for _ in range(1000)]
    assert all(len({source, *(entry.target for entry in entries)}) == 6 for entries in lists)
    assert Counter(entry.origin for entries in lists for entry in entries) == {
        "readers": 3000,
        "popular": 1000,
        "random": 1000,
    }
    places = Counter([entry.origin for entry in entries].index("random") for entries in lists)
    assert all(150 < places[place] < 250 for place in range(5))


def test_only_a_ticket_that_was_issued_opens():
    tickets, strangers = Tickets(Database(), Random(1)), Tickets(Database(), Random(2))
    ticket = tickets.seal(LISTING)
    assert tickets.open(ticket) == LISTING
    assert [tickets.open(forged) for forged in (strangers.seal(LISTING), ticket[:-8], "", "é")] == [None] * 4


def test_a_reader_counts_once_and_the_correlation_is_pearsons():
    outcomes, store = Outcomes(database := Database()), ExposureStore(database)
    for reader in "aab":
        outcomes.shown(reader, NOW, LISTING)
        outcomes.clicked("a", NOW, LISTING, LISTING.entries[0])
    assert store.every() == [(1, 2, 2, 1), (1, 3, 2, 0)]
    strengths, stars = [0.1, 0.4, 0.5, 0.9], [2, 1, 4, 5]
    for reader, strength, rating in zip("wxyz", strengths, stars, strict=True):
        outcomes.rated(reader, NOW, LISTING, Entry(2, strength, "readers"), rating)
    outcomes.rated("w", NOW, LISTING, LISTING.entries[1], 5)
    assert correlation(store.trials()) == pytest.approx(np.corrcoef(strengths, stars)[0, 1])
    assert [(row.origin, row.click_rate, row.mean_rating) for row in compare(store.trials())] == [
        ("readers", 0.5, 3),
        ("random", 0, 5),
    ]
