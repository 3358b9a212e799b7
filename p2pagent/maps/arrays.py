"""Small operations on sparse rows."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Rows: TypeAlias = "csr_array[Any]"
F = TypeVar("F", bound=Callable[..., Any])

BLOCK = 5000  # rows worked on at once, which bounds memory however large the collection
_LIBRARIES = ThreadpoolController()


def on_one_thread(function: F) -> F:
    """The dense products here are small, and on a busy machine BLAS's spinning threads make them six times slower."""
    return cast(F, _LIBRARIES.wrap(limits=1, user_api="blas")(function))


def blocks(count: int) -> Iterator[slice]:
    return (slice(first, min(first + BLOCK, count)) for first in range(0, count, BLOCK))


def with_values(rows: Rows, values: NDArray[Any]) -> Rows:
    return csr_array((values, rows.indices, rows.indptr), shape=rows.shape)


def scaled(rows: Rows, factors: Floats) -> Rows:
    return with_values(rows, rows.data * np.repeat(factors.astype(np.float32), np.diff(rows.indptr)))


def unit(rows: Rows) -> Rows:
    lengths = np.sqrt(with_values(rows, rows.data**2).sum(axis=1))
    return scaled(rows, 1 / np.maximum(lengths, 1e-12))


def summed(rows: Rows, groups: Ints, count: int, mass: Floats | None = None) -> Rows:
    """One row for each of `count` groups."""
    shares = np.ones(len(groups), np.float32) if mass is None else mass.astype(np.float32)
    places = groups.astype(np.int32), np.arange(len(groups), dtype=np.int32)
    return csr_array(csr_array((shares, places), shape=(count, len(groups))) @ rows)


def strongest(rows: Rows, most: int) -> Rows:
    """Each row with only its `most` greatest values."""
    kept = rows.copy()
    for start, end in zip(kept.indptr[:-1].tolist(), kept.indptr[1:].tolist(), strict=True):
        if end - start > most:
            values = kept.data[start:end]
            values[np.argpartition(values, -most)[:-most]] = 0
    kept.eliminate_zeros()
    kept.sort_indices()
    return kept


def moved(rows: Rows, columns: Ints, width: int) -> Rows:
    """Column c becomes `columns[c]`."""
    return csr_array((rows.data, columns.astype(np.int32)[rows.indices], rows.indptr), shape=(rows.shape[0], width))
