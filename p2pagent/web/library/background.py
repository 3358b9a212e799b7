"""Heavy work in a process of its own, so that neither its time nor its memory is taken from serving."""

import asyncio
import os
import sys
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from functools import partial
from subprocess import PIPE, Popen

from p2pagent.errors import UserError
from p2pagent.settings.text import PREFIX, as_environment
from p2pagent.storage.home import Home

_NICENESS = 10  # a tenth of a core where all are busy, which lists and the database's lock must not go below


async def printed_by(home: Home, module: str, *words: str) -> AsyncGenerator[bytes]:
    """The lines of a process on the same home and settings, which ends when this is closed."""
    environment = os.environ | as_environment(home.settings) | {f"{PREFIX}HOME": str(home.path)}
    command = [sys.executable, "-m", module, *words]
    # Not through the event loop, whose fork copies the page tables and so holds up answers.
    with Popen(command, env=environment, stdout=PIPE) as process, ThreadPoolExecutor(1, "process") as thread:
        aside = partial(asyncio.get_running_loop().run_in_executor, thread)
        try:
            _lower_priority(process.pid)
            leave_one_core(process.pid)
            assert process.stdout is not None
            while line := await aside(process.stdout.readline):
                yield line
            if await aside(process.wait):
                raise UserError(f"`{' '.join(command[2:])}` failed.")
        finally:
            process.kill()


async def run_command(home: Home, *words: str) -> str:
    """Returns the last line that it printed."""
    async with aclosing(printed_by(home, "p2pagent", *words)) as printed:
        lines = [line.decode(errors="replace").strip() async for line in printed]
    return lines[-1] if lines else ""


def _lower_priority(pid: int) -> None:
    with suppress(OSError):  # it has ended, or is nicer already
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, pid, _NICENESS)
        if sys.platform == "linux":  # so that it does not push the server aside each time it wakes
            os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))


def leave_one_core(process_or_thread: int) -> None:
    """To the answers. No priority helps them while the kernel clears memory for something else on their core."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        with suppress(OSError):  # it has ended, or a sandbox forbids this
            os.sched_setaffinity(process_or_thread, cores[1:] or cores)
