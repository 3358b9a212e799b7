"""PROBIS as a scikit-learn classifier. The agent never imports this, since scikit-learn takes seconds to load."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from p2pagent.folders.document import Document
from p2pagent.folders.probis import Example, Method, Probis
from p2pagent.folders.similarity import Measure

Samples = Iterable[Document | str]


class ProbisClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Samples are Documents, or plain texts. The parameters are those of `Measure` and `Method`."""

    def __init__(
        self,
        *,
        address: float = Measure.address,
        links: float = Measure.links,
        letters: bool = Measure.letters,
        radius: float = Method.radius,
        conflict: float = Method.conflict,
        readout: Literal["ridge", "nearest"] = Method.readout,
    ) -> None:
        self.address = address
        self.links = links
        self.letters = letters
        self.radius = radius
        self.conflict = conflict
        self.readout = readout

    def fit(self, X: Samples, y: ArrayLike) -> Self:
        self.__dict__.pop("model_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Samples, y: ArrayLike, classes: ArrayLike | None = None, positive: bool = True) -> Self:
        """Learn more examples, also of new classes. With `positive=False`, each does not belong in its class."""
        documents, labels = _documents(X), column_or_1d(y).tolist()
        if len(documents) != len(labels) or not labels:
            raise ValueError(f"Expected one label for each sample, not {len(labels)} for {len(documents)}.")
        if not hasattr(self, "model_"):
            measure = Measure(self.address, self.links, self.letters)
            self.model_ = Probis(Method(measure, self.radius, self.conflict, self.readout))
            self._numbers: dict[Any, int] = {}
        for label in labels + ([] if classes is None else np.asarray(classes).tolist()):
            self._numbers.setdefault(label, len(self._numbers))
        self.classes_ = np.unique(list(self._numbers))
        pairs = enumerate(zip(documents, labels, strict=True), len(self.model_.names))
        self.model_.learn({str(n): Example(each, self._numbers[label], positive) for n, (each, label) in pairs})
        return self

    def decision_function(self, X: Samples) -> NDArray[np.float64]:
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Samples) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _scores(self, X: Samples) -> NDArray[np.float64]:
        check_is_fitted(self)
        numbers = [self._numbers[label] for label in self.classes_.tolist()]
        answers = [dict(self.model_.classify(document)) for document in _documents(X)]
        return np.array([[each.get(number, 0.0) for number in numbers] for each in answers]).reshape(-1, len(numbers))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _documents(samples: Samples) -> list[Document]:
    if isinstance(samples, str):
        raise ValueError("Expected a sequence of samples, not one string.")
    return [each if isinstance(each, Document) else Document("", str(each)) for each in samples]
