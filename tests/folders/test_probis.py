import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from p2pagent.folders import prototypes
from p2pagent.folders.document import Document
from p2pagent.folders.estimator import ProbisClassifier
from p2pagent.folders.probis import Example, Method, Probis
from p2pagent.folders.prototypes import ATYPICAL, NEGATIVE
from p2pagent.folders.similarity import Measure, address_similarity, paper_similarity
from p2pagent.folders.sparse import dots
from p2pagent.folders.vectors import Space
from tests.personal.lab import TOPICS, title, url

PAPERS = Method(Measure(letters=False), radius=0.8, conflict=1, readout="nearest")


def taught(method, *examples):
    model = Probis(method)
    for name, (text, *rest) in enumerate(examples):
        model.learn({str(name): Example(Document("", text), *rest)})
    return model


def examples(numbers):
    return {
        url(topic, n): Example(Document(url(topic, n), title(topic, n)), folder)
        for n in numbers
        for folder, topic in enumerate(TOPICS)
    }


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("a/x/y/1", "a/x/y/2", 2 / 3), ("a/x/1", "a/x/y/z/2", 1 / 3), ("a/x", "a/y", 0), ("a/x", "b/x", 0), ("a", "a", 1)],
)
def test_the_address_measure_is_the_papers_in_both_forms(first, second, expected):
    assert address_similarity(first, second) == pytest.approx(expected)
    vectors = Space(Measure(address=1, links=0)).fit([Document(first), Document(second)])
    assert dots(vectors, vectors)[0, 1] == pytest.approx(expected, abs=0.01)


def test_a_large_product_is_the_same_as_a_plain_one():
    documents = [Document(url("bees", n), f"{title('bees', n)} word{n % 97} rare{n}") for n in range(700)]
    vectors = Space(Measure()).fit(documents)
    assert vectors.nnz > 50_000
    assert np.allclose(dots(vectors, vectors), (vectors @ vectors.T).toarray(), atol=1e-5)


def test_similarity_adds_address_content_and_links():
    one = Document("https://a.org/x/1", "red green", links=("https://l.org/1", "https://l.org/2"))
    other = Document("https://a.org/x/2", "red blue", links=("http://www.l.org/1/",))
    assert paper_similarity(one, other, Measure(0.2, 0.3)) == pytest.approx(0.2 / 2 + 0.5 / 3 + 0.3 / 2)


def test_links_alone_can_decide():
    model = Probis(Method())
    model.learn({str(n): Example(Document("", "paper", links=(f"https://l.org/{n}",)), n) for n in (1, 2)})
    assert [model.classify(Document("", "paper", links=(f"l.org/{n}",)))[0][0] for n in (1, 2)] == [1, 2]


def test_assimilation_and_accommodation():
    model = taught(PAPERS, ("red green", 1), ("red blue", 1), ("cat dog", 1))
    assert model.memory.zones.tolist() == [0, 0, 1]
    mean = model.memory.examples[[0, 1]].sum(axis=0)
    assert np.allclose(model.memory.centres(np.array([0])).toarray()[0], mean / np.linalg.norm(mean), atol=1e-5)


def test_differentiation_excludes_the_stranger_and_releases_the_distant():
    model = taught(PAPERS, ("aa bb", 1), ("aa bb", 1), ("aa bb", 1), ("aa cc", 1), ("aa bb dd", 2))
    memory = model.memory
    assert memory.zones.tolist() == [0, 0, 0, ATYPICAL, 1]
    assert memory.radii[0] < PAPERS.radius
    assert [model.classify(Document("", text))[0][0] for text in ("aa bb", "aa cc", "aa bb dd")] == [1, 1, 2]


def test_a_document_in_two_folders_is_atypical_and_belongs_in_both():
    model, document = Probis(Method()), Document("https://a.org", "red")
    model.learn({"a": Example(document, 1), "b": Example(document, 2)})
    assert model.memory.zones.tolist() == [0, ATYPICAL]
    assert {folder for folder, _ in model.classify(document)} == {1, 2} == set(model.sort([document])[0])


@pytest.mark.parametrize("method", [Method(), PAPERS])
def test_a_negative_example_turns_its_like_away(method):
    lessons = [("python snake", 1), ("python code tools", 2), ("rust code", 2)]
    asked = Document("", "python snake game code")
    assert taught(method, *lessons).classify(asked)[0][0] == 1
    model = taught(method, *lessons, ("python snake game", 1, False))
    assert model.classify(asked)[0][0] == 2
    assert model.memory.zones[-1] == NEGATIVE
    assert model.memory.radii[0] < method.radius


def test_the_size_of_a_batch_does_not_matter(monkeypatch):
    together, apart = Probis(Method()), Probis(Method())
    together.learn(examples(range(12)))
    monkeypatch.setattr(prototypes, "_BATCH", 1)
    apart.learn(examples(range(12)))
    assert together.arrangement() == apart.arrangement()


def test_one_more_example_is_learned_in_place_and_can_be_forgotten():
    model, asked = Probis(Method()), Document("", "volcano lava")
    model.learn(examples(range(20)))
    memory, before = model.memory, model.classify(asked)
    model.learn({"new": Example(Document("https://lava.example", "volcano lava ash"), 9)})
    assert model.memory is memory
    assert model.classify(asked)[0][0] == 9
    model.forget(["new"])
    assert model.classify(asked) == before


def test_it_follows_scikit_learns_conventions():
    documents, labels = zip(*((e.document, f"class {e.folder}") for e in examples(range(6)).values()), strict=True)
    with pytest.raises(NotFittedError):
        ProbisClassifier().predict(["honey"])
    search = GridSearchCV(ProbisClassifier(), {"readout": ["ridge", "nearest"]}, cv=2).fit(documents, labels)
    assert search.best_score_ == 1
    model = pickle.loads(pickle.dumps(search.best_estimator_)).partial_fit(["volcano"], ["class -1"])
    assert model.predict(["honey", "volcano"]).tolist() == ["class 0", "class -1"]
    assert model.classes_[model.decision_function(["volcano"]).argmax()] == "class -1"
    assert clone(model).fit(["a b c", "honey"], [0, 1]).decision_function(["honey"])[0] > 0
    assert len(model.fit(documents, labels).classes_) == 3
