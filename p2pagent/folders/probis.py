"""PROBIS, the incremental classifier that learns how one person files documents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from scipy.sparse import vstack

from p2pagent.documents.text import Features
from p2pagent.folders.document import Document
from p2pagent.folders.prototypes import ATYPICAL, NEGATIVE, NOWHERE, Prototypes
from p2pagent.folders.similarity import Measure, paper_similarity
from p2pagent.folders.sparse import Floats, Index, dots
from p2pagent.folders.vectors import Space

NEAR_EXAMPLES = 60  # the read-out explains a document by this many examples
NEAR_PROTOTYPES = 20  # and this many prototypes
RIDGE = 0.25
PROTOTYPE_VOTE = 3.0  # a prototype speaks for many examples
ACTIVATION_VOTE = 0.5
REMEMBERED = 2000  # documents whose place is kept until something is learned: members ask about the same links
STALE_SHARE = 0.1  # term weights are taken afresh once this share of the examples has changed


@dataclass(frozen=True)
class Method:
    measure: Measure = field(default_factory=Measure)
    radius: float = 1.0
    conflict: float = 0.5
    readout: Literal["ridge", "nearest"] = "ridge"


class Example(NamedTuple):
    document: Document
    folder: int
    positive: bool = True


class Arrangement(msgspec.Struct):
    """All that was learned, apart from the examples themselves."""

    zones: dict[str, int]
    folders: list[int]
    radii: list[float]


class Probis:
    """Examples are named by the caller, so that each can be forgotten again."""

    def __init__(self, method: Method) -> None:
        self.method = method
        self._space = Space(method.measure)
        self.restore({}, Arrangement({}, [], []))

    @property
    def names(self) -> Mapping[str, int]:
        """The examples that it knows, each with its row in the memory."""
        return self._rows

    def learn(self, examples: Mapping[str, Example]) -> None:
        if not examples:
            return
        self._note_changes(len(examples))
        if self._changes > STALE_SHARE * len(self._rows):
            self.restore({**self._known(), **examples}, self.arrangement())
        else:
            self.memory.append(self._space.vectors([each.document for each in examples.values()]))
            for name, example in examples.items():
                self._rows[name] = len(self._examples)
                self._examples.append(example)
        typical = []
        for name, (document, _, positive) in examples.items():
            if positive and self._holders.get(document.key):
                self.memory.zones[self._rows[name]] = ATYPICAL  # kept in a second folder
            else:
                typical.append(self._rows[name])
            self._hold(self._rows[name])
        chosen = [self._examples[row] for row in typical]
        self.memory.place(typical, [e.folder for e in chosen], [e.positive for e in chosen])

    def forget(self, names: Iterable[str]) -> None:
        if not (rows := [self._rows.pop(name) for name in names]):
            return
        self._note_changes(len(rows))
        for row in rows:
            self._holders.get(self._examples[row].document.key, set()).discard(row)
        self.memory.remove(rows)

    def _note_changes(self, count: int) -> None:
        self._changes += count
        self._centres: Index | None = None
        self._sorted: dict[Document, dict[int, float]] = {}

    def arrangement(self) -> Arrangement:
        zones = self.memory.zones.tolist()
        named = {name: zones[row] for name, row in self._rows.items()}
        return Arrangement(named, self.memory.folders.tolist(), self.memory.radii.tolist())

    def restore(self, examples: Mapping[str, Example], learned: Arrangement) -> None:
        """Put examples back in their zones, with term weights taken from all of them."""
        self._examples = list(examples.values())
        self._rows = {name: row for row, name in enumerate(examples)}
        self._changes = 0
        self._note_changes(0)
        vectors = self._space.fit([example.document for example in self._examples])
        self.memory = Prototypes(vectors, self.method.radius, self.method.conflict)
        zones = [learned.zones.get(name, NOWHERE) for name in examples]
        self.memory.arrange(zones, learned.folders, learned.radii)
        self._holders: dict[str, set[int]] = {}
        for row, zone in enumerate(zones):
            if zone != NOWHERE:
                self._hold(row)

    def classify(self, document: Document, *, recognise: bool = True) -> list[tuple[int, float]]:
        """Folders with their scores, best first. Empty if nothing that was learned is like it.

        With `recognise`, the folders that hold this very address come first.
        """
        vector = self._space.vectors([document])
        activations = self.memory.activations(vector)[0]
        if self.method.readout == "ridge":
            scores = self._explain(vector, activations)
        else:
            scores = self._search_zones(document, activations)
        for folder in self._folders_holding(document) if recognise else ():
            scores[folder] = 1 + max(scores.get(folder, 0), *scores.values(), 0)
        return sorted(((f, s) for f, s in scores.items() if s > 0), key=lambda p: (-p[1], p[0]))

    def sort(self, documents: Sequence[Document]) -> list[dict[int, float]]:
        """For many documents at once, by the prototypes alone: where each goes, and its fit."""
        if not documents or not len(self.memory.folders):
            return [{} for _ in documents]
        known = self._sorted
        if new := [document for document in dict.fromkeys(documents) if document not in known]:
            known.update(zip(new, self._sort_anew(new), strict=True))
        if len(known) > REMEMBERED:
            self._sorted = {}
        return [known[document] for document in documents]

    def _sort_anew(self, documents: Sequence[Document]) -> list[dict[int, float]]:
        self._centres = self._centres or self.memory.index()
        activations = self._centres.dots(self._space.vectors(documents))
        activations[~self.memory.inside(activations)] = 0
        folders = self.memory.folders[activations.argmax(axis=1)].tolist()
        return [
            dict.fromkeys(self._folders_holding(document), 1.0) or {folder: fit}
            for document, folder, fit in zip(documents, folders, activations.max(axis=1).tolist(), strict=True)
        ]

    def _explain(self, vector: Features, activations: Floats) -> dict[int, float]:
        """Ridge regression of the document on its neighbours; each votes with its weight."""
        memory = self.memory
        near = np.where(memory.zones == NOWHERE, 0, dots(vector, memory.examples)[0])
        rows, prototypes = _best(near, NEAR_EXAMPLES), _best(activations, NEAR_PROTOTYPES)
        if not len(rows):
            return {}
        basis = vstack([memory.examples[rows], memory.centres(prototypes)], format="csr")
        kernel = dots(basis, basis) + RIDGE * np.eye(basis.shape[0])
        weights = np.linalg.solve(kernel, np.concatenate([near[rows], activations[prototypes]]))
        scores: dict[int, float] = {}
        for prototype in prototypes[::-1]:  # so a folder's nearest prototype is the one that stays
            scores[int(memory.folders[prototype])] = ACTIVATION_VOTE * float(activations[prototype])
        for prototype, weight in zip(prototypes, weights[len(rows) :].tolist(), strict=True):
            scores[int(memory.folders[prototype])] += PROTOTYPE_VOTE * weight
        for row, weight in zip(rows, weights[: len(rows)].tolist(), strict=True):
            _, folder, positive = self._examples[row]
            vote = weight if positive else -PROTOTYPE_VOTE * max(weight, 0)
            scores[folder] = scores.get(folder, 0) + vote
        return scores

    def _search_zones(self, document: Document, activations: Floats) -> dict[int, float]:
        """The papers' answer: the nearest example in the active zones or the atypical one."""
        zones = [*np.flatnonzero(self.memory.inside(activations)), ATYPICAL, NEGATIVE]
        nearest: dict[int, tuple[float, bool]] = {}
        for row in np.flatnonzero(np.isin(self.memory.zones, zones)):
            example, folder, positive = self._examples[row]
            found = paper_similarity(document, example, self.method.measure), positive
            nearest[folder] = max(found, nearest.get(folder, found))
        return {folder: score for folder, (score, positive) in nearest.items() if positive}

    def _known(self) -> dict[str, Example]:
        return {name: self._examples[row] for name, row in self._rows.items()}

    def _hold(self, row: int) -> None:
        document, _, positive = self._examples[row]
        if positive and document.key:
            self._holders.setdefault(document.key, set()).add(row)

    def _folders_holding(self, document: Document) -> list[int]:
        return sorted({self._examples[row].folder for row in self._holders.get(document.key, ())})


def _best(values: Floats, count: int) -> np.typing.NDArray[np.intp]:
    order = np.argsort(-values, kind="stable")[:count]
    return order[values[order] > 0]
