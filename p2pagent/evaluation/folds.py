"""Splitting trails in time: learn from all that came before, and predict each next document of what came after."""

from typing import NamedTuple

import numpy as np

from p2pagent.associations.arrays import Flags, Ints, mixed, runs
from p2pagent.associations.rule import steps_of
from p2pagent.associations.trails import Trails
from p2pagent.settings.library import Rule

HELD_OUT_SHARE = 0.4
MOST_QUESTIONS = 10_000
QUESTIONS_PER_TRAIL = 19  # so that a few long trails do not decide everything
_VISITS_OVER_ALL_FOLDS = 400_000  # small collections afford several folds, which keeps what is learned recent
_MOST_FOLDS = 24
_MOSTLY_NEW = 0.4


class Question(NamedTuple):
    trail: list[int]
    answer: int
    origin: int  # a hash of the trail that it was cut from

    @property
    def is_reserved(self) -> bool:
        """A third of all trails are never searched on."""
        return self.origin % 3 == 0


class Fold(NamedTuple):
    learned: Trails
    questions: list[Question]


def folds_of(trails: Trails, listed: Flags) -> list[Fold]:
    """Oldest first. A question's answer is a document that may be shown, was seen before, and was not disliked."""
    if not len(trails):
        return []
    steps = steps_of(trails, Rule())
    starts, lengths = runs(steps.begins_trail)
    began, document = steps.visits["time"][starts], steps.visits["document"]
    latest_first = np.argsort(began, kind="stable")[::-1][: int(len(starts) * HELD_OUT_SHARE)]
    enough = np.searchsorted(np.minimum(lengths[latest_first] - 1, QUESTIONS_PER_TRAIL).cumsum(), MOST_QUESTIONS)
    held_out = latest_first[: enough + 1][::-1]

    begins, visit_lengths = runs(trails.trail_begins())
    trail_began = trails.visits["time"][begins].repeat(visit_lengths)
    origins, wanted = mixed(began, document[starts]) >> np.uint64(1), listed[document] & (steps.activation > 0)
    # Where documents age fast, much of what is read is newer than any early cut, and more cuts are needed.
    seen_early = np.isin(document, document[began.repeat(lengths) < began[held_out[:1]].min(initial=np.inf)])
    budget = _VISITS_OVER_ALL_FOLDS * (3 if (~seen_early).sum() > _MOSTLY_NEW * lengths[held_out].sum() else 1)
    folds = []
    for part in np.array_split(held_out, np.clip(budget // len(trails), 1, _MOST_FOLDS)):
        if len(part) and len(learned := trails.where(trail_began < began[part[0]])):
            known = np.zeros(len(listed), bool)
            known[learned.visits["document"]] = True
            questions = []
            for at in part:
                span = slice(starts[at], starts[at] + lengths[at])
                questions += _questions(document[span][wanted[span] & known[document[span]]], int(origins[at]))
            folds.append(Fold(learned, questions))
    return [fold for fold in folds if fold.questions]


def _questions(documents: Ints, origin: int) -> list[Question]:
    trail = documents[: QUESTIONS_PER_TRAIL + 1].tolist()
    return [Question(trail[:at], answer, origin) for at, answer in enumerate(trail) if at and answer not in trail[:at]]
