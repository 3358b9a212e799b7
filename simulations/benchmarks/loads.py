"""Putting a server under load: at a steady rate, or as fast as it answers."""

import asyncio
import gc
import re
import subprocess
import time
from collections import deque

import numpy as np
import uvloop

CONNECTIONS = 32


class Caller(asyncio.Protocol):
    def __init__(self, load):
        self.load, self.due, self.received = load, 0.0, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.received += data
        if self.received.endswith(b"]}"):
            assert self.received.startswith(b"HTTP/1.1 200")
            self.received = b""
            self.load.waits.append(time.perf_counter() - self.due)
            self.load.idle.append(self)
            self.load.send()


class Load:
    def __init__(self):
        self.idle, self.queue, self.waits = deque(), deque(), []

    def send(self):
        while self.idle and self.queue:
            caller = self.idle.popleft()
            caller.due, target = self.queue.popleft()
            caller.transport.write(f"GET {target} HTTP/1.1\r\nHost: library.example\r\n\r\n".encode())

    async def run(self, port, targets, rate, seconds):
        for _ in range(CONNECTIONS):
            _, caller = await asyncio.get_running_loop().create_connection(lambda: Caller(self), "127.0.0.1", port)
            self.idle.append(caller)
        started, sent = time.perf_counter(), 0
        while (now := time.perf_counter()) < started + seconds:
            while (due := started + sent / rate) <= now:
                self.queue.append((due, targets[sent % len(targets)]))
                sent += 1
            self.send()
            await asyncio.sleep(0.001)
        for caller in self.idle:
            caller.transport.close()


def waits_under_load(port, targets, rate, seconds):
    """The seconds from when each question was due, so that a stall counts for all whom it holds up."""
    load = Load()
    gc.disable()  # or this process's pauses would be taken for the server's
    uvloop.run(load.run(port, targets, rate, seconds))
    gc.enable()
    return np.array(load.waits)


def highest_rate(address, targets, folder):
    """Answers a second to wrk, which must be installed."""
    (folder / "targets").write_text("\n".join(targets))
    (folder / "load.lua").write_text(
        f'local all, at = {{}}, 0\nfor line in io.lines("{folder}/targets") do all[#all + 1] = line end\n'
        'function request() at = at % #all + 1 return wrk.format("GET", all[at]) end\n'
    )
    report = subprocess.check_output(["wrk", "-t1", "-c16", "-d5s", "-s", folder / "load.lua", address], text=True)
    assert "Non-2xx" not in report
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])
