"""A library that learns a backfill of logs, and then serves: at rest, and while it follows, rebuilds and tunes."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median

import numpy as np

from p2pagent import Library
from p2pagent.storage.ledger import LedgerStore
from simulations.benchmarks.loads import highest_rate, waits_under_load
from simulations.benchmarks.made_up_logs import Site
from simulations.benchmarks.timing import Figure, megabytes_with_children, peak_megabytes
from tests.support.processes import Agent

USUAL, UNIT = 500_000, "log lines, fifty to a document"
LINES_A_SECOND = QUESTIONS_A_SECOND = 2000
BUSY_SECONDS = 120  # at a million documents, two rebuilds and a whole tuning


def run(timer, folder, stack, size, seed):
    site, agent = Site(size // 50, seed), Agent(folder / "library")
    stack.callback(agent.stop)
    timer.command(agent, "--help")
    timer.command(agent, "learn", *site.write(folder, size))
    timer.command(agent, "related", "/items/0")
    timer.command(agent, "recommend", "/items/0", "/items/1")
    timer.command(agent, "similar", "/items/0")
    timer.command(agent, "export", folder / "export.csv")
    for name in ("status", "top", "clusters", "evaluate", "tune"):
        timer.command(agent, name)

    trails = site.trails(200_000)
    with Library(agent.home) as library:
        timer.note("Library.related", _median_of(lambda trail: library.related(trail[0]), trails[:3000]))
        timer.note("Library.recommend, 20 results", _median_of(lambda t: library.recommend(t, 20), trails[:3000]))
    timer.serve(agent)
    for route, length in (("related", 1), ("recommend", 8)):
        rate = highest_rate(agent.address, _targets(route, trails, length), folder)
        timer.note(f"GET /v1/{route}, at full load", Figure(1 / rate, None, peak_megabytes(agent.process.pid)))
    agent.stop()
    time_busy_server(timer, agent, site, _targets("recommend", trails, 8))


def time_busy_server(timer, agent, site, targets):
    lines = site.lines(LINES_A_SECOND * BUSY_SECONDS, time.time() - 86_400, 3600)["line"].to_list()
    (log := agent.home.with_name("live.log")).write_text("")
    with Library(agent.home) as library, ThreadPoolExecutor(2) as threads:
        library.agent.database.set_fact("tuning_tried", 0)  # so that it is due
        tally, saved = LedgerStore(library.agent.database).tally, set(agent.home.glob("lists-*.cache"))
        before, started = tally().total(), time.perf_counter()
        assert agent.start("--follow", log).get(targets[0])["results"]
        timer.note("serve, until it answers and follows", Figure(time.perf_counter() - started, None, None))
        threads.submit(_append_steadily, lines, log)
        peak = threads.submit(_peak_with_children, agent.process.pid)
        waits = waits_under_load(agent.port, targets, QUESTIONS_A_SECOND, BUSY_SECONDS)
        for percent in (50, 99, 99.9):
            figure = Figure(np.percentile(waits, percent), None, peak.result())
            timer.note(f"GET /v1/recommend, while busy, p{percent}", figure)
        assert len(waits) > 0.999 * QUESTIONS_A_SECOND * BUSY_SECONDS, "it fell behind the questions"
        unread = len(lines) - (tally().total() - before)
        timer.note("serve, behind the log at the end", Figure(max(unread, 1) / LINES_A_SECOND, None, None))
        assert not saved or saved != set(agent.home.glob("lists-*.cache")), "it did not rebuild its lists"


def _append_steadily(lines, log):
    started, at_once = time.monotonic(), LINES_A_SECOND // 20
    with log.open("a") as file:
        for first in range(0, len(lines), at_once):
            time.sleep(max(0, started + first / LINES_A_SECOND - time.monotonic()))
            file.write("\n".join(lines[first : first + at_once]) + "\n")
            file.flush()


def _peak_with_children(pid):
    peak, end = 0, time.monotonic() + BUSY_SECONDS
    while time.monotonic() < end:
        with suppress(OSError):  # one has just ended
            peak = max(peak, megabytes_with_children(pid))
        time.sleep(0.25)
    return peak


def _targets(route, trails, length):
    return [f"/v1/{route}?document={'&document='.join(trail[:length])}" for trail in trails]


def _median_of(call, inputs):
    seconds = []
    for given in inputs:
        started = time.perf_counter()
        call(given)
        seconds.append(time.perf_counter() - started)
    return Figure(median(seconds), None, None)
