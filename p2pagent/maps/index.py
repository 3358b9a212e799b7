"""How often each term occurs in each document."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from p2pagent.documents.terms import term_of, words
from p2pagent.maps.arrays import Floats, Ints, Rows, blocks, unit, with_values

TITLE_WEIGHT = 3  # a word in the title counts as this many in the text
SATURATION, LENGTH_SHARE = 1.2, 0.75  # BM25's k1 and b
_TEXTS_AT_ONCE = 1000
_NO_COLUMN = -1  # for the empty term, which is that of whatever is too long to be a word
_DAMPED = np.append(0, 1 + np.log(np.arange(1, 256))).astype(np.float32)


class Query(NamedTuple):
    """It carries the whole group's statistics, so that scores from different libraries can be compared."""

    weights: Mapping[str, float]
    length: float  # of the average document


def rarity(frequencies: Ints | Floats, documents: float) -> Floats:
    """Inverse document frequency. It stays above zero, so that a collection of one has weights too."""
    return np.asarray(np.log((documents + 1) / (frequencies + 0.5)), np.float32)


@dataclass(frozen=True, eq=False)
class Index:
    terms: Sequence[str]
    spellings: Sequence[str]  # each term as it is most often written
    counts: Rows  # documents by terms, one byte each
    _searches: Iterator[int] = field(default_factory=count, init=False)

    @classmethod
    def of(cls, texts: Iterable[tuple[str, str]]) -> Self:
        """From (title, text), read once."""
        return cls([], [], csr_array(np.zeros((0, 0), np.uint8))).extended(texts)

    def extended(self, texts: Iterable[tuple[str, str]]) -> Self:
        """With more documents at the end. Known terms keep their columns."""
        columns = defaultdict(count(len(self.terms)).__next__, self.columns)
        columns[""] = _NO_COLUMN
        seen: dict[str, int] = defaultdict(count().__next__)
        column_of, uses = np.zeros(0, np.int32), np.zeros(0, np.int64)  # by spelling
        parts, remaining = [self.counts], iter(texts)
        while batch := list(islice(remaining, _TEXTS_AT_ONCE)):
            found, starts = list[int](), [0]
            for title, text in batch:
                found += map(seen.__getitem__, words(title) * TITLE_WEIGHT + words(text))
                starts.append(len(found))
            new = [*islice(reversed(seen.keys()), len(seen) - len(column_of))][::-1]
            column_of = np.append(column_of, np.array([columns[term_of(word)] for word in new], np.int32))
            spelled = np.array(found, np.int32)
            uses = np.pad(uses, (0, len(new))) + np.bincount(spelled, minlength=len(seen))
            parts.append(_counted(column_of[spelled], starts, len(columns) - 1))
        del columns[""]
        commonest = np.zeros(len(columns), np.intp)
        order = np.argsort(uses, kind="stable")
        order = order[column_of[order] != _NO_COLUMN]
        commonest[column_of[order]] = order
        written = list(seen)
        spellings = [*self.spellings, *(written[at] for at in commonest[len(self.terms) :].tolist())]
        widened = [csr_array((p.data, p.indices, p.indptr), shape=(p.shape[0], len(columns))) for p in parts]
        return type(self)(list(columns), spellings, vstack(widened, format="csr"))

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def only(self, rows: Ints) -> Self:
        """Some of the documents, and no term that only the others have."""
        counts = self.counts[rows]
        used = np.zeros(len(self.terms), bool)
        used[counts.indices] = True
        kept = np.flatnonzero(used).tolist()
        return type(self)([self.terms[at] for at in kept], [self.spellings[at] for at in kept], counts[:, used])

    @cached_property
    def columns(self) -> dict[str, int]:
        return dict(zip(self.terms, count()))

    @cached_property
    def frequencies(self) -> Ints:
        """In how many documents each term occurs."""
        found = np.zeros(len(self.terms), np.int64)
        for block in blocks(len(self)):
            span = slice(self.counts.indptr[block.start], self.counts.indptr[block.stop])
            found += np.bincount(self.counts.indices[span], minlength=len(found))
        return found

    @cached_property
    def rarities(self) -> Floats:
        return rarity(self.frequencies, len(self))

    @cached_property
    def lengths(self) -> Ints:
        """In different terms."""
        return np.diff(self.counts.indptr)

    def vectors(self, rows: slice | Ints, rarities: Floats | None = None) -> Rows:
        """Damped tf-idf, of length one."""
        counts, rarities = self.counts[rows], self.rarities if rarities is None else rarities
        return unit(with_values(counts, _DAMPED[counts.data] * rarities[counts.indices]))

    @cached_property
    def _by_term(self) -> "csc_array[Any]":
        return self.counts.tocsc()

    def scores(self, query: Query) -> Floats:
        """BM25, for every document."""
        terms = sorted(term for term in query.weights if term in self.columns)
        # Turning the matrix costs as much as ten scans of it, which a single search should not pay.
        counts = self._by_term if next(self._searches) else self.counts
        found = counts[:, [self.columns[term] for term in terms]].tocoo()
        weights, times = np.array([query.weights[term] for term in terms])[found.col], found.data.astype(float)
        relative_length = 1 - LENGTH_SHARE + LENGTH_SHARE * self.lengths[found.row] / query.length
        gains = weights * times / (times + SATURATION * relative_length)
        return np.bincount(found.row, gains, len(self)).astype(float)


def _counted(columns: Ints, starts: list[int], width: int) -> Rows:
    skipped = np.flatnonzero(columns == _NO_COLUMN)
    columns, bounds = np.delete(columns, skipped), (starts - np.searchsorted(skipped, starts)).astype(np.int32)
    counts = csr_array((np.ones(len(columns), np.int32), columns, bounds), shape=(len(starts) - 1, width))
    counts.sum_duplicates()
    bytes_only = np.minimum(counts.data, 255).astype(np.uint8)
    return csr_array((bytes_only, counts.indices.copy(), counts.indptr), shape=counts.shape)
