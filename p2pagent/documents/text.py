"""Text as hashed sparse features, which mean the same on every peer and need no vocabulary."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from p2pagent.documents.terms import folded_words, term_of, words

Features: TypeAlias = "csr_array[np.float32]"
_Hashes: TypeAlias = NDArray[np.uint64]
_Cells: TypeAlias = NDArray[np.int64]

HASH_BITS = 20  # few collisions at 100,000 documents, and a column index still fits the cache
WIDTH = 1 << HASH_BITS
GRAM_LENGTHS = range(3, 6)

_REMEMBERED_WORDS = 500_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SPACE = ord(" ")
_BATCH = 1000  # texts hashed at once: the work arrays stay within the cache


def letter_counts(texts: Sequence[str]) -> Features:
    """One row a text: how often each run of three to five letters occurs within its words."""
    return _counts(texts, _letter_cells)


def word_counts(texts: Sequence[str]) -> Features:
    """One row a text: how often each word, and each pair of adjacent words, occurs."""
    return _counts(texts, _word_cells)


def term_counts(rows: Sequence[Iterable[str]]) -> Features:
    """One row a list of terms: how often each whole term occurs."""
    cells = [row << HASH_BITS | term_column(term) for row, terms in enumerate(rows) for term in terms]
    return _matrix([np.array(cells, np.int64)], len(rows))


class WordCounter:
    """Counts the terms of texts. Each distinct word is made a term only once."""

    def __init__(self) -> None:
        self._column_of = lru_cache(_REMEMBERED_WORDS)(lambda word: term_column(t) if (t := term_of(word)) else -1)

    def counts(self, texts: Sequence[str]) -> Features:
        split = list(map(words, texts))
        columns = np.fromiter(map(self._column_of, chain.from_iterable(split)), np.int64)
        rows = np.arange(len(split)).repeat(list(map(len, split)))
        return _matrix([(rows << HASH_BITS | columns)[columns >= 0]], len(texts))


def term_column(term: str) -> int:
    return crc32(term.encode(errors="replace")) % WIDTH


def _counts(texts: Sequence[str], cells_of: Callable[[_Hashes, _Cells], _Cells]) -> Features:
    batches = []
    for first in range(0, len(texts), _BATCH):
        padded = [f" {' '.join(folded_words(text))} " for text in texts[first : first + _BATCH]]
        letters = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
        rows = np.repeat(np.arange(len(padded)) + first, [len(text) for text in padded])
        batches.append(cells_of(letters, rows))
    return _matrix(batches, len(texts))


def _letter_cells(letters: _Hashes, rows: _Cells) -> _Cells:
    hashes = (letters[:-1] * _MIXER ^ letters[1:]) * _MIXER
    in_one_word, cells = np.ones(len(hashes), bool), []
    for length in GRAM_LENGTHS:
        hashes = (hashes[:-1] ^ letters[length - 1 :]) * _MIXER
        in_one_word = in_one_word[:-1] & (letters[length - 2 : -1] != _SPACE)
        cells.append(_pack(rows[: len(hashes)], hashes)[in_one_word])
    return np.concatenate(cells)


def _word_cells(letters: _Hashes, rows: _Cells) -> _Cells:
    spaces = np.flatnonzero(letters == _SPACE)
    lengths = np.diff(spaces, append=len(letters))
    places = np.arange(len(letters)) - np.repeat(spaces, lengths)
    powers = np.cumprod(np.full(lengths.max(), _MIXER))
    hashes = np.add.reduceat(letters * powers[places], spaces)[lengths > 1]
    hashes = (hashes ^ hashes >> np.uint64(32)) * _MIXER
    rows = rows[spaces[lengths > 1]]
    pairs = _pack(rows[1:], (hashes[:-1] * _MIXER ^ hashes[1:]) * _MIXER)
    return np.concatenate([_pack(rows, hashes), pairs[rows[1:] == rows[:-1]]])


def _pack(rows: _Cells, hashes: _Hashes) -> _Cells:
    return np.asarray(rows << HASH_BITS | (hashes >> np.uint64(64 - HASH_BITS)).astype(np.int64))


def _matrix(batches: Sequence[_Cells], rows: int) -> Features:
    """Count cells, each a row and a column packed in one number. Batches come in row order."""
    counted = [np.unique(cells, return_counts=True) for cells in batches or [np.empty(0, np.int64)]]
    cells, counts = (np.concatenate(part) for part in zip(*counted, strict=True))
    starts = np.searchsorted(cells, np.arange(rows + 1) << HASH_BITS).astype(np.int32)
    columns = (cells & (WIDTH - 1)).astype(np.int32)
    return csr_array((counts.astype(np.float32), columns, starts), shape=(rows, WIDTH))
