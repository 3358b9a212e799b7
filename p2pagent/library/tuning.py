"""Tuning and evaluating an agent on its own kept trails."""

from functools import partial, reduce
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from p2pagent.associations.trails import NO_TRAILS, Trails
from p2pagent.errors import UserError
from p2pagent.evaluation.bench import Bench
from p2pagent.evaluation.fitting import fitted_activation
from p2pagent.evaluation.folds import Question, folds_of
from p2pagent.evaluation.measures import Estimate
from p2pagent.evaluation.search import Search, gain_over
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.shelving import shelved
from p2pagent.library.texts import refresh_text_links, text_links
from p2pagent.parallel import return_freed_memory, when_idle
from p2pagent.progress import Progress
from p2pagent.settings import Settings
from p2pagent.settings.schema import KNOWN

MOST_VISITS = 1_000_000  # the latest; bounds the time and memory that tuning takes
FEWEST_QUESTIONS = 100  # among those reserved; with fewer, a win would be chance

Figures = dict[str, Estimate]


class Tuned(msgspec.Struct):
    adopted: bool
    outcome: str
    questions: int  # reserved ones, on which `before` and `after` are measured
    before: Figures = {}
    after: Figures = {}
    changes: dict[str, tuple[Any, Any]] = {}  # old and new


def is_reserved(question: Question) -> bool:
    return question.is_reserved


def bench_of(agent: LibraryAgent) -> Bench:
    agent.reconcile()
    refresh_text_links(agent.database, agent.settings.personal.text_model)
    with agent.database.transaction(write=False):
        owner, listed = attrgetter("owner", "listed")(shelved(agent.database, agent.cards(), ""))
        trails, text = reduce(_latest_of, agent.memory.kept(), NO_TRAILS), text_links(agent.database, listed)
    return_freed_memory()
    return Bench(folds_of(trails, listed), owner, listed, text)


def _latest_of(some: Trails, others: Trails) -> Trails:
    if len(trails := some.joined(others)) <= MOST_VISITS:
        return trails
    return trails.where(trails.visits["time"] >= np.partition(trails.visits["time"], -MOST_VISITS)[-MOST_VISITS])


def tune(agent: LibraryAgent, progress: Progress, idle: bool) -> Tuned:
    """Only the search is ever left to idle time, since all that writes must wait while new settings are adopted."""
    search = partial(_search, bench_of(agent), agent.memory.settings, progress)
    if (tuned := when_idle(search) if idle else search()).adopted:
        del search
        return_freed_memory()
        found = {name: new for name, (_, new) in tuned.changes.items()}
        with agent.database.transaction():
            agent.database.set_fact("tuned_before", agent.database.fact("tuned", b"{}"))
            _adopt(agent, msgspec.json.encode(agent.memory.tuned | found))
    return tuned


def _search(bench: Bench, current: Settings, progress: Progress) -> Tuned:
    """On two thirds of the latest trails. The result is to be adopted only if it also wins on the other third."""
    questions, documents = bench.count(is_reserved), int(bench.listed.sum())
    if questions < FEWEST_QUESTIONS:
        return Tuned(
            False, f"Too few recent trails to tune on: {questions} of {FEWEST_QUESTIONS} test moves.", questions
        )
    before = bench.trial(current, is_reserved)
    fitted = fitted_activation(bench.folds[0].learned, current.rule)
    found = Search(bench, current).run(fitted, progress)
    after = bench.trial(found, is_reserved)
    changes = {name: (old, new) for name in KNOWN if (old := current.value_of(name)) != (new := found.value_of(name))}
    if adopted := gain_over(before, after)[0] > 0:
        outcome = "Adopted new settings, which won on trails that the search did not see."
    else:
        outcome = "Kept the settings: " + (
            "what the search found lost on the reserved trails." if changes else "none did better."
        )
    return Tuned(adopted, outcome, questions, before.figures(documents), after.figures(documents), changes)


def undo_tuning(agent: LibraryAgent) -> None:
    """Go back to the settings before the last tuning; a second time, to the defaults."""
    with agent.database.transaction():
        if not agent.memory.tuned:
            raise UserError("There is no tuning to undo.")
        _adopt(agent, agent.database.fact("tuned_before", b"{}"))
        agent.database.set_fact("tuned_before", None)


def _adopt(agent: LibraryAgent, tuned: bytes) -> None:
    agent.database.set_fact("tuned", tuned)
    agent.memory.follow_settings()
