"""Which of other people's documents to suggest in which folder.

A document scores by its fit to the folder, and by every remote folder that holds it: how much that folder is like
this one, how alike the two owners are, and how far its owner is trusted here.
"""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from p2pagent.documents.text import Features
from p2pagent.folders.community import NEUTRAL_TRUST
from p2pagent.folders.correlation import Correlation, correlations
from p2pagent.folders.document import Document, FolderPath, name_document
from p2pagent.folders.similarity import Measure
from p2pagent.folders.sparse import TINY, Floats, dots, pooling, unit
from p2pagent.folders.vectors import Space

NAME_SHARE = 0.3  # of a folder's name in its centre, against 1 for its documents
# What each kind of likeness between two folders is worth, against 1 for a document's own fit.
OVERLAP, CONTENT, NAME, CORRELATION, READERS = 1.0, 0.7, 0.1, 0.05, 0.3
BASE_LIKENESS = 0.04  # of two owners with no document in common
RIVAL_SHARE = 0.5  # of a document's best score; a folder where it scores less is not offered it too
LEAST_EVIDENCE = 0.1  # from the document or from its folders; with less, a suggestion would be a guess


class Local(NamedTuple):
    id: int
    path: FolderPath
    documents: Sequence[Document]
    unwanted: Sequence[Document] = ()  # rejected here, deleted or moved away
    trust: Mapping[str, float] = {}


class Remote(NamedTuple):
    member: str
    path: FolderPath
    documents: Sequence[Document]
    about: int | None = None  # for a library's answer: the local folder that its readers associate these with


class Pick(NamedTuple):
    document: Document
    score: float
    holders: list[tuple[int, int]]  # each a remote folder and the documents it shares with the local one; best first


class Ranking(NamedTuple):
    picks: dict[int, list[Pick]]  # by local folder, best first
    correlations: list[list[Correlation]]  # for each remote folder


def rank(
    local: Sequence[Local], remote: Sequence[Remote], barred: Set[str], count: int, measure: Measure, least: float
) -> Ranking:
    """`barred` are keys never to suggest, and `least` is the lowest correlation worth reporting."""
    if not local or not any(folder.documents for folder in remote):
        return Ranking({}, [[] for _ in remote])
    table = _Table(local, remote, measure)
    fit = table.fit()
    found = table.correlations(fit, least)
    likeness, shared = table.folder_likeness(found)
    weight = table.owner_weights()
    # A document that fits another folder better belongs there rather than here.
    fit *= fit / (fit.max(axis=1, keepdims=True) + TINY)
    holds = table.holds[len(local) :].T.tocsr()
    scores = fit * np.sqrt(holds @ weight) + holds @ (likeness * weight)
    scores[np.maximum(fit, holds @ likeness) < LEAST_EVIDENCE] = 0
    scores[[key in barred for key in table.keys]] = 0
    scores[table.holds[: len(local)].indices] = 0
    table.discount_unwanted(scores)
    scores[scores < RIVAL_SHARE * scores.max(axis=1, keepdims=True)] = 0
    spelled = [{document.key: document for document in folder.documents} for folder in remote]
    support = (likeness + TINY) * weight
    picks: dict[int, list[Pick]] = {}
    for column, folder in enumerate(local):
        best = np.flatnonzero(scores[:, column] > 0)
        best = best[np.argsort(-scores[best, column], kind="stable")[:count]]
        picks[folder.id] = chosen = []
        for row in best:
            holders = holds.indices[holds.indptr[row] : holds.indptr[row + 1]]
            holders = holders[np.argsort(-support[holders, column], kind="stable")]
            reasons = [(int(holder), int(shared[holder, column])) for holder in holders]
            chosen.append(Pick(spelled[holders[0]][table.keys[row]], float(scores[row, column]), reasons))
    return Ranking(picks, found)


