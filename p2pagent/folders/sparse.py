"""Arithmetic on sparse rows of hashed features."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from p2pagent.documents.text import WIDTH, Features

Floats: TypeAlias = NDArray[np.float32]

TINY = 1e-9
_WORTH_SPLITTING = 50_000  # stored values
_WORTH_A_TABLE = 10_000  # columns to look up; fewer are searched for faster than a table of all is filled
_COMMON = 0.08  # the share of rows that must use a column for it to be multiplied faster with its zeros


def lengths(rows: Features) -> Floats:
    squares, filled = np.zeros(rows.shape[0], np.float32), np.flatnonzero(np.diff(rows.indptr))
    squares[filled] = np.add.reduceat(rows.data**2, rows.indptr[filled])
    return np.sqrt(squares)


def unit(rows: Features, length: float = 1.0) -> Features:
    return csr_array((scaled_values(rows, length), rows.indices, rows.indptr), shape=rows.shape)


def scaled_values(rows: Features, length: float) -> Floats:
    return np.asarray(rows.data * np.repeat(length / (lengths(rows) + TINY), np.diff(rows.indptr)), np.float32)


def dots(first: Features, second: Features) -> Floats:
    """The inner product of each row of one with each row of the other."""
    if first.shape[0] == 1:
        return np.asarray(second @ first.toarray()[0], np.float32)[None]
    if second.nnz > first.nnz:  # the second is transposed, which costs more than the product
        return dots(second, first).T
    if second.nnz < _WORTH_SPLITTING:
        return Index(second).dots(first)
    # A few common columns make most of the work. One side stays sparse: BLAS's threads would spin on a busy machine.
    uses = np.bincount(second.indices, minlength=WIDTH)
    is_common = uses > max(1, _COMMON * second.shape[0])
    common, rare = np.flatnonzero(is_common), np.flatnonzero((uses > 0) & ~is_common)
    product = np.asarray((first[:, rare] @ second[:, rare].T).toarray(), np.float32)
    product += first[:, common] @ second[:, common].T.toarray(order="C")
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


def places_among(columns: NDArray[Any], known: NDArray[Any]) -> NDArray[Any]:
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
        product = self._narrowed(others, places_among(others.indices, self._columns)) @ self._by_column
        return np.asarray(product.toarray(), np.float32)

    def _narrowed(self, rows: Features, places: NDArray[Any]) -> Features:
        return csr_array((rows.data, places, rows.indptr), shape=(rows.shape[0], len(self._columns) + 1))
