"""The simulator on the user's own files, and the demo, whose size is fixed."""

from simulations.benchmarks.inputs import Inputs, write_lines
from simulations.benchmarks.parts.repository import write_log
from tests.support.processes import Agent

USUAL, UNIT = 100, "documents or links, over four agents"


def run(timer, folder, stack, size, seed):
    inputs, agent = Inputs(max(size // 40, 8), seed), Agent(folder / "home")
    log, catalog = write_log(folder / "log", inputs, size), write_lines(folder / "catalog.jsonl", inputs.records(size))
    links = (link | {"owner": f"person {inputs.zipf(4)}"} for link in inputs.links(size))
    collections, small = write_lines(folder / "links.jsonl", links), ("--seeds", 1, "--out", folder / "out")
    timer.command(agent, "simulate, library", "library", "--visits", log, "--peers", 4, *small)
    timer.command(agent, "simulate, folders", "folders", "--collections", collections, "--suggestions", folder / "ten")
    timer.command(agent, "simulate, maps", "maps", "--catalog", catalog, "--peers", 4, "--queries", 50)
    timer.command(agent, "demo", "--once")