class _Table:
    """Local and remote folders side by side. Arrays have a column for each local folder."""

    def __init__(self, local: Sequence[Local], remote: Sequence[Remote], measure: Measure) -> None:
        self._local, self._remote, self._space = local, remote, Space(measure)
        folders: list[Local | Remote] = [*local, *remote]
        documents = [document for folder in folders for document in folder.documents]
        self._row_of: dict[str, int] = {}
        key_of = np.array([self._row_of.setdefault(each.key, len(self._row_of)) for each in documents], np.int32)
        folder_of = np.repeat(np.arange(len(folders), dtype=np.int32), [len(each.documents) for each in folders])
        self.keys = list(self._row_of)
        self.holds: Features = csr_array(
            (np.ones(len(documents), np.float32), (folder_of, key_of)), shape=(len(folders), len(self.keys))
        ).sign()
        vectors = self._space.fit([*documents, *(name_document(folder.path) for folder in folders)])
        self._names = vectors[len(documents) :]
        left_out = np.full(len(folders), -1, np.int32)  # the names' rows: slicing them off would copy the rest
        first = sum(len(folder.documents) for folder in local)
        key_of[:first] = -1  # the owner's own documents are no candidates
        self._candidates = unit(pooling(np.append(key_of, left_out), len(self.keys)) @ vectors)
        sums = pooling(np.append(folder_of, left_out), len(folders)) @ vectors
        del vectors  # the largest array, which would otherwise lie under those that follow
        self._centres = unit(unit(sums) + self._names * NAME_SHARE)

    def fit(self) -> Floats:
        return np.maximum(dots(self._candidates, self._centres[: len(self._local)]), 0)

    def correlations(self, fit: Floats, least: float) -> list[list[Correlation]]:
        """CoWing's: each remote document is put in the nearest local folder, or where the owner has it."""
        placed = [{self._local[at].id: float(row[at])} for row, at in zip(fit, fit.argmax(axis=1), strict=True)]
        for folder in self._local:
            for document in folder.documents:
                placed[self._row_of[document.key]][folder.id] = 1.0
        return [correlations([placed[self._row_of[d.key]] for d in f.documents], least) for f in self._remote]

    def folder_likeness(self, found: list[list[Correlation]]) -> tuple[Floats, Floats]:
        """For each remote folder: how like each local one it is, and how many documents they share."""
        split = len(self._local)

        def across(rows: Features) -> Floats:
            return dots(rows[split:], rows[:split])

        likeness = OVERLAP * across(unit(self.holds)) + CONTENT * across(self._centres) ** 2
        likeness += NAME * across(self._names) ** 2
        column = {folder.id: at for at, folder in enumerate(self._local)}
        for row, folder in enumerate(self._remote):
            if folder.about is not None:
                likeness[row] = 0
                likeness[row, column[folder.about]] = READERS
            for each in found[row]:
                likeness[row, column[each.folder]] += CORRELATION * each.degree * min(1, 4 * each.fit)
        return likeness.astype(np.float32), across(self.holds)

    def owner_weights(self) -> Floats:
        """For each remote folder: how much its owner's word counts in each local folder."""
        members, owner = np.unique([folder.member for folder in self._remote], return_inverse=True)
        owners = np.concatenate([np.zeros(len(self._local), int), owner + 1])
        collections = unit((pooling(owners, len(members) + 1) @ self.holds).sign())
        alike = dots(collections[:1], collections[1:])[0] + BASE_LIKENESS
        trusts = np.array([[f.trust.get(member, NEUTRAL_TRUST) for f in self._local] for member in members])
        alike = (alike / alike.max())[owner]
        alike[[folder.about is not None for folder in self._remote]] = 1  # a library has no collection to compare
        return np.asarray(alike[:, None] * np.sqrt(trusts / NEUTRAL_TRUST)[owner], np.float32)

    def discount_unwanted(self, scores: NDArray[np.float32]) -> None:
        """The more a document is like a negative example of a folder, the less it scores there."""
        documents = [document for folder in self._local for document in folder.unwanted]
        if not documents:
            return
        unwanted, first = self._space.vectors(documents), 0
        for column, folder in enumerate(self._local):
            rows = np.flatnonzero(scores[:, column] > 0)
            if folder.unwanted and len(rows):
                near = dots(self._candidates[rows], unwanted[first : first + len(folder.unwanted)]).max(axis=1)
                scores[rows, column] *= np.clip(1 - near, 0, 1) ** 2
            first += len(folder.unwanted)
