"""Simpler recommenders to compare with."""

import numpy as np
from scipy.sparse import csr_array

from p2pagent.associations.arrays import Flags, changes, largest_first
from p2pagent.associations.links import Links
from p2pagent.associations.spreading import Spreader
from p2pagent.associations.trails import Trails
from p2pagent.evaluation.bench import lister_of
from p2pagent.evaluation.measures import Lister
from p2pagent.holographic.memory import Names, Resonator, memories
from p2pagent.settings import Settings
from p2pagent.settings.library import Ranking

NEIGHBOURS = 100

# The paper's rule with none of the additions: forward only, decaying in time, not normalised, one step.
PLAIN_RULE = {
    "near_weight": 1.0,
    "base_weight": 0.0,
    "step_decay": 0.0,
    "time_decay": 0.5,
    "length_power": 0.0,
    "reader_cap": 0.0,
    "backward_share": 0.0,
    "damping": 1.0,
    "row_power": 0.0,
    "column_power": 0.0,
    "trend_power": 0.0,
    "trail_decay": 0.5,
    "trail_floor": 0.0,
    "spread_steps": 1,
    "text_weight": 0.0,
    "popular_weight": 0.0,
}


def by_popularity(learned: Trails, listed: Flags) -> Lister:
    visits = np.bincount(learned.visits["document"], minlength=len(listed)) * listed
    order = np.argsort(-visits, kind="stable")[: np.count_nonzero(visits)].tolist()
    return lambda trail, count: [document for document in order[: count + len(trail)] if document not in trail][:count]


def by_text(text: Links) -> Lister:
    return lister_of(Spreader(text, Ranking(spread_steps=1)))


def by_like_readers(learned: Trails, listed: Flags) -> Lister:
    """User-based collaborative filtering: the readers nearest by cosine vote for what they read."""
    reader = changes(learned.reader).cumsum() - 1
    holdings = csr_array((np.ones(len(reader)), (reader, learned.visits["document"])), (reader[-1] + 1, len(listed)))
    holdings.data[:] = 1
    holders, norms = holdings.T.tocsr(), np.sqrt(np.diff(holdings.indptr))

    def lister(trail: list[int], count: int) -> list[int]:
        readers, shared = np.unique(holders[sorted(set(trail))].indices, return_counts=True)
        nearness = shared / norms[readers]
        nearest = largest_first(nearness, NEIGHBOURS)
        votes = np.asarray(nearness[nearest] @ holdings[readers[nearest]]) * listed
        votes[trail] = 0
        return list(largest_first(votes, count).tolist())

    return lister


def by_resonance(learned: Trails, listed: Flags, names: Names, settings: Settings) -> Lister:
    """The holographic memory, with no floor."""
    documents = np.unique(learned.visits["document"])
    vectors = np.zeros((len(listed), settings.tuning.vector_size), np.float32)
    vectors[documents] = memories(learned, documents, names, settings.rule, settings.tuning) * listed[documents, None]
    no_links = Links.of((), len(listed), 0)
    return lister_of(Resonator(no_links, Ranking(min_readers=1)).remember(vectors, names, settings.tuning))
