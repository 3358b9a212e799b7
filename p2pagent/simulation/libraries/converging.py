"""The experiment `faults`: whatever the network does, the rows end as they would have without it."""

import math

import msgspec

from p2pagent.progress import Progress
from p2pagent.simulation.libraries.comparing import TIES_MEAN, quality, ties
from p2pagent.simulation.libraries.federation import Federation, Pairs
from p2pagent.simulation.libraries.workload import workload_of
from p2pagent.simulation.results import Curves, Result, Steps, ratio
from p2pagent.simulation.scenario import NO_FAULTS, Scenario

TOLERANCE = 1e-4  # sums are stored in 32 bits, and added in another order
_NEGLIGIBLE = 1e-5  # of one visit's worth


async def run(scenario: Scenario, progress: Progress) -> Result:
    workload, steps = workload_of(scenario), Steps(progress, 2 * scenario.rounds + 4)
    calm = Federation(workload, msgspec.structs.replace(scenario, faults=NO_FAULTS), steps)
    rough = Federation(workload, scenario, steps)
    agreeing = []
    for number in range(1, scenario.rounds + 1):
        await calm.play(number)
        await rough.play(number)
        agreeing.append(agreement(_sums(calm), _sums(rough))["agreeing"])
    result = Result({}, ties=ties(workload), ties_mean=TIES_MEAN)
    for name, federation in {"without faults": calm, "with faults": rough}.items():
        if not await federation.settle():
            result.problems.append(f"In the run {name}, some messages could not be delivered within a day.")
        await federation.refresh()
        result.figures[name] = quality(workload, federation.lists(workload.questions))
    rows = result.figures["rows"] = agreement(_sums(calm), _sums(rough))
    mishaps = ("lost", "duplicated", "reordered", "timed out", "restarts")
    result.figures["faults"] = {name: rough.network.mishaps[name] for name in mishaps}
    result.curves = [
        Curves("Share of sums that agree (the last point is after healing)", {"sums": [*agreeing, rows["agreeing"]]})
    ]
    result.peers = rough.society.costs()
    if rows["differing"]:
        result.problems.append(f"{rows['differing']:,} of {rows['sums']:,} sums differ from the run without faults.")
    await calm.society.close()
    await rough.society.close()
    return result


def _sums(federation: Federation) -> Pairs:
    return {pair: weight for peer in range(len(federation.names)) for pair, weight in federation.sums(peer).items()}


def agreement(expected: Pairs, found: Pairs) -> dict[str, float]:
    pairs = expected.keys() | found.keys()
    same = sum(math.isclose(expected.get(p, 0), found.get(p, 0), rel_tol=TOLERANCE, abs_tol=_NEGLIGIBLE) for p in pairs)
    return {"sums": len(pairs), "differing": len(pairs) - same, "agreeing": ratio(same, len(pairs))}
