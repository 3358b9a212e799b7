from random import Random

import numpy as np
import pytest
from pytest import approx

from p2pagent import Library, UserError
from p2pagent.associations.trails import Trails
from p2pagent.documents.visits import Batch, Visit
from p2pagent.evaluation import folds
from p2pagent.evaluation.fitting import fitted_activation
from p2pagent.evaluation.measures import Outcome
from p2pagent.evaluation.search import Search
from p2pagent.library.tuning import bench_of
from p2pagent.settings.library import Rule
from tests.insight.trails import along_links, by_topic
from tests.support.network import NOW, dump


@pytest.fixture(autouse=True)
def one_fold(monkeypatch):
    monkeypatch.setattr(folds, "_MOST_FOLDS", 1)


@pytest.mark.slow
def test_tuning_wins_leaves_the_users_settings_and_can_be_undone(library_of, tmp_path):
    library = library_of(along_links(), backward_share=0.9)
    untuned = library.recommend(["1", "2"], n=9)
    tuned = library.tune()
    assert tuned.adopted
    assert tuned.after["mrr@20"].value > 1.05 * tuned.before["mrr@20"].value
    assert "backward_share" not in tuned.changes
    assert library.recommend(["1", "2"], n=9) != untuned
    reopened = Library(tmp_path / "home", backward_share=0.9)
    assert reopened.evaluate().methods["p2pagent"] == tuned.after
    library.undo_tuning()
    assert [r.score for r in library.recommend(["1", "2"], n=9)] == approx([r.score for r in untuned], rel=1e-4)
    with pytest.raises(UserError, match="no tuning to undo"):
        library.undo_tuning()


@pytest.mark.slow
def test_settings_that_lose_on_the_reserved_trails_are_not_adopted(library_of, monkeypatch):
    library = library_of(along_links())
    monkeypatch.setattr(Search, "run", lambda search, *_: search.best.suggested({"trail_floor": 1, "step_decay": 0}))
    library.related("1")
    before = dump(library.agent.database)
    assert not library.tune().adopted
    assert dump(library.agent.database) == before


def test_too_few_trails(library_of):
    library = library_of([["a", "b"]] * 9)
    assert "Too few" in library.tune().outcome
    with pytest.raises(UserError, match="Too few"):
        library.evaluate()


def test_no_question_comes_from_a_trail_that_was_learned(library_of):
    trails = [[f"{reader}", f"{reader + 1}"] for reader in range(40)] + [["0", "20"]] * 2
    ((learned, questions),) = bench_of(library_of(trails).agent).folds
    assert len(learned) == 2 * 26
    assert len(questions) == 2  # the other late trails lead to documents that were never seen


def test_evaluate_ranks_methods_as_the_data_demands(library_of):
    catalog = [f"{t}-{n},Paper {t}x{n},topic{t // 2}," for t in range(12) for n in range(8)]
    methods = library_of(by_topic(400, topics=12), catalog).evaluate().methods
    hits = {name: figures["hit@5"] for name, figures in methods.items()}
    assert len(hits) == 7
    for name in ("p2pagent", "plain Hebbian rule, no floor", "user-based filtering"):
        assert hits[name].low > hits["text alone"].high
    assert hits["text alone"].low > hits["popularity"].high
    assert methods["popularity"]["coverage"].value < 0.3 < 0.9 < methods["p2pagent"]["coverage"].value


def test_the_measures():
    figures = Outcome(np.array([1, 4, 10, np.inf]), np.arange(4), frozenset({1, 2})).figures(8)
    assert {name: figure.value for name, figure in figures.items()} == {
        "hit@5": 0.5,
        "hit@20": 0.75,
        "mrr@20": 0.3375,
        "coverage": 0.25,
    }


def test_actions_and_dwell_time_are_fitted_to_ratings(network):
    agent, random, visits = network.add("a"), Random(0), []
    for reader in range(400):
        start, dwell = NOW - 10_000, random.choice([4, 10, 20, 40, 80, 200, 600])
        liking = 0.8 * (1 - 0.9 * 40**2 / (dwell**2 + 40**2))
        visits += [Visit(f"={reader}", start, "a"), Visit(f"={reader}", start + 1, "a", "rate", 2 + 3 * liking)]
        visits += [Visit(f"={reader}", start + dwell, "b", "print"), Visit(f"={reader}", start + 700, "b", "rate", 2.9)]
    agent.learn(Batch.of(visits))
    (trails,) = agent.memory.kept()
    fitted = fitted_activation(trails, Rule())
    assert (fitted["dwell_weight"], fitted["dwell_seconds"]) == (0.9, 40)
    assert (fitted["action_weights"]["view"], fitted["action_weights"]["print"]) == approx((0.8, 0.3), abs=0.01)
    assert fitted_activation(Trails(trails.reader[:40], trails.visits[:40]), Rule()) == {}
