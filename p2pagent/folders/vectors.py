"""Documents as unit vectors, whose inner product is their similarity."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from p2pagent.documents.text import (
    WIDTH,
    Features,
    letter_counts,
    term_column,
    term_counts,
    word_counts,
)
from p2pagent.documents.urls import DEEPEST_STEP, address_steps
from p2pagent.folders.document import Document
from p2pagent.folders.similarity import Measure, link_keys
from p2pagent.folders.summaries import keywords

Floats: TypeAlias = NDArray[np.float32]

LETTER_SHARE = 0.65  # of content; words and pairs of words have the rest
MEANING_SHARE = 0.4  # of the whole, where there is a text model
CENTRING_DOUBT = 50  # documents; the mean meaning of fewer is their topic, not what all texts have in common
LONGEST_TEXT = 2000  # characters; a pasted article says no more about its folder than its opening
TINY = 1e-9
_WORTH_SPLITTING = 50_000  # stored values
_WORTH_A_TABLE = 10_000  # columns to look up; fewer are searched for faster than a table of all is filled
_DENSE_ADVANTAGE = 200  # dense multiplications in the time of one sparse one
_DENSE_ROWS = 2048  # made dense at once, which bounds the memory

# In a small collection nothing shows that ".com" is common, and it would make any two links alike.
_ENDING = re.compile(r"\.[a-z]+(?=[/?:]|$)")

# The address measure is (shared steps) * 2 / (depth + depth'). Three numbers for each depth give
# that last factor as their inner product, within 1%, which makes the whole measure one too.
_DEPTHS = np.arange(1, DEEPEST_STEP + 1)
_bases, _sizes, _ = np.linalg.svd(2 / np.add.outer(_DEPTHS, _DEPTHS))
_DEPTH_FACTORS = (_bases[:, :3] * np.sqrt(_sizes[:3])).astype(np.float32)


class Space:
    """Term weights taken from some documents, with which any document becomes a vector."""

    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        self._documents = 0
        # Only the columns that occur are kept, since a simulation holds hundreds of spaces.
        self._columns = np.empty(0, np.int32)
        self._commonness: Floats = np.empty(0, np.float32)
        self._common_meaning: Floats | float = 0.0

    def fit(self, documents: Sequence[Document]) -> Features:
        """Take the weights from these documents, and give their vectors."""
        # Many members keep the same link, and it is worked out once.
        places: dict[Document, int] = {}
        rows = np.array([places.setdefault(document, len(places)) for document in documents], np.intp)
        distinct = list(places)
        blocks = self._content(distinct)
        repeated = len(distinct) < len(documents)
        used = np.concatenate([(block[rows] if repeated else block).indices for block, _ in blocks])
        self._columns, holders = np.unique(used, return_counts=True)
        self._documents, self._commonness = len(documents), np.log1p(holders, dtype=np.float32)
        meanings = self._meanings(distinct)
        if meanings is not None:
            self._common_meaning = meanings[rows].sum(axis=0) / (len(documents) + CENTRING_DOUBT)
        vectors = self._with_meaning(self._combine(distinct, blocks), meanings)
        return vectors[rows] if repeated else vectors

    def vectors(self, documents: Sequence[Document]) -> Features:
        return self._with_meaning(self._combine(documents, self._content(documents)), self._meanings(documents))

    def _meanings(self, documents: Sequence[Document]) -> Floats | None:
        embed = self._measure.embed
        return embed([_sentence(document) for document in documents]) if embed and documents else None

    def _with_meaning(self, wording: Features, meanings: Floats | None) -> Features:
        """Meaning takes the first few hundred columns, where it meets a hashed feature as rarely as any other."""
        if meanings is None:
            return wording
        dense = csr_array(meanings - self._common_meaning)
        dense = csr_array((dense.data, dense.indices, dense.indptr), shape=wording.shape)
        return unit(wording * (1 - MEANING_SHARE) ** 0.5 + unit(dense, MEANING_SHARE**0.5))

    def _content(self, documents: Sequence[Document]) -> list[tuple[Features, float]]:
        if not self._measure.letters:
            return [(term_counts([keywords(document) for document in documents]), 1.0)]
        texts = [f"{document.prose[:LONGEST_TEXT]} {_ENDING.sub(' ', document.key[:200], 1)}" for document in documents]
        return [(letter_counts(texts), LETTER_SHARE), (word_counts(texts), 1 - LETTER_SHARE)]

    def _combine(self, documents: Sequence[Document], content: list[tuple[Features, float]]) -> Features:
        measure = self._measure
        total = _addresses(documents)
        total.data *= measure.address**0.5
        if any(document.links for document in documents):
            links = term_counts([["> " + key for key in link_keys(each)] for each in documents])
            total = total + unit(links, measure.links**0.5)
        for block, share in content:
            if measure.letters:
                block.data = (1 + np.log(block.data)) * self._rarity(block.indices)
            block.data = _scaled(block, (measure.content * share) ** 0.5)
            total = total + block
        total.data = _scaled(total, 1.0)
        return total

    def _rarity(self, columns: NDArray[Any]) -> Floats:
        rarest = np.float32(1 + np.log1p(self._documents))
        rarities: Floats = rarest - np.append(self._commonness, np.float32(0))[_places(columns, self._columns)]
        return rarities


def _places(columns: NDArray[Any], known: NDArray[Any]) -> NDArray[Any]:
    """Where each column is among the known ones, which are sorted. One that is not has the place after the last."""
    if len(columns) > _WORTH_A_TABLE or not len(known):
        table = np.full(WIDTH, len(known), np.int32)
        table[known] = np.arange(len(known))
        return table.take(columns)
    found = np.searchsorted(known, columns)
    return np.where(known.take(found, mode="clip") == columns, found, len(known)).astype(np.int32)


class Index:
    """Rows that many others will be compared with, turned over once."""

    def __init__(self, rows: Features) -> None:
        self._columns, places = np.unique(rows.indices, return_inverse=True)
        self._by_column = self._narrowed(rows, places.astype(np.int32)).T.tocsr()

    def dots(self, others: Features) -> Floats:
        product = self._narrowed(others, _places(others.indices, self._columns)) @ self._by_column
        return np.asarray(product.toarray(), np.float32)

    def _narrowed(self, rows: Features, places: NDArray[Any]) -> Features:
        return csr_array((rows.data, places, rows.indptr), shape=(rows.shape[0], len(self._columns) + 1))


def _sentence(document: Document) -> str:
    """What a text model reads. The address is mostly noise to it, so it stands in only where there are no words."""
    parts = (document.title, document.description, ", ".join(document.keywords))
    return ". ".join(filter(None, parts)) or document.key


def lengths(rows: Features) -> Floats:
    squares, filled = np.zeros(rows.shape[0], np.float32), np.flatnonzero(np.diff(rows.indptr))
    squares[filled] = np.add.reduceat(rows.data**2, rows.indptr[filled])
    return np.sqrt(squares)


def unit(rows: Features, length: float = 1.0) -> Features:
    return csr_array((_scaled(rows, length), rows.indices, rows.indptr), shape=rows.shape)


def _scaled(rows: Features, length: float) -> Floats:
    return np.asarray(rows.data * np.repeat(length / (lengths(rows) + TINY), np.diff(rows.indptr)), np.float32)


def dots(first: Features, second: Features) -> Floats:
    """The inner product of each row of one with each row of the other."""
    if first.shape[0] == 1:
        return np.asarray(second @ first.toarray()[0], np.float32)[None]
    if second.nnz > first.nnz:  # the second is transposed, which costs more than the product
        return dots(second, first).T
    if second.nnz < _WORTH_SPLITTING:
        return Index(second).dots(first)
    # A few common columns make most of the work, and go faster as dense arrays.
    work = np.bincount(first.indices, minlength=WIDTH) * np.bincount(second.indices, minlength=WIDTH)
    is_common = work > first.shape[0] * second.shape[0] / _DENSE_ADVANTAGE
    common, rare = np.flatnonzero(is_common), np.flatnonzero((work > 0) & ~is_common)
    product = np.asarray((first[:, rare] @ second[:, rare].T).toarray(), np.float32)
    rows, across = first[:, common], second[:, common].toarray().T
    for start in range(0, len(product), _DENSE_ROWS):
        product[start : start + _DENSE_ROWS] += rows[start : start + _DENSE_ROWS].toarray() @ across
    return product


def pooling(groups: ArrayLike, count: int) -> Features:
    """The matrix that adds rows up by group. A row with a negative group is left out."""
    groups = np.asarray(groups, np.int32)
    rows = np.flatnonzero(groups >= 0).astype(np.int32)
    ones = np.ones(len(rows), np.float32)
    return csr_array((ones, (groups[rows], rows)), shape=(count, len(groups)))


class Rows:
    """A sparse matrix that grows at its end without being copied each time."""

    def __init__(self, first: Features) -> None:
        self.matrix = first
        self._data, self._indices = first.data, first.indices

    def append(self, more: Features) -> None:
        used, count = self.matrix.nnz, self.matrix.shape[0] + more.shape[0]
        self._data = _extended(self._data, used, more.data)
        self._indices = _extended(self._indices, used, more.indices)
        starts = np.concatenate([self.matrix.indptr, more.indptr[1:] + used], dtype=np.int32)
        end = used + more.nnz
        self.matrix = csr_array((self._data[:end], self._indices[:end], starts), (count, WIDTH))


def _extended(buffer: NDArray[Any], used: int, more: NDArray[Any]) -> NDArray[Any]:
    end = used + len(more)
    if end > len(buffer):
        buffer = np.concatenate([buffer[:used], np.empty(len(more) + end // 8, buffer.dtype)])
    buffer[used:end] = more
    return buffer


def _addresses(documents: Sequence[Document]) -> Features:
    steps = [address_steps(document.key) for document in documents]
    depths = np.array([len(each) for each in steps], np.int32)
    columns = np.array([term_column("/" + step) for each in steps for step in each], np.int32)
    width = _DEPTH_FACTORS.shape[1]
    values = _DEPTH_FACTORS[np.repeat(depths, depths) - 1].ravel()
    columns = (columns[:, None] + np.arange(width, dtype=np.int32)).ravel() % WIDTH
    starts = np.cumsum([0, *depths * width], dtype=np.int32)
    addresses: Features = csr_array((values, columns, starts), shape=(len(steps), WIDTH))
    addresses.sum_duplicates()
    return addresses
