"""Trying settings on held-out trails, with the code that serves readers."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import msgspec

from p2pagent.associations.arrays import Flags, Ints
from p2pagent.associations.evidence import Evidence, Pairs
from p2pagent.associations.links import Links, links_from
from p2pagent.associations.rule import difference
from p2pagent.associations.spreading import Spreader
from p2pagent.associations.sums import added, pruned
from p2pagent.associations.trails import NO_TRAILS
from p2pagent.evaluation.folds import Fold, Question
from p2pagent.evaluation.measures import Lister, Outcome
from p2pagent.settings import Settings
from p2pagent.settings.library import Keeping, Rule

Choice = Callable[[Question], bool]


class Bench:
    def __init__(self, folds: Sequence[Fold], owner: Ints, listed: Flags, text: Links | None) -> None:
        self.folds = folds
        self.listed = listed
        self.text = text
        self._owner = owner
        self._evidence = lru_cache(maxsize=2)(self._learn)  # the best rule so far, and the one on trial

    def count(self, choice: Choice) -> int:
        return sum(choice(question) for fold in self.folds for question in fold.questions)

    def outcome(self, listers: Sequence[Lister], choice: Choice) -> Outcome:
        """One lister for each fold."""
        chosen = [list(filter(choice, fold.questions)) for fold in self.folds]
        return Outcome.of(list(zip(listers, chosen, strict=True)))

    def spreaders(self, settings: Settings) -> list[Spreader]:
        evidence = self._evidence(msgspec.json.encode(settings.rule), settings.keeping)
        return [
            Spreader(links_from(*each, self.listed, settings.ranking), settings.ranking, self.text) for each in evidence
        ]

    def trial(self, settings: Settings, choice: Choice) -> Outcome:
        return self.outcome([lister_of(spreader) for spreader in self.spreaders(settings)], choice)

    def _learn(self, encoded_rule: bytes, keeping: Keeping) -> list[tuple[Evidence, list[Pairs]]]:
        rule, evidence = msgspec.json.decode(encoded_rule, type=Rule), []
        for learned, _ in self.folds:
            sums = pruned(added([change.sums for change in difference(NO_TRAILS, learned, rule)], rule), keeping, rule)
            found = Evidence([sums], self._owner, learned.visits["time"].max(), rule)
            evidence.append((found, list(found.pairs())))
        return evidence


def lister_of(spreader: Spreader) -> Lister:
    return lambda trail, count: spreader.recommend(trail, count).documents
