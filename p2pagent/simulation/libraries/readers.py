"""Made-up readers, who follow links between made-up documents."""

import numpy as np

from p2pagent.associations.arrays import Ints, changes, rank_in_run
from p2pagent.documents.visits import Batch, stable_reader
from p2pagent.settings.section import DAY
from p2pagent.simulation.scenario import Reading

MEAN_TRAIL = 5
LINKS, LINKS_ABROAD = 12, 2  # of each document
WANDERING = 0.15  # the share of moves within a collection that follow no link
FIRST_TIME, DAYS = 1_700_000_000, 30  # in the past on every real clock


def made_up(reading: Reading, peers: int, random: np.random.Generator) -> tuple[Batch, Ints]:
    """The visits, and each document's home collection.

    Popularity, the choice among a document's links, and the choice among a collection's kin all follow Zipf's law.
    """
    size, count = reading.documents_per_peer, peers * reading.documents_per_peer
    total = round(peers * reading.visits_per_peer / (1 - reading.held_out))

    def zipf(choices: int, shape: int | tuple[int, int]) -> Ints:
        weights = 1 / np.arange(1, choices + 1)
        return random.choice(choices, shape, p=weights / weights.sum())

    def other(own: Ints, choices: int, shape: tuple[int, int]) -> Ints:
        others: Ints = (own[:, None] + random.integers(1, choices, shape)) % choices
        return others

    home, place = np.divmod(np.arange(count), size)
    links = home[:, None] * size + other(place, size, (count, LINKS))
    kin = other(np.arange(peers), peers, (peers, reading.kin))
    abroad = kin[home[:, None], zipf(reading.kin, (count, LINKS_ABROAD))] * size + zipf(size, (count, LINKS_ABROAD))

    reader = np.arange(total).repeat(random.geometric(1 / MEAN_TRAIL, total))[:total]
    step = rank_in_run(changes(reader))
    document = random.integers(peers, size=total) * size + zipf(size, total)
    time = FIRST_TIME + DAY * DAYS * random.random(total)
    for number in range(1, int(step.max()) + 1):
        at = np.flatnonzero(step == number)
        before, moves = document[at - 1], len(at)
        wandered = home[before] * size + zipf(size, moves)
        within = np.where(random.random(moves) < WANDERING, wandered, links[before, zipf(LINKS, moves)])
        document[at] = np.where(
            random.random(moves) < reading.crossing, abroad[before, zipf(LINKS_ABROAD, moves)], within
        )
        time[at] = time[at - 1] + random.uniform(35, 300, moves)
    readers, names = [stable_reader(str(n)) for n in range(reader[-1] + 1)], [f"d{n}" for n in range(count)]
    views, unrated = np.zeros(total, np.uint8), np.full(total, np.nan)
    return Batch(readers, names, [""] * count, reader, document, time, views, unrated), home
