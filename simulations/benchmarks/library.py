"""Time and peak memory of the library agent's commands, calls and routes, on generated logs with a fresh seed.

python simulations/benchmarks/library.py [LINES [DOCUMENTS]]

Needs Linux, and wrk for the routes' highest rates.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from made_up_logs import Site
from steady_load import waits_under_load

from p2pagent import Library
from p2pagent.simulation.demo.agents import free_port
from p2pagent.storage.ledger import LedgerStore

LINES_A_SECOND = QUESTIONS_A_SECOND = 2000
BUSY_SECONDS = 60


def report(name, value, unit, kilobytes=None):
    memory = f" {kilobytes / 1024:7.0f} MB" if kilobytes else ""
    print(f"{name:44}  {value:9.{2 if value < 100 else 0}f} {unit}{memory}", flush=True)


def time_command(command, *words, remark=""):
    started = time.perf_counter()
    process = subprocess.Popen([*command, *map(str, words)], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, words
    report(words[0] + remark, time.perf_counter() - started, "s", usage.ru_maxrss)


def time_calls(name, call, inputs):
    seconds = []
    for given in inputs:
        started = time.perf_counter()
        call(given)
        seconds.append(time.perf_counter() - started)
    report(name, statistics.median(seconds) * 1e6, "µs")


def peak_of(process):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


@contextmanager
def serving(command, remark, first_target, *options):
    port, started = free_port(), time.perf_counter()
    with subprocess.Popen([*command, "serve", "--port", str(port), *options], stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            with urllib.request.urlopen(f"http://127.0.0.1:{port}{first_target}") as answer:
                assert json.load(answer)["results"]
            report(f"serve, {remark}", time.perf_counter() - started, "s", peak_of(server))
            yield server, port
        finally:
            server.terminate()


def targets_of(route, trails, length):
    return [f"/v1/{route}?document={'&document='.join(trail[:length])}" for trail in trails]


def time_routes(command, folder, trails):
    with serving(command, "until it answers", targets_of("recommend", trails, 8)[0]) as (server, port):
        for route, length in (("related", 1), ("recommend", 8)) if shutil.which("wrk") else ():
            (folder / "targets").write_text("\n".join(targets_of(route, trails, length)))
            (folder / "load.lua").write_text(
                f'local all, at = {{}}, 0\nfor line in io.lines("{folder}/targets") do all[#all + 1] = line end\n'
                'function request() at = at % #all + 1 return wrk.format("GET", all[at]) end\n'
            )
            load = ["wrk", "-t1", "-c16", "-d5s", "-s", folder / "load.lua", f"http://127.0.0.1:{port}"]
            rate = re.search(r"Requests/sec:\s+(\S+)", subprocess.check_output(load, text=True))[1]
            report(f"GET /v1/{route}", float(rate), "a second", peak_of(server))


def append_steadily(lines, log):
    started, at_once = time.monotonic(), LINES_A_SECOND // 20
    with log.open("a") as file:
        for first in range(0, len(lines), at_once):
            time.sleep(max(0, started + first / LINES_A_SECOND - time.monotonic()))
            print(*lines[first : first + at_once], sep="\n", file=file, flush=True)


def time_busy_server(command, folder, site, trails):
    """It follows a growing log, rebuilds its lists, and tunes."""
    targets, log, seconds = targets_of("recommend", trails, 8), folder / "live.log", BUSY_SECONDS
    lines = site.lines(LINES_A_SECOND * seconds, time.time() - 86_400, 3600)["line"].to_list()
    log.touch()
    with Library(folder / "home") as library:
        library.agent.database.set_fact("tuning_tried", 0)  # so that it is due
        before = LedgerStore(library.agent.database).tally().total()
    with serving(command, "until it answers after a restart", targets[0], "--follow", log) as (server, port):
        saved = set((folder / "home").glob("lists-*.cache"))
        with ThreadPoolExecutor(1) as thread:
            thread.submit(append_steadily, lines, log)
            waits = waits_under_load(port, targets, QUESTIONS_A_SECOND, seconds)
        with Library(folder / "home") as library:
            followed = LedgerStore(library.agent.database).tally().total() - before
        name = "GET /v1/recommend, while busy"
        report(name, len(waits) / seconds, "a second", peak_of(server))
        for percent in (50, 99, 99.9):
            report(f"{name}: p{percent}", np.percentile(waits, percent) * 1000, "ms")
        report("serve, lines followed meanwhile", followed / seconds, "a second")
        print("Its lists were", "not " * (saved == set((folder / "home").glob("lists-*.cache"))) + "rebuilt meanwhile.")


def main(lines, documents):
    with tempfile.TemporaryDirectory() as scratch:
        folder, site = Path(scratch), Site(documents)
        # In a process of its own, since a child's peak memory counts from its parent's.
        writing = [sys.executable, Path(__file__).with_name("made_up_logs.py"), folder, lines, documents]
        subprocess.run(list(map(str, writing)), check=True)
        print(f"{lines:,} lines, {documents:,} documents")
        command = [sys.executable, "-m", "p2pagent", "--home", folder / "home"]
        time_command(command, "--help")
        time_command(command, "learn", *folder.glob("access.log*"))
        time_command(command, "related", "/items/0", remark=", the first")
        for words in (["related", "/items/0"], ["recommend", "/items/0", "/items/1"], ["similar", "/items/0"]):
            time_command(command, *words)
        for words in (["status"], ["top"], ["clusters"], ["export", folder / "out.csv"], ["evaluate"]):
            time_command(command, *words)
        trails = site.trails(200_000)
        with Library(folder / "home") as library:
            time_calls("Library.related", lambda trail: library.related(trail[0]), trails[:3000])
            time_calls("Library.recommend, n=20", lambda trail: library.recommend(trail, n=20), trails[:3000])
        time_routes(command, folder, trails)
        time_busy_server(command, folder, site, trails)
        time_command(command, "tune")


if __name__ == "__main__":
    LINES = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
    main(LINES, int(sys.argv[2]) if len(sys.argv) > 2 else LINES // 50)
