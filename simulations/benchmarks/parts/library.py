"""Learning, lists and tuning: the figures that the library's own benchmark prints."""

import re
import subprocess
import sys
from pathlib import Path

from simulations.benchmarks.timing import Figure

USUAL, UNIT = 200_000, "log lines"
_SECONDS = {"s": 1, "ms": 1e-3, "µs": 1e-6}


def run(timer, folder, stack, size, seed):
    printed = subprocess.check_output([sys.executable, Path(__file__).parents[1] / "library.py", str(size)], text=True)
    lines = re.findall(r"^(\S.*?) {2,}([\d.]+) (s|ms|µs|a second)\b(?: +(\d+) MB)?", printed, re.MULTILINE)
    for name, value, unit, megabytes in lines:
        seconds = 1 / float(value) if unit == "a second" else float(value) * _SECONDS[unit]
        timer.note(name + ", again" * (name in timer.figures), Figure(seconds, None, float(megabytes or 0)))
