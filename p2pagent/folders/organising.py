"""Order for an untidy collection: the topics in a pile of links, and the links that fit another folder far better."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from threadpoolctl import threadpool_limits

from p2pagent.documents.terms import folded_words
from p2pagent.documents.text import Features
from p2pagent.folders.document import Document
from p2pagent.folders.sparse import TINY, Floats, dots, lengths, pooling
from p2pagent.folders.summaries import keywords

SMALLEST_TOPIC = 3
LEAST_COHESION = 0.1  # a link's similarity to the rest of its topic
TOPICS_PER_ROOT = 1.2  # times the square root of the pile's size
NEIGHBOURS = 8
CLEAR_GAP = 0.15  # in the spectrum, after which there are no more topics
PHRASE_BONUS = 1.5
CLEAR_FIT = 0.2  # a link is called misfiled only if it fits another folder this well
CLEAR_MARGIN = 4.0  # and this many times better than its own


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
    return Fits(own.astype(np.float32), products.max(axis=1), products.argmax(axis=1).tolist())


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
    with threadpool_limits(1):  # on a busy machine, spinning threads make it many times slower
        # All of them, since LAPACK's solver for a few can fail where many are equal.
        strengths, directions = np.linalg.eigh(near / reach / reach[:, None])
    gaps = -np.diff(strengths[::-1])[1 : count + 2]
    if gaps.max() >= CLEAR_GAP:
        count = int(gaps.argmax()) + 2
    places = directions[:, -count:]
    places /= np.linalg.norm(places, axis=1, keepdims=True) + TINY
    groups = fcluster(linkage(places, "ward"), count, "maxclust") - 1
    cohesive = fits(vectors, groups.tolist(), count).own >= LEAST_COHESION
    found = [np.flatnonzero(cohesive & (groups == group)).tolist() for group in range(count)]
    return sorted((rows for rows in found if len(rows) >= SMALLEST_TOPIC), key=len, reverse=True)


def labels(documents: Sequence[Document], groups: Sequence[Sequence[int]]) -> list[str]:
    """For each group, the one or two terms that most of it has and little else does."""
    terms = [_terms(document) for document in documents]
    everywhere, found = Counter(term for each in terms for term in each), []
    for rows in groups:
        here, scores = Counter(term for row in rows for term in terms[row]), {}
        for term, count in here.items():
            if count > 1:
                scores[term] = count**2 / everywhere[term] * (PHRASE_BONUS if " " in term else 1)
        best = sorted(scores, key=lambda term: -scores[term])[:8]
        others = [term for term in best if scores[term] > scores[best[0]] * 0.7 and not _stems(term) & _stems(best[0])]
        text = " ".join(documents[row].prose for row in rows)
        label = ", ".join(_as_spelled(term, text) for term in best[:1] + others[:1])
        found.append(label[:1].upper() + label[1:])
    return found


def _as_spelled(term: str, text: str) -> str:
    spellings = Counter(re.findall(rf"\b{re.escape(term)}(?!\w)", text, re.IGNORECASE))
    return str(spellings.most_common(1)[0][0]) if spellings else term


def _terms(document: Document) -> list[str]:
    """Its keywords, and the pairs of them that stand side by side."""
    single = keywords(document)
    pairs = (pair for text in (document.title, document.description) for pair in pairwise(folded_words(text)))
    return single + list(dict.fromkeys(" ".join(pair) for pair in pairs if pair[0] in single and pair[1] in single))


def _stems(term: str) -> set[str]:
    return {word[:4] for word in term.split()}
