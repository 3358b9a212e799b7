"""The experiment `library`: one central agent, a federation and isolated agents learn the same visits."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np

from p2pagent.progress import Progress
from p2pagent.simulation.libraries.federation import Federation
from p2pagent.simulation.libraries.workload import Workload, workload_of
from p2pagent.simulation.results import Curves, Figures, Result, Steps, ratio
from p2pagent.simulation.scenario import NO_FAULTS, Scenario

TIES_MEAN = "Peers are tied by the readers who were handed from one to the other."
_ARM_COST = {"central": 0.1, "federated": 1.0, "isolated": 0.1}  # roughly, for the progress bar


async def run(scenario: Scenario, progress: Progress) -> Result:
    workload, reading = workload_of(scenario), scenario.reading
    arms, measured = dict.fromkeys(reading.compare), scenario.rounds if reading.every_round else 1
    steps = Steps(progress, (scenario.rounds + 2 * measured) * sum(_ARM_COST[arm] for arm in arms))
    result, history = Result({}), dict[str, list[dict[str, float]]]()
    for arm in arms:
        linked = arm == "federated"
        federation = Federation(
            workload.arranged(arm),
            scenario if linked else msgspec.structs.replace(scenario, faults=NO_FAULTS),
            partial(steps, weight=_ARM_COST[arm]),
        )
        history[arm] = []
        for number in range(1, scenario.rounds + 1):
            await federation.play(number)
            if number == scenario.rounds and not await federation.settle():
                result.problems.append("Some messages could not be delivered within a day.")
            if reading.every_round or number == scenario.rounds:
                if linked:
                    await federation.refresh()
                history[arm].append(quality(workload, federation.lists(workload.questions)))
        if linked:
            result.peers, result.ties, result.ties_mean = federation.society.costs(), ties(workload), TIES_MEAN
        await federation.society.close()
    result.figures = compared({arm: rounds[-1] for arm, rounds in history.items()}) | described(workload)
    result.curves = [
        Curves(measure, {arm: [each[measure] for each in rounds] for arm, rounds in history.items()})
        for measure in ("hit@20", "mrr@20")
        if measured > 1
    ]
    return result


def quality(workload: Workload, lists: Sequence[list[str]]) -> dict[str, float]:
    answers = [workload.visits.documents[question.answer] for question in workload.questions]
    ranks = np.array([x.index(answer) + 1 if answer in x else np.inf for answer, x in zip(answers, lists, strict=True)])
    return {
        "hit@5": float(np.mean(ranks <= 5)),
        "hit@20": float(np.mean(ranks <= 20)),
        "mrr@20": np.mean(1 / ranks).item(),
    }


def compared(arms: Figures) -> Figures:
    rivals = [rival for rival in ("central", "isolated") if {rival, "federated"} <= arms.keys()]
    return arms | {
        f"federated / {rival}": {name: ratio(arms["federated"][name], value) for name, value in arms[rival].items()}
        for rival in rivals
    }


def described(workload: Workload) -> Figures:
    counts = {
        "visits": len(workload.round),
        "crossings": workload.crossed.sum(),
        "hand-offs": workload.handed_off.sum(),
    }
    return {"workload": {name: int(count) for name, count in counts.items()} | {"questions": len(workload.questions)}}


def ties(workload: Workload) -> list[tuple[int, int, float]]:
    site, moves = workload.owner[workload.visits.document], np.flatnonzero(workload.handed_off)
    pairs = Counter(zip(site[moves - 1].tolist(), site[moves].tolist(), strict=True))
    return [(left, reached, count) for (left, reached), count in sorted(pairs.items())]
