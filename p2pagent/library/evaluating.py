"""Telling an operator how good the lists are, on their own trails and beside simpler methods."""

from collections.abc import Callable, Sequence

import msgspec

from p2pagent.errors import UserError
from p2pagent.evaluation import rivals
from p2pagent.evaluation.bench import lister_of
from p2pagent.evaluation.measures import Lister
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.tuning import Figures, bench_of, is_reserved
from p2pagent.progress import Progress

FEWEST_QUESTIONS = 10


class Evaluation(msgspec.Struct):
    questions: int
    documents: int
    methods: dict[str, Figures]


def evaluate(agent: LibraryAgent, progress: Progress) -> Evaluation:
    bench, settings = bench_of(agent), agent.memory.settings
    choice = is_reserved if agent.memory.tuned else bool  # tuned settings have seen the other trails
    if (questions := bench.count(choice)) < FEWEST_QUESTIONS:
        raise UserError(f"Too few recent trails to evaluate on: {questions} of {FEWEST_QUESTIONS} test moves.")

    def hebbian(**changes: object) -> Callable[[], Sequence[Lister]]:
        return lambda: [lister_of(spreader) for spreader in bench.spreaders(settings.updated(changes))]

    methods: dict[str, Callable[[], Sequence[Lister]]] = {}
    for name, changes in (("p2pagent", {}), ("plain Hebbian rule", rivals.PLAIN_RULE)):
        methods[name] = hebbian(**changes)
        if settings.ranking.min_readers > 1:
            methods[f"{name}, no floor"] = hebbian(**changes, min_readers=1)
    if agent.memory.holograms.chosen:
        names = agent.memory.holograms.names
        methods["holographic memory"] = lambda: [
            rivals.by_resonance(fold.learned, bench.listed, names, settings) for fold in bench.folds
        ]
    methods["user-based filtering"] = lambda: [rivals.by_like_readers(f.learned, bench.listed) for f in bench.folds]
    if (text := bench.text) is not None:
        methods["text alone"] = lambda: [rivals.by_text(text)] * len(bench.folds)
    methods["popularity"] = lambda: [rivals.by_popularity(fold.learned, bench.listed) for fold in bench.folds]

    evaluation = Evaluation(questions, int(bench.listed.sum()), {})
    for name, listers in methods.items():
        progress(len(evaluation.methods), len(methods))
        evaluation.methods[name] = bench.outcome(listers(), choice).figures(evaluation.documents)
    return evaluation
