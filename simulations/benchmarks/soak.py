"""Five serving agents under light load, three of which come and go. Fails if anything that should level off grows.

python -m simulations.benchmarks.soak [--minutes 60] [--samples FILE]

Most of what an agent keeps, it keeps for days. So the agents' calendar jumps a day ahead sixty times during the run.
Their timers are left alone, and they tidy every ten minutes, so a run much shorter than an hour fails.
"""

import argparse
import json
import os
import re
import runpy
import sqlite3
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import psutil

from simulations.benchmarks.soak_load import Load, as_owner

DAYS = 60
SAMPLES = 180
SETUP_SECONDS = 90  # before the first jump, which would let an invitation expire on its way
CALENDAR = """\
import time
real = time.time
calendar = lambda: (now := real()) + 86_400 * max((now - {start}) // {day} + 1, 0)
if __name__ == "sitecustomize":
    time.time = calendar
"""
QUEUES = ("outbox", "mail", "unread log")
# These are meant to grow with use, and are held to so many bytes for each visit learned, day passed or link moved.
KEPT_FOR_GOOD = {"ledger": (16, "visits"), "traffic": (1000, "days"), "bookmark_links": (300, "moves")}


def sample(agent):
    process = psutil.Process(agent.process.pid)
    found = {"memory, MB": process.memory_info().rss / 1e6, "threads": process.num_threads()}
    # Connections come and go by the dozen. One that leaks is closed at the other end, and so counts as a handle.
    found["connections"] = sum(each.status == psutil.CONN_ESTABLISHED for each in process.net_connections())
    found["handles"] = process.num_fds() - found["connections"]
    unread = re.findall(r"^p2pagent_log_unread_bytes\S* (\S+)", as_owner(agent, "/metrics").decode(), re.MULTILINE)
    found["unread log, bytes"] = sum(map(float, unread))
    found["write-ahead log, MB"] = (agent.home / "agent.sqlite-wal").stat().st_size / 1e6
    with closing(sqlite3.connect(agent.home / "agent.sqlite")) as database:
        sql = (
            "SELECT name, sum(payload) FROM dbstat WHERE name IN (SELECT name FROM sqlite_schema WHERE type = 'table')"
        )
        for table, size in database.execute(f"{sql} GROUP BY name").fetchall():
            found[f"{table}, bytes"] = size
            found[f"{table}, rows"] = database.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0]
        found["moves"] = database.execute("SELECT coalesce(max(id), 0) FROM bookmark_actions").fetchone()[0]
        found["visits"] = database.execute("SELECT total(lines) FROM tally WHERE fate = 'learned'").fetchone()[0]
    return found


def judged(measure, middle, last):
    """(before, after, verdict), from the samples of the run's middle and last thirds."""
    what, _, unit = measure.partition(", ")
    values = [[each[measure] for each in third] for third in (middle, last)]
    if what in QUEUES:  # a queue may fill while a peer is away, but must empty again
        before, after = map(min, values)
        return before, after, "flat" if after <= before else "GROWS"
    if what in ("memory", "handles", "threads"):
        before, after = map(median, values)
        return before, after, "flat" if after <= before + (0.03 * before if unit else 2) else "GROWS"
    before, after = map(max, values)  # tables fill and are tidied; steady growth from nothing would give 1.5 times
    if what in KEPT_FOR_GOOD:
        size, each = KEPT_FOR_GOOD[what]
        allowed = size * (last[-1][each] - middle[-1][each])
        return before, after, "kept for good" if unit == "rows" or after - before <= allowed else "GROWS"
    slack = {"rows": 20, "bytes": 4096, "MB": 1, "": 2}[unit]
    return before, after, "flat" if after <= 1.2 * before + slack else "GROWS"


def report(samples):
    """Prints the table, and gives what grew."""
    grown = []
    print("| agent | measure | middle third | last third | |\n|---|---|--:|--:|---|")
    for name, thirds in samples.items():
        if not (thirds[1] and thirds[2]):
            grown.append(f"{name} was away for too much of so short a run")
            continue
        for measure in thirds[2][-1]:
            if measure not in ("visits", "days", "moves") and any(
                each[measure] for third in thirds.values() for each in third
            ):
                before, after, verdict = judged(measure, thirds[1], thirds[2])
                print(f"| {name} | {measure} | {before:,.0f} | {after:,.0f} | {verdict} |")
                grown += [f"{name}'s {measure} grows"] * (verdict == "GROWS")
    return grown


def soak(folder, seconds, record):
    start, samples = time.time(), defaultdict(lambda: defaultdict(list))
    (folder / "sitecustomize.py").write_text(CALENDAR.format(start=start + SETUP_SECONDS, day=seconds / DAYS))
    os.environ["PYTHONPATH"] = os.pathsep.join([str(folder), str(Path.cwd())])
    with ExitStack() as stack:
        load = Load(folder, stack, runpy.run_path(str(folder / "sitecustomize.py"))["calendar"])
        began = time.monotonic()
        for number in range(SAMPLES):
            load.run_until(began + seconds * (number + 1) / SAMPLES)
            for agent in load.present():
                samples[agent.home.name][3 * number // SAMPLES].append(
                    found := sample(agent) | {"days": DAYS * number / SAMPLES}
                )
                print(json.dumps({"sample": number, "agent": agent.home.name} | found), file=record, flush=True)
        faults = load.faults()
    faults += report(samples)
    print(f"\n{', '.join(f'{count:,} {what}' for what, count in load.done.items())}.")
    print(f"{sum(os.times()[:4]) / (time.time() - start):.0%} of one core.")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--samples", type=Path, default=Path(os.devnull), help="write each sample here, as JSON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, options.samples.open("w") as record:
        faults = soak(Path(folder), 60 * options.minutes, record)
    print("\n".join(f"FAILED: {fault}" for fault in faults) or "All is flat.")
    return bool(faults)


if __name__ == "__main__":
    raise SystemExit(main())
