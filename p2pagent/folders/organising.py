"""Order for an untidy collection: the topics in a pile of links, and the links that fit another folder far better."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from p2pagent.documents.text import Features
from p2pagent.folders.document import Document
from p2pagent.folders.summaries import keywords
from p2pagent.folders.vectors import TINY, Floats, dots, lengths, pooling

SMALLEST_TOPIC = 3
LEAST_COHESION = 0.1  # a link's similarity to the rest of its topic
TOPICS_PER_ROOT = 1.2  # times the square root of the pile's size
NEIGHBOURS = 8
CLEAR_FIT = 0.3  # a link is called misfiled only if it fits another folder this well
CLEAR_MARGIN = 2.0  # and this many times better than its own


class Fits(NamedTuple):
    own: Floats  # to the rest of its group
    best: Floats  # to another group
    where: list[int]


def fits(vectors: Features, groups: Sequence[int], count: int) -> Fits:
    sums = pooling(groups, count) @ vectors
    rows, products, sizes = np.arange(len(groups)), dots(vectors, sums), lengths(sums)
    within = products[rows, groups]
    own = (within - 1) / np.sqrt(np.maximum(sizes[groups] ** 2 - 2 * within + 1, 1e-3))
    products /= sizes + TINY
    products[rows, groups] = -1
    products[:, np.bincount(groups, minlength=count) < SMALLEST_TOPIC] = -1
    return Fits(own, products.max(axis=1), products.argmax(axis=1).tolist())


def misfiled(found: Fits) -> list[int]:
    """Rows, the clearest first."""
    rows = np.flatnonzero((found.best >= CLEAR_FIT) & (found.best >= CLEAR_MARGIN * found.own))
    return [int(row) for row in rows[np.argsort((found.own - found.best)[rows], kind="stable")]]


def topics(vectors: Features) -> list[list[int]]:
    """Groups of rows, the largest first. A row that is like no group is left out."""
    size = vectors.shape[0]
    if size < 2 * SMALLEST_TOPIC:
        return []
    near = np.maximum(dots(vectors, vectors), 0)
    np.fill_diagonal(near, 0)
    # Titles are short, so two on one topic may share no word. They do share neighbours.
    keep = min(NEIGHBOURS, size // 3)
    near[near < np.partition(near, -keep, axis=1)[:, -keep, None]] = 0
    near = near + near.T
    reach = np.sqrt(near.sum(axis=1)) + TINY
    count = max(2, min(round(TOPICS_PER_ROOT * size**0.5), size // 5))
    places = np.linalg.eigh(near / reach / reach[:, None])[1][:, -count:]
    places /= np.linalg.norm(places, axis=1, keepdims=True) + TINY
    groups = fcluster(linkage(places, "ward"), count, "maxclust") - 1
    cohesive = fits(vectors, groups.tolist(), count).own >= LEAST_COHESION
    found = [np.flatnonzero(cohesive & (groups == group)).tolist() for group in range(count)]
    return sorted((rows for rows in found if len(rows) >= SMALLEST_TOPIC), key=len, reverse=True)


def labels(documents: Sequence[Document], groups: Sequence[Sequence[int]]) -> list[str]:
    """For each group, the one or two words that most of it has and little else does."""
    words = [keywords(document) for document in documents]
    everywhere, found = Counter(word for each in words for word in each), []
    for rows in groups:
        here = Counter(word for row in rows for word in words[row])
        scores = Counter({word: count * count / everywhere[word] for word, count in here.items() if count > 1})
        best = scores.most_common(6)
        others = [w for w, score in best[1:] if score > best[0][1] * 0.6 and w[:4] != best[0][0][:4]]
        found.append(", ".join([best[0][0], *others[:1]]).capitalize() if best else "")
    return found
