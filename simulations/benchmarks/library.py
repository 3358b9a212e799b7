"""Time and peak memory of the library agent's commands and calls, on a generated log with a fresh seed.

python simulations/benchmarks/library.py [LINES [DOCUMENTS]]

Popularity follows a power law, and readers mostly stay near where they began. HTTP is timed if wrk is installed.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from p2pagent import Library
from p2pagent.simulation.demo.agents import free_port

LINES = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
DOCUMENTS = int(sys.argv[2]) if len(sys.argv) > 2 else LINES // 50
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
random = np.random.default_rng()


def trail():
    home = DOCUMENTS * random.random() ** 3
    return (home + random.laplace(0, 6, random.geometric(0.25))).astype(int) % DOCUMENTS


def write_log(path):
    lines, start = 0, time.time() - 90 * 86_400
    with path.open("w") as log:
        while lines < LINES:
            address = "10.{}.{}.{}".format(*random.integers(256, size=3))
            for step, document in enumerate(trail().tolist()):
                second = start + 80 * 86_400 * lines / LINES + 70 * step
                head = time.strftime(f"{address} - - [%d/%b/%Y:%H:%M:%S +0000]", time.gmtime(second))
                for target in (f"/items/{document}", "/site.css"):
                    log.write(f'{head} "GET {target} HTTP/1.1" 200 5120 "-" "{BROWSER}"\n')
                lines += 2


def time_command(command, *words):
    started = time.perf_counter()
    process = subprocess.Popen([*command, *map(str, words)], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, words
    print(f"{words[0]:28} {time.perf_counter() - started:8.2f} s {usage.ru_maxrss / 1024:7.0f} MB", flush=True)


def time_calls(name, call, inputs):
    seconds = []
    for given in inputs:
        started = time.perf_counter()
        call(given)
        seconds.append(time.perf_counter() - started)
    print(f"{name:28} {statistics.median(seconds) * 1e6:8.0f} µs (median)", flush=True)


def time_http(command, folder, questions):
    port, started = free_port(), time.perf_counter()
    with subprocess.Popen([*command, "serve", "--port", str(port)], stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        print(f"{'serve, until it answers':28} {time.perf_counter() - started:8.2f} s", flush=True)
        for route, length in (("related", 1), ("recommend", 8)):
            targets = ",".join(f'"/v1/{route}?document={"&document=".join(each[:length])}"' for each in questions)
            script = (
                f'local t, i = {{{targets}}}, 0\nrequest = function() i = i % #t + 1 return wrk.format("GET", t[i]) end'
            )
            (folder / "load.lua").write_text(script)
            load = ["wrk", "-t1", "-c16", "-d5s", "--latency", "-s", folder / "load.lua", f"http://127.0.0.1:{port}"]
            report = subprocess.check_output(load, text=True)
            rate, slowest = (re.search(rf"{label}\s+(\S+)", report)[1] for label in ("Requests/sec:", "99%"))
            print(f"{'GET /v1/' + route:28} {float(rate):8.0f} a second, p99 {slowest}", flush=True)
        server.terminate()


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    write_log(folder / "access.log")
    print(f"{LINES:,} lines, {DOCUMENTS:,} documents")
    command = [sys.executable, "-m", "p2pagent", "--home", folder / "home"]
    time_command(command, "--help")
    time_command(command, "learn", folder / "access.log")
    for words in (["related", "/items/1"], ["related", "/items/2"], ["status"], ["top"], ["similar", "/items/1"]):
        time_command(command, *words)
    questions = [[f"/items/{document}" for document in trail()] for _ in range(20_000)]
    with Library(folder / "home") as library:
        time_calls("Library.related", lambda each: library.related(each[0]), questions[:3000])
        time_calls("Library.recommend, n=20", lambda each: library.recommend(each, n=20), questions[:3000])
    if shutil.which("wrk"):
        time_http(command, folder, questions)
    for words in (["clusters"], ["export", folder / "out.csv"], ["evaluate"], ["tune"]):
        time_command(command, *words)
