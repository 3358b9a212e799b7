"""Trying settings on held-out trails, with the code that serves readers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import msgspec

from p2pagent.associations.arrays import Flags, Ints
from p2pagent.associations.evidence import Evidence, Pairs
from p2pagent.associations.links import Links, links_from
from p2pagent.associations.pending import Pending
from p2pagent.associations.rule import difference
from p2pagent.associations.sheets import Sheets
from p2pagent.associations.spreading import Spreader
from p2pagent.associations.sums import Sums, added, pruned
from p2pagent.associations.trails import NO_TRAILS, Trails
from p2pagent.evaluation.folds import Fold, Question
from p2pagent.evaluation.measures import Lister, Outcome
from p2pagent.settings import Settings
from p2pagent.settings.library import Keeping, Rule

Choice = Callable[[Question], bool]
_Learned = tuple[Evidence, list[Pairs]]


class Bench:
    def __init__(self, folds: Sequence[Fold], owner: Ints, listed: Flags, text: Links | None) -> None:
        self.folds = folds
        self.listed = listed
        self.text = text
        self._owner = owner
        self._learned: dict[bytes, list[_Learned]] = {}  # by the last two rules, the latest last

    def count(self, choice: Choice) -> int:
        return sum(choice(question) for fold in self.folds for question in fold.questions)

    def outcome(self, listers: Sequence[Lister], choice: Choice) -> Outcome:
        """One lister for each fold."""
        chosen = [list(filter(choice, fold.questions)) for fold in self.folds]
        return Outcome.of(list(zip(listers, chosen, strict=True)))

    def spreaders(self, settings: Settings) -> list[Spreader]:
        learned = self._learned.pop(recipe := msgspec.json.encode([settings.rule, settings.keeping]), None)
        self._learned = dict(list(self._learned.items())[-1:])  # before learning, which takes memory of its own
        self._learned[recipe] = learned or [self._learn(fold.learned, settings) for fold in self.folds]
        links = (links_from(*each, self.listed, settings.ranking) for each in self._learned[recipe])
        return [Spreader(each, settings.ranking, self.text) for each in links]

    def trial(self, settings: Settings, choice: Choice) -> Outcome:
        return self.outcome([lister_of(spreader) for spreader in self.spreaders(settings)], choice)

    def _learn(self, trails: Trails, settings: Settings) -> _Learned:
        with closing(Sheets()) as sheets:
            sums = _sums_of(trails, settings.rule, settings.keeping)
            evidence = Evidence(sums, self._owner, trails.visits["time"].max(), settings.rule, sheets)
            return evidence, list(evidence.pairs())


def _sums_of(trails: Trails, rule: Rule, keeping: Keeping) -> Iterator[Sums]:
    with closing(Pending(Sheets())) as pending:
        for change in difference(NO_TRAILS, trails, rule):
            pending.add(change.sums)
        for _, parts in pending.in_parts():
            yield pruned(added(parts, rule), keeping, rule)


def lister_of(spreader: Spreader) -> Lister:
    return lambda trail, count: spreader.recommend(trail, count).documents
