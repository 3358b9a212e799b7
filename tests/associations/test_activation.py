import numpy as np
import pytest

from p2pagent.associations import activation, compiling
from p2pagent.associations.links import Links
from p2pagent.associations.spreading import Spreader
from p2pagent.settings.library import Ranking

COUNT = 300


def links(random, per_row):
    matrix = random.normal(1, 1, (COUNT, COUNT)) * (random.random((COUNT, COUNT)) < per_row / COUNT)
    made = Links.of([(*matrix.nonzero(), matrix[matrix != 0])], COUNT, COUNT)
    return matrix, Links(made.starts, made.targets, made.weights, np.arange(50), np.linspace(1, 0.1, 50))


def test_two_steps_give_what_the_matrices_give():
    random = np.random.default_rng(0)
    (readers, by_readers), (text, by_text) = links(random, 8), links(random, 3)
    ranking = Ranking(spread_width=1000, trail_floor=0, trail_decay=0.5, text_weight=0.2, spread_gain=0.4)
    trail, given = [7, 120, 33], np.zeros(COUNT)
    given[trail] = np.exp([-1, -0.5, 0])
    shares = readers / np.maximum(np.abs(readers).sum(axis=1, keepdims=True), 1e-9)
    expected = given @ readers + 0.2 * given @ text + 0.4 * (given @ np.maximum(readers, 0)) @ shares
    expected[trail] = 0
    ranked = Spreader(by_readers, ranking, by_text).recommend(trail, 30)
    assert ranked.documents == np.argsort(-expected)[:30].tolist()
    assert ranked.scores == pytest.approx(expected[ranked.documents], rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("ranking", [Ranking(), Ranking(popular_weight=0.3, spread_steps=3, spread_width=5)])
def test_compiled_loops_give_exactly_what_interpreted_ones_give(ranking, monkeypatch):
    random = np.random.default_rng(1)
    spreader = Spreader(links(random, 30)[1], ranking, links(random, 3)[1])
    questions = [(random.integers(COUNT, size=length).tolist(), count) for length in (1, 4, 250) for count in (1, 290)]
    activation.SPREAD.compile()
    compiled = [(spreader.recommend(trail, count), spreader.related(trail[0], count)) for trail, count in questions]
    monkeypatch.setattr(activation.SPREAD, "run", activation._spread)
    assert [(spreader.recommend(*each), spreader.related(each[0][0], each[1])) for each in questions] == compiled


@pytest.mark.slow
def test_loops_are_compiled_once_they_have_taken_long_enough(monkeypatch):
    def total(values):
        return values[0] + values[5]

    loops = compiling.Loops(total, arguments="int64[]")
    assert loops.run(np.arange(9)) == 5
    assert not hasattr(loops.run, "signatures")
    monkeypatch.setattr(compiling, "_PATIENCE_SECONDS", -1)
    assert loops.run(np.arange(9)) == 5
    assert loops.run.signatures
    with pytest.raises(IndexError):
        loops.run(np.arange(2))
