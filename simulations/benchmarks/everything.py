"""Time every command, route and Python call, at a usual size and at ten times that, and print Markdown tables.

python -m simulations.benchmarks.everything [PART ...] [--scale 1] [--cpu] [--seed N]

A run of all parts fails if there is a command, route or call that none of them timed.
"""

import argparse
import asyncio
import inspect
import secrets
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack, ExitStack
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import p2pagent
from simulations.benchmarks.timing import FIRST, Timer

PARTS = ("library", "repository", "personal", "maps", "group", "simulations")
FASTER_THAN_THE_JOB = 15  # ten times the input, and some room for sorting and noise


def part_called(name):
    """A module with `USUAL`, a size; `UNIT`, what that counts; and `run`."""
    return import_module(f"simulations.benchmarks.parts.{name}")


def figures_of(name, size, seed):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        part_called(name).run(timer := Timer(), Path(folder), stack, size, seed)
    return timer.figures


def in_a_new_process(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def print_table(name, sizes, usual, tenfold, clock):
    print(f"\n### {name.capitalize()}: {sizes[0]:,} and {sizes[1]:,} {part_called(name).UNIT}\n")
    print("| | ms | ms, tenfold | growth | peak MB | peak MB, tenfold |\n|---|--:|--:|--:|--:|--:|")
    for what in filter(tenfold.__contains__, usual):
        both = usual[what], tenfold[what]
        small, large = (getattr(figure, clock) or figure.wall for figure in both)
        if what.endswith(FIRST) and large < 0.05 + 3 * getattr(tenfold[what.removesuffix(FIRST)], clock):
            continue
        growth = f"**{large / small:.0f}**" if large / small > FASTER_THAN_THE_JOB else f"{large / small:.1f}"
        times = (f"{1000 * seconds:,.{0 if seconds >= 0.01 else 2}f}" for seconds in (small, large))
        peaks = (f"{figure.megabytes:,.0f}" if figure.megabytes else "" for figure in both)
        call, comma, remark = what.partition(",")
        print("|", " | ".join([f"`{call}`{comma}{remark}", *times, growth, *peaks]), "|", flush=True)


async def all_routes():
    from p2pagent.simulation.demo.agents import start_agent
    from p2pagent.web import agents

    async with AsyncExitStack() as stack:
        server = await start_agent(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())), [agents.attach])
        routes = [route for app in (server.public, server.owner) for route in app.router.routes()]
    return {
        f"{route.method} {route.resource.canonical}" + "/{file}" * ("directory" in route.get_info())
        for route in routes
        if route.method not in ("HEAD", "OPTIONS")
    }


def all_there_is():
    from tests.test_docs import commands

    calls = {
        method.__qualname__
        for name in p2pagent.__all__
        for method in vars(getattr(p2pagent, name)).values()
        if inspect.isfunction(method) and not method.__name__.startswith("_")
    }
    return {*commands(), *calls, *asyncio.run(all_routes())}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="multiply every size by this")
    parser.add_argument("--cpu", action="store_true", help="give processor time, for a machine that is not idle")
    parser.add_argument("--seed", type=int, default=secrets.randbits(32))
    options, timed = parser.parse_args(), set()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    print(f"{'Processor' if options.cpu else 'Wall'} time; seed {options.seed}.")
    for name in options.parts or PARTS:
        sizes = [times * round(part_called(name).USUAL * options.scale) for times in (1, 10)]
        usual, tenfold = (in_a_new_process(figures_of, name, size, options.seed + size) for size in sizes)
        print_table(name, sizes, usual, tenfold, "cpu" if options.cpu else "wall")
        timed |= {what.partition(",")[0] for what in usual.keys() & tenfold}
    untimed = sorted(all_there_is() - timed)
    print(f"\nNot timed by these parts: {'; '.join(untimed) or 'nothing'}.")
    return bool(untimed and not options.parts)


if __name__ == "__main__":
    raise SystemExit(main())
