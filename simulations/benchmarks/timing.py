"""Timing commands, calls and requests. Peak memory is read from Linux's /proc."""

import json
import mmap
import os
import re
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.support.processes import BROWSER

REPEATS, REPEAT_SECONDS = 7, 0.5  # what changes nothing is done once, and then again until either is reached
FIRST = ", the first time"
# A child's peak memory starts at its parent's, so a command is started by a small process.
_STARTER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
sys.exit(bool(status))
"""


class Figure(NamedTuple):
    wall: float
    cpu: float | None
    megabytes: float | None


def _measured(work, pid, repeats):
    """The figure for the process that does the work, and the result."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # the peak starts anew
    walls, cpus = [], []
    while len(walls) < repeats and sum(walls) < REPEAT_SECONDS:
        wall, cpu = time.perf_counter(), _cpu(pid)
        result = work()
        walls.append(time.perf_counter() - wall)
        cpus.append(_cpu(pid) - cpu)
    return Figure(median(walls), median(cpus), peak_megabytes(pid)), result


def _cpu(pid):
    return time.clock_gettime(~pid << 3 | 2)  # that process's clock, as clock_getcpuclockid names it


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def megabytes_with_children(pid):
    """Resident now. What they share is counted for each."""
    children = [child for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()]
    pages = sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in (pid, *children))
    return pages * mmap.PAGESIZE / (1 << 20)


class Timer:
    """A figure's name is that of the command, call or route, and after a comma any remark."""

    def __init__(self):
        self.figures = {}

    def note(self, name, figure):
        assert name not in self.figures, name
        self.figures[name] = figure
        print(f"{name:60} {figure.wall:11.6f} s {figure.megabytes or 0:6.0f} MB", file=sys.stderr)

    def _measure(self, name, work, pid, again):
        figure, result = _measured(work, pid, 1)
        if again:
            self.note(name + FIRST, figure)
            figure, result = _measured(work, pid, REPEATS)
        self.note(name, figure)
        return result

    def command(self, agent, name, *arguments):
        command = agent.command(*name.partition(",")[0].split(), *arguments)
        done = subprocess.run([sys.executable, "-S", "-c", _STARTER, *command], capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        self.note(name, Figure(*map(float, done.stderr.split()[-3:])))
        return done.stdout

    def call(self, method, *arguments, remark="", again=False, **keywords):
        name = method.__qualname__ + (remark and f", {remark}")
        return self._measure(name, lambda: method(*arguments, **keywords), os.getpid(), again)

    def serve(self, agent):
        started = time.perf_counter()
        pid = agent.start().process.pid
        self.note("serve, until it answers", Figure(time.perf_counter() - started, _cpu(pid), peak_megabytes(pid)))
        self.await_rest(agent)

    def await_rest(self, agent):
        """So that a request is not charged with what the agent does in the background."""
        before = -1
        while (now := _cpu(agent.process.pid)) - before > 0.1:
            before = now
            time.sleep(3)

    def request(self, agent, name, *, public=False, body=None, headers=(), **values):
        """`name` is a method and a route. `values` fill the route's braces, and the rest are the query or the form."""
        method, route = name.partition(",")[0].split()
        path = re.sub(r"\{(\w+)\}", lambda field: str(values.pop(field[1])), route)
        headers = {"Authorization": f"Bearer {agent.token}", "User-Agent": BROWSER, **dict(headers)}
        if method == "GET":
            path += f"?{urlencode(values, doseq=True)}"
        elif body is None:
            body, headers["Content-Type"] = urlencode(values), "application/x-www-form-urlencoded"
        elif isinstance(body, dict):
            body = json.dumps(body)
        connection = HTTPConnection(urlsplit(agent.address if public else agent.owner_address).netloc)

        def send(method=method, path=path, body=body):
            connection.request(method, path, body, headers)
            content = (reply := connection.getresponse()).read()
            assert reply.status < 400 and b'class="notice failed' not in content, (name, reply.status, content[-2000:])
            return send("GET", reply.headers["Location"], None) if reply.status == 303 else content

        with closing(connection):
            return self._measure(name, send, agent.process.pid, again=method == "GET")
