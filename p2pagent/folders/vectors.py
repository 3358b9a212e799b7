"""Documents as unit vectors, whose inner product is their similarity."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from p2pagent.documents.text import WIDTH, Features, letter_counts, term_column, term_counts, word_counts
from p2pagent.documents.urls import DEEPEST_STEP, address_steps
from p2pagent.folders.document import Document
from p2pagent.folders.similarity import Measure, link_keys
from p2pagent.folders.sparse import Floats, places_among, scaled_values, unit
from p2pagent.folders.summaries import keywords

_Content: TypeAlias = list[tuple[Features, float]]  # blocks of counts, each with its share

LETTER_SHARE = 0.65  # of content; words and pairs of words have the rest
MEANING_SHARE = 0.4  # of the whole, where there is a text model
CENTRING_DOUBT = 50  # documents; the mean meaning of fewer is their topic, not what all texts have in common
LONGEST_TEXT = 2000  # characters; a pasted article says no more about its folder than its opening
_BATCH = 2000  # documents made into vectors at once, which bounds the memory for the steps between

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
        batches = [slice(first, first + _BATCH) for first in range(0, len(distinct) or 1, _BATCH)]
        contents = [self._content(distinct[batch]) for batch in batches]
        self._documents = len(documents)
        self._count_holders(contents, [np.bincount(rows)[batch] for batch in batches])
        meanings = self._meanings(distinct)
        if meanings is not None:
            self._common_meaning = meanings[rows].sum(axis=0) / (len(documents) + CENTRING_DOUBT)
        wording = vstack([self._combine(distinct[batch], contents.pop(0)) for batch in batches], format="csr")
        vectors = self._with_meaning(wording, meanings)
        return vectors[rows] if len(distinct) < len(documents) else vectors

    def _count_holders(self, contents: list[_Content], copies: list[NDArray[np.intp]]) -> None:
        """For each batch: its content, and how many copies there are of each of its documents."""
        used = [
            block.indices.repeat(times.repeat(np.diff(block.indptr))) if (times > 1).any() else block.indices
            for content, times in zip(contents, copies, strict=True)
            for block, _ in content
        ]
        self._columns, holders = np.unique(np.concatenate(used), return_counts=True)
        self._commonness = np.log1p(holders, dtype=np.float32)

    def vectors(self, documents: Sequence[Document]) -> Features:
        return self._with_meaning(self._combine(documents, self._content(documents)), self._meanings(documents))

    def _meanings(self, documents: Sequence[Document]) -> Floats | None:
        embed = self._measure.embed
        return embed([document.sentence for document in documents]) if embed and documents else None

    def _with_meaning(self, wording: Features, meanings: Floats | None) -> Features:
        """Meaning takes the first few hundred columns, where it meets a hashed feature as rarely as any other."""
        if meanings is None:
            return wording
        dense = csr_array(meanings - self._common_meaning)
        dense = csr_array((dense.data, dense.indices, dense.indptr), shape=wording.shape)
        return unit(wording * (1 - MEANING_SHARE) ** 0.5 + unit(dense, MEANING_SHARE**0.5))

    def _content(self, documents: Sequence[Document]) -> _Content:
        if not self._measure.letters:
            return [(term_counts([keywords(document) for document in documents]), 1.0)]
        texts = [f"{document.prose[:LONGEST_TEXT]} {_ENDING.sub(' ', document.key[:200], 1)}" for document in documents]
        return [(letter_counts(texts), LETTER_SHARE), (word_counts(texts), 1 - LETTER_SHARE)]

    def _combine(self, documents: Sequence[Document], content: _Content) -> Features:
        measure = self._measure
        total = _addresses(documents)
        total.data *= measure.address**0.5
        if any(document.links for document in documents):
            links = term_counts([["> " + key for key in link_keys(each)] for each in documents])
            total = total + unit(links, measure.links**0.5)
        for block, share in content:
            if measure.letters:
                block.data = (1 + np.log(block.data)) * self._rarity(block.indices)
            block.data = scaled_values(block, (measure.content * share) ** 0.5)
            total = total + block
        total.data = scaled_values(total, 1.0)
        return total

    def _rarity(self, columns: NDArray[Any]) -> Floats:
        rarest = np.float32(1 + np.log1p(self._documents))
        rarities: Floats = rarest - np.append(self._commonness, np.float32(0))[places_among(columns, self._columns)]
        return rarities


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
