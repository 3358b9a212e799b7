"""Visits split in time and dealt out to peers, with the questions that the later ones pose."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from p2pagent.associations.arrays import Flags, Ints, changes, runs
from p2pagent.associations.trails import IDLE_SECONDS
from p2pagent.documents.visits import Batch
from p2pagent.errors import UserError
from p2pagent.evaluation.folds import QUESTIONS_PER_TRAIL, Question
from p2pagent.settings import Settings
from p2pagent.simulation.libraries.readers import made_up
from p2pagent.simulation.scenario import Arm, Scenario


class Report(NamedTuple):
    """What one site has to tell its agent."""

    peer: int
    visits: Batch
    arrived: list[tuple[int, int, int]]  # a position in `visits`, the move's number, and the peer that was left
    left: list[tuple[str, float, int, int]]  # a reader, the time, the move's number, and the peer that was reached


@dataclass(frozen=True)
class Workload:
    visits: Batch  # to learn; by reader, then by time
    owner: Ints  # by document
    peers: int
    round: Ints  # by visit, from 1
    crossed: Flags  # by visit: the reader came from another peer
    handed_off: Flags
    questions: list[Question]

    def arranged(self, arm: Arm) -> "Workload":
        if arm == "federated":
            return self
        alone = replace(self, handed_off=np.zeros_like(self.handed_off))
        return alone if arm == "isolated" else replace(alone, owner=np.zeros_like(self.owner), peers=1)

    def reports(self, number: int) -> Iterator[Report]:
        """Of one round. A move is numbered by the position of the visit that it led to."""
        visits, site, due = self.visits, self.owner[self.visits.document], np.flatnonzero(self.round == number)
        left: dict[int, list[tuple[str, float, int, int]]] = {}
        for at in due[self.handed_off[due]].tolist():
            move = visits.readers[visits.reader[at]], float(visits.time[at]), at, int(site[at])
            left.setdefault(int(site[at - 1]), []).append(move)
        due = due[np.argsort(site[due], kind="stable")]
        for peer, own in enumerate(np.split(due, np.searchsorted(site[due], np.arange(1, self.peers)))):
            arrived = [(int(at), int(own[at]), int(site[own[at] - 1])) for at in np.flatnonzero(self.handed_off[own])]
            if len(own) or peer in left:
                yield Report(peer, _taken(visits, own), arrived, left.get(peer, []))


def workload_of(scenario: Scenario) -> Workload:
    reading, random = scenario.reading, np.random.default_rng(scenario.seed)
    if reading.visits:
        visits, home = _read(reading.visits, scenario.agent_settings), None
    else:
        visits, home = made_up(reading, scenario.peers, random)
    visits = _ordered(visits, np.lexsort((visits.time, visits.reader)))
    begins = changes(visits.reader)
    begins[1:] |= np.diff(visits.time) > IDLE_SECONDS
    starts, lengths = runs(begins)
    began = visits.time[starts]
    cut = np.sort(began)[int(len(began) * (1 - reading.held_out))]
    early = visits.time < cut
    learned, begins = _ordered(visits, np.flatnonzero(early)), begins[early]

    known = np.bincount(learned.document, minlength=len(visits.documents)) > 0
    questions: list[Question] = []
    for trail in random.permutation(np.flatnonzero(began >= cut)).tolist():
        if len(questions) < reading.questions:
            questions += _questions(visits.document[starts[trail] : starts[trail] + lengths[trail]], known, trail)
    if not questions:
        raise UserError(
            "There are too few visits: no held-out trail moves between two documents that were read before."
        )

    owner = _owners(scenario, learned, begins, home, random)
    crossed = changes(owner[learned.document]) & ~begins
    handed_off = crossed & (random.random(len(crossed)) < reading.handed_off)
    ends = np.quantile(learned.time, np.arange(1, scenario.rounds) / scenario.rounds)
    rounds = 1 + np.searchsorted(ends, learned.time)
    return Workload(learned, owner, scenario.peers, rounds, crossed, handed_off, questions[: reading.questions])


def _questions(documents: Ints, known: Flags, origin: int) -> list[Question]:
    documents = documents[known[documents]]
    trail = documents[changes(documents)][: QUESTIONS_PER_TRAIL + 1].tolist()
    return [Question(trail[:at], answer, origin) for at, answer in enumerate(trail) if at and answer not in trail[:at]]


def _owners(scenario: Scenario, visits: Batch, begins: Flags, home: Ints | None, random: np.random.Generator) -> Ints:
    count, peers = len(visits.documents), scenario.peers
    if count < peers:
        raise UserError(f"There are only {count} documents, which is too few for {peers} peers.")
    if scenario.reading.spread == "random":
        return random.permutation(count) % peers
    if scenario.reading.spread == "uneven":
        shares = 1 / np.arange(1, peers + 1)
        return random.choice(peers, count, p=shares / shares.sum())
    if home is not None:
        return home
    from scipy.sparse import csr_array
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    in_trails = normalize(
        csr_array((np.ones(len(begins)), (visits.document, begins.cumsum())), (count, len(begins) + 1))
    )
    directions, _, _ = randomized_svd(in_trails, min(peers, 50), random_state=0)
    labels: Ints = KMeans(peers, n_init=1, random_state=int(random.integers(1 << 31))).fit_predict(
        normalize(directions)
    )
    return labels


def _read(path: str, settings: Settings) -> Batch:
    """As `learn` reads it. Names are numbered in sorted order, whatever order the reader's threads found them in."""
    from p2pagent.logs.reading import batches  # polars is slow to import
    from p2pagent.logs.sources import recognise

    parts = [batch for batch, _ in batches(recognise([path], settings), lambda *_: None) if len(batch.time)]
    if not parts:
        raise UserError(f"No line of {path} is a visit.")

    def merged(names: str, column: str) -> tuple[list[str], Ints]:
        every = sorted({name for part in parts for name in getattr(part, names)})
        codes = {name: code for code, name in enumerate(every)}
        renumbered = [np.array([codes[name] for name in getattr(p, names)])[getattr(p, column)] for p in parts]
        return every, np.concatenate(renumbered)

    (readers, reader), (documents, document) = merged("readers", "reader"), merged("documents", "document")
    time, action, rating = (np.concatenate([getattr(p, name) for p in parts]) for name in ("time", "action", "rating"))
    return Batch(readers, documents, [""] * len(documents), reader, document, time, action, rating)


def _ordered(visits: Batch, at: Ints) -> Batch:
    columns = visits.reader[at], visits.document[at], visits.time[at], visits.action[at], visits.rating[at]
    return Batch(visits.readers, visits.documents, visits.urls, *columns)


def _taken(visits: Batch, at: Ints) -> Batch:
    """With only the names that these visits use."""
    part = _ordered(visits, at)
    readers, reader = np.unique(part.reader, return_inverse=True)
    documents, document = np.unique(part.document, return_inverse=True)
    names = [visits.readers[n] for n in readers.tolist()], [visits.documents[n] for n in documents.tolist()]
    return Batch(*names, [""] * len(documents), reader, document, part.time, part.action, part.rating)
