"""Documents that are alike in their texts: the nearest by cosine of tf-idf, or of sentence embeddings."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, vstack

from p2pagent.associations.arrays import Floats, Ints, changes, strongest_in_rows, totals_by
from p2pagent.documents.text import WIDTH, Features, WordCounter
from p2pagent.parallel import in_parallel
from p2pagent.progress import Progress

NEIGHBOURS = 20
LEAST_LIKENESS = 0.06  # below it, two texts share little but chance words
_UNRELATED_MEANING = 0.35  # sentence models give unrelated texts cosines up to about this
_TERMS_PER_DOCUMENT = 100
_TERMS = 25_000_000  # in all: a large catalogue keeps fewer of each document's
_PRODUCTS = 400_000_000  # in all: a large catalogue compares each document with fewer others per term
_PRODUCTS_AT_ONCE = 2_000_000
_TEXTS_AT_ONCE = 5000
_TERMS_AT_ONCE = 1_000_000

Likenesses = tuple[Ints, Ints, Floats]  # source, target and cosine, by the texts' positions


def text_neighbours(count: int, texts_in: Callable[[slice], Sequence[str]], progress: Progress) -> Iterator[Likenesses]:
    """In parts, sorted by source. The texts are asked for a few at a time, and never held together."""
    per_text = int(np.clip(_TERMS // count, 10, _TERMS_PER_DOCUMENT))
    vectors = _vectors(count, texts_in, per_text, lambda done, _: progress(done, 3 * count))
    per_term = int(np.clip(_PRODUCTS // max(vectors.nnz, 1), 10, 500))
    holders = _strongest(vectors.T.tocsr(), per_term)
    step = max(1, _PRODUCTS_AT_ONCE // (per_text * min(per_term, count)))

    def nearest(first: int) -> Likenesses:
        cosines = vectors[first : first + step] @ holders
        source = _rows(cosines) + first
        alike = np.flatnonzero((cosines.data >= LEAST_LIKENESS) & (cosines.indices != source))
        alike = alike[strongest_in_rows(source[alike], cosines.data[alike], NEIGHBOURS)]
        return source[alike], cosines.indices[alike], cosines.data[alike]

    for done, found in enumerate(in_parallel(nearest, range(0, count, step))):
        progress(2 * count + done * step, 3 * count)
        yield found


def meaning_neighbours(embeddings: Floats) -> Iterator[Likenesses]:
    """The same from unit vectors of meaning, on a scale that can be added to that of words."""
    step, nearest = max(1, _PRODUCTS_AT_ONCE // len(embeddings)), min(NEIGHBOURS + 1, len(embeddings))
    for first in range(0, len(embeddings), step):
        cosines = embeddings[first : first + step] @ embeddings.T
        target = cosines.argpartition(-nearest)[:, -nearest:].ravel()
        source = np.arange(len(cosines)).repeat(nearest)
        likeness = (cosines[source, target] - _UNRELATED_MEANING) / 2
        alike = (likeness > 0) & (source + first != target)
        yield source[alike] + first, target[alike], likeness[alike]


def _vectors(count: int, texts_in: Callable[[slice], Sequence[str]], per_text: int, progress: Progress) -> Features:
    """Counted twice over, in parts, so that only each text's strongest terms are ever held together."""
    parts = [slice(first, first + _TEXTS_AT_ONCE) for first in range(0, count, _TEXTS_AT_ONCE)]
    holders, counter = np.zeros(WIDTH, np.int64), WordCounter()
    for part in parts:
        progress(part.start, 2 * count)
        counts = counter.counts(texts_in(part))
        holders += np.bincount(counts.indices, minlength=WIDTH)
    rarity = np.log((count + 1) / np.maximum(holders, 1)).astype(np.float32)
    kept = []
    for part in parts:
        progress(count + part.start, 2 * count)
        weights = counts if len(parts) == 1 else counter.counts(texts_in(part))
        weights.data = (1 + np.log(weights.data)) * rarity[weights.indices]
        # A term that no other text has links nothing, but says how much of this text the shared terms are.
        own, rows = holders[weights.indices] == 1, _rows(weights)
        lengths = np.sqrt(totals_by(rows, weights.data**2 * np.where(own, 0.1, 1), weights.shape[0]))
        weights.data = np.where(own, 0, weights.data / np.maximum(lengths, 1e-9)[rows]).astype(np.float32)
        weights.eliminate_zeros()
        kept.append(_strongest(weights, per_text))
    return csr_array(vstack(kept, format="csr"))


def _rows(matrix: Features) -> Ints:
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))


def _strongest(matrix: Features, per_row: int) -> Features:
    cuts, values, columns = np.flatnonzero(changes(matrix.indptr[:-1] // _TERMS_AT_ONCE)).tolist(), [], []
    for first, end in pairwise([*cuts, matrix.shape[0]]):
        part = matrix[first:end]
        kept = strongest_in_rows(_rows(part), part.data, per_row)
        values.append(part.data[kept])
        columns.append(part.indices[kept])
    starts = np.append(0, np.minimum(np.diff(matrix.indptr), per_row).cumsum()).astype(np.int32)
    return csr_array((np.concatenate(values), np.concatenate(columns), starts), shape=matrix.shape)
