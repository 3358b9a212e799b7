"""Documents that are alike in their texts: the nearest by cosine of tf-idf, or of sentence embeddings."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from p2pagent.associations.arrays import Floats, Ints, strongest_in_rows, totals_by
from p2pagent.documents.terms import terms_in
from p2pagent.documents.text import WIDTH, Features, term_counts

NEIGHBOURS = 20
LEAST_LIKENESS = 0.06  # below it, two texts share little but chance words
_UNRELATED_MEANING = 0.35  # sentence models give unrelated texts cosines up to about this
_TERMS_PER_DOCUMENT = 100
_PRODUCTS = 400_000_000  # in all: a large catalogue compares each document with fewer others per term
_PRODUCTS_AT_ONCE = 5_000_000
_TEXTS_AT_ONCE = 5000


def text_neighbours(texts: Sequence[str]) -> Iterator[tuple[Ints, Ints, Floats]]:
    """(source, target, cosine) by position in `texts`, in parts, sorted by source."""
    vectors = _vectors(texts)
    per_term = int(np.clip(_PRODUCTS // max(vectors.nnz, 1), 10, 500))
    holders = _strongest(vectors.T.tocsr(), per_term)
    step = max(1, _PRODUCTS_AT_ONCE // (_TERMS_PER_DOCUMENT * min(per_term, len(texts))))
    for first in range(0, len(texts), step):
        cosines = vectors[first : first + step] @ holders
        source = _rows(cosines) + first
        alike = np.flatnonzero((cosines.data >= LEAST_LIKENESS) & (cosines.indices != source))
        alike = alike[strongest_in_rows(source[alike], cosines.data[alike], NEIGHBOURS)]
        yield source[alike], cosines.indices[alike], cosines.data[alike]


def meaning_neighbours(embeddings: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
    """The same from unit vectors of meaning, on a scale that can be added to that of words."""
    step, nearest = max(1, _PRODUCTS_AT_ONCE // len(embeddings)), min(NEIGHBOURS + 1, len(embeddings))
    for first in range(0, len(embeddings), step):
        cosines = embeddings[first : first + step] @ embeddings.T
        target = cosines.argpartition(-nearest)[:, -nearest:].ravel()
        source = np.arange(len(cosines)).repeat(nearest)
        likeness = (cosines[source, target] - _UNRELATED_MEANING) / 2
        alike = (likeness > 0) & (source + first != target)
        yield source[alike] + first, target[alike], likeness[alike]


def _vectors(texts: Sequence[str]) -> Features:
    """Counted twice over, in parts, so that only each text's strongest terms are ever held together."""
    parts = [texts[first : first + _TEXTS_AT_ONCE] for first in range(0, len(texts), _TEXTS_AT_ONCE)]
    holders = np.zeros(WIDTH, np.int64)
    for part in parts:
        counts = _counts(part)
        holders += np.bincount(counts.indices, minlength=WIDTH)
    rarity = np.log((len(texts) + 1) / np.maximum(holders, 1)).astype(np.float32)
    kept = []
    for part in parts:
        weights = counts if len(parts) == 1 else _counts(part)
        weights.data = (1 + np.log(weights.data)) * rarity[weights.indices]
        # A term that no other text has links nothing, but says how much of this text the shared terms are.
        own = holders[weights.indices] == 1
        lengths = np.sqrt(totals_by(_rows(weights), weights.data**2 * np.where(own, 0.1, 1), len(part)))
        weights.data = np.where(own, 0, weights.data / np.maximum(lengths, 1e-9)[_rows(weights)]).astype(np.float32)
        weights.eliminate_zeros()
        kept.append(_strongest(weights, _TERMS_PER_DOCUMENT))
    return csr_array(vstack(kept, format="csr"))


def _counts(texts: Sequence[str]) -> Features:
    return term_counts([terms_in(text) for text in texts])


def _rows(matrix: Features) -> Ints:
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))


def _strongest(matrix: Features, per_row: int) -> Features:
    kept = strongest_in_rows(_rows(matrix), matrix.data, per_row)
    starts = np.append(0, np.minimum(np.diff(matrix.indptr), per_row).cumsum())
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)
