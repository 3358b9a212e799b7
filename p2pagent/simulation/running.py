"""Running scenarios: here, on the local cores, or on a Dask cluster."""

import asyncio
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, BrokenExecutor, ProcessPoolExecutor, wait
from importlib import import_module
from types import ModuleType
from typing import Any

import msgspec

from p2pagent.errors import UserError
from p2pagent.network.cluster import dask_client
from p2pagent.parallel import CORES
from p2pagent.progress import Progress
from p2pagent.simulation.loop import run_virtually
from p2pagent.simulation.results import Result
from p2pagent.simulation.scenario import Experiment, Scenario

# Imported when needed: half of them load scipy.
_MODULES: dict[Experiment, str] = {
    "library": "libraries.comparing",
    "faults": "libraries.converging",
    "bookmarks": "colleagues.papers",
    "folders": "colleagues.routing",
    "suggestions": "colleagues.suggesting",
    "misbehaviour": "misbehaviour",
}
_shares_done: Any = None  # in a local worker: an array, shared with the parent, with one element for each run


def run_all(runs: Sequence[Scenario], where: Callable[[list[Scenario]], list[Result]]) -> list[Result]:
    """`where` runs a list of parts. An experiment with `parts` and `joined` spreads one run over several cores."""
    experiment = _experiment(runs[0])
    if not hasattr(experiment, "parts"):
        return where(list(runs))
    split = [experiment.parts(each) for each in runs]
    results = iter(where([part for parts in split for part in parts]))
    return [experiment.joined([next(results) for _ in parts]) for parts in split]


def _experiment(scenario: Scenario) -> ModuleType:
    return import_module(f"{__package__}.{_MODULES[scenario.experiment]}")


def run(scenario: Scenario, progress: Progress = lambda *_: None) -> Result:
    from threadpoolctl import threadpool_limits

    experiment = _experiment(scenario)
    with threadpool_limits(1):  # the arrays are small, and sums must not depend on the number of cores
        result: Result = run_virtually(experiment.run(scenario, progress))
    return result


def seeded(scenario: Scenario) -> list[Scenario]:
    return [msgspec.structs.replace(scenario, seed=scenario.seed + number) for number in range(scenario.seeds)]


def run_locally(runs: Sequence[Scenario], jobs: int | None, progress: Progress) -> list[Result]:
    if (jobs := min(jobs or CORES, len(runs))) == 1:
        return [run(each, _part(progress, at, len(runs))) for at, each in enumerate(runs)]
    context = multiprocessing.get_context("spawn")
    shares, weights = context.RawArray("d", len(runs)), [each.peers * each.rounds for each in runs]
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(jobs, context, _begin_worker, (shares,)) as pool:
        largest_first = sorted(range(len(runs)), key=lambda at: -weights[at])
        futures = {at: pool.submit(_run_in_worker, at, runs[at]) for at in largest_first}
        try:
            while (state := wait(futures.values(), 0.25, FIRST_EXCEPTION)).not_done:
                for future in state.done:
                    future.result()
                progress(sum(share * weight for share, weight in zip(shares, weights, strict=True)), sum(weights))
            return [futures[at].result() for at in range(len(runs))]
        except BrokenExecutor:
            raise UserError("A worker was killed, perhaps for lack of memory; try fewer --jobs.") from None
        except BaseException:  # an error or Ctrl-C must not wait for the other runs
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def run_as_processes(runs: Sequence[Scenario], progress: Progress) -> list[Result]:
    from p2pagent.simulation.libraries import processes

    for each in runs:
        processes.check(each)
    return [asyncio.run(processes.run(each, _part(progress, at, len(runs)))) for at, each in enumerate(runs)]


def _part(progress: Progress, at: int, count: int) -> Progress:
    return lambda done, total: progress(at + done / total, count)


def _begin_worker(shares: Any) -> None:
    global _shares_done
    _shares_done = shares


def _run_in_worker(at: int, scenario: Scenario) -> Result:
    return run(scenario, lambda done, total: _shares_done.__setitem__(at, done / total))


def run_on_cluster(runs: Sequence[Scenario], scheduler: str, progress: Progress) -> list[Result]:
    with dask_client(scheduler) as client:
        futures = client.map(run, runs, pure=False)
        for done, future in enumerate(import_module("distributed").as_completed(futures, loop=client.loop), 1):
            future.result()
            progress(done, len(runs))
        return [future.result() for future in futures]
