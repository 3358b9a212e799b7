from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from p2pagent import Library, UserError
from p2pagent.holographic.vectors import as_vectors, company, environment, probe, subset_sums
from p2pagent.library import building
from p2pagent.storage.exposure import ExposureStore
from p2pagent.storage.rows import RowStore
from tests.insight.trails import by_topic

CATALOG = [
    "a,Tides in salt marshes,How tides move sediment in salt marshes,",
    "b,Bridges,Fatigue of steel cables,",
    "new,Salt marsh sediment,Tides and sediment in marshes,",
    "c,Bees,Pollinators of meadows,",
    "d,Charts,Depths on old maps,",
]


def found(results):
    return [(result.document, result.reason) for result in results]


@pytest.mark.parametrize("recommender", ["hebbian", "holographic"])
class TestEveryRecommender:
    def test_it_completes_a_topic(self, library_of, recommender):
        library = library_of(by_topic(120), recommender=recommender)
        for topic in range(4):
            results = library.recommend([f"{topic}-0", f"{topic}-1"], n=6)
            assert {result.document for result in results} == {f"{topic}-{n}" for n in range(2, 8)}
            assert [result.score for result in results] == sorted((result.score for result in results), reverse=True)
            assert {result.document[0] for result in library.related(f"{topic}-0")} == {str(topic)}

    def test_it_keeps_the_floor(self, library_of, recommender):
        library = library_of([["a", "b"]] * 5 + [["a", "secret"]] + [["secret"]] * 5, recommender=recommender)
        assert found(library.related("a")) == [("b", "readers")]

    def test_it_learns_in_pieces_and_remembers(self, library_of, recommender, tmp_path):
        trails = by_topic(40)
        library_of([trail[:2] for trail in trails], recommender=recommender, min_readers=1).close()
        library_of(trails, recommender=recommender, min_readers=1).close()
        with Library(tmp_path / "at once", recommender=recommender, min_readers=1) as whole:
            whole.learn(tmp_path / "visits.csv")
            expected = {result.document: result.score for result in whole.related("0-0", 7)}
        reopened = Library(tmp_path / "home", recommender=recommender, min_readers=1)
        assert {result.document: result.score for result in reopened.related("0-0", 7)} == approx(expected, rel=1e-3)


def test_the_holographic_memory_can_be_chosen_later_and_knows_combinations(library_of):
    trails = [["a", "b", "x"], ["c", "d", "x"], ["a", "c", "y"], ["b", "d", "y"]] * 4
    library_of(trails).close()
    library = library_of([], recommender="holographic")
    for pair, completion, other in (("ab", "x", "y"), ("ac", "y", "x")):
        scores = {result.document: result.score for result in library.recommend(list(pair), n=9)}
        assert scores[completion] > 1.1 * scores[other]


def test_binding_is_circular_convolution_over_all_subsets():
    spectra = environment(list("abcde"), 16)
    vectors = as_vectors(spectra)
    assert np.linalg.norm(vectors, axis=1) == approx(1, abs=1e-5)

    def bind(x, y):
        return np.array([sum(x[k] * y[(n - k) % 16] for k in range(16)) for n in range(16)])

    triples = sum(bind(bind(x, y), z) for x, y, z in combinations(vectors, 3))
    assert as_vectors(subset_sums(spectra, 3)[3]) == approx(triples, abs=1e-4)
    assert company(spectra, 3)[0] == approx(probe(spectra[1:], 3), abs=1e-4)


def test_text_gives_a_new_document_a_list_and_readers_come_first(library_of):
    assert found(library_of([], CATALOG).related("new")) == [("a", "text")]
    library = library_of([["a", "b"]] * 5 + [["c"]] * 5)
    assert found(library.related("a")) == [("b", "readers"), ("new", "text")]
    assert found(library.recommend(["a"])) == [("b", "readers"), ("new", "text"), ("c", "popular")]


def test_copies_with_one_doi_are_listed_once(library_of):
    catalog = ["a,One,,", "b,Two,,10.1234/x", "copy,Three,,https://doi.org/10.1234/X"]
    library = library_of([["a", "b"], ["a", "copy"], ["b", "copy"]] * 4, catalog)
    assert found(library.related("a")) == [("b", "readers")]
    assert found(library.recommend(["copy"])) == [("a", "readers")]


def test_steps_control_generality(library_of):
    library = library_of([["a", "b"], ["b", "c"], ["c", "d"]] * 4)
    reached = [sum(r.reason == "readers" for r in library.recommend(["a"], steps=steps)) for steps in (1, 2, 3)]
    assert reached == [1, 2, 3]
    with pytest.raises(UserError, match="steps must be from 1 to 50"):
        library.recommend(["a"], steps=10**9)


def test_clicks_on_our_own_list_count_less_the_oftener_it_was_shown(library_of):
    agent = library_of([["a", "suggested"]] * 30 + [["a", "sought"]] * 10).agent
    a, suggested = agent.documents.find(["a", "suggested"])
    firsts = []
    for shown, clicks in ((1, 25), (2000, 0)):
        ExposureStore(agent.database).add([(a, suggested, shown, clicks)])
        RowStore(agent.database).next_revision()
        snapshot = agent.snapshot()
        firsts.append(snapshot.results(snapshot.related("a", 1))[0].document)
    assert firsts == ["suggested", "sought"]


def test_cached_links_are_used_only_while_they_are_current(library_of, monkeypatch, tmp_path):
    monkeypatch.setattr(building, "WORTH_SAVING", 1)
    first = library_of([["a", "b"]] * 4).related("a")
    with monkeypatch.context() as patched:
        patched.setattr(building, "links_from", None)
        assert library_of([]).related("a") == first
    for damage in (lambda whole: whole[:-200], lambda whole: b"\xff" + whole, lambda _: b""):
        (saved,) = (tmp_path / "home").glob("lists-*")
        damaged = damage(saved.read_bytes())
        saved.unlink()
        saved.write_bytes(damaged)
        assert library_of([]).related("a") == first
    assert library_of([], min_readers=9).related("a") == []
    assert len(library_of([["a", "b", "c"]] * 4).related("a")) == 2


@pytest.mark.slow
def test_a_text_model_finds_neighbours_that_share_no_word(library_of):
    catalog = ["a,Automobile engine repair,,", "b,Fixing a broken car motor,,", "c,Medieval church music,,"]
    assert library_of([], catalog).related("a") == []
    assert found(library_of([], text_model="Xenova/all-MiniLM-L6-v2").related("a")) == [("b", "text")]
