"""Heavy work in a process of its own, so that neither its time nor its memory is taken from serving."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from p2pagent.errors import UserError
from p2pagent.settings.text import PREFIX, as_environment
from p2pagent.storage.home import Home

_NICENESS = 10  # a tenth of a core where all are busy, which lists and the database's lock must not go below


@asynccontextmanager
async def module_running(home: Home, module: str, *words: str) -> AsyncIterator[tuple[Process, asyncio.StreamReader]]:
    """A process on the same home and settings, and its output. It ends with the block."""
    environment = os.environ | as_environment(home.settings) | {f"{PREFIX}HOME": str(home.path)}
    process = await asyncio.create_subprocess_exec(sys.executable, "-m", module, *words, env=environment, stdout=PIPE)
    try:
        with suppress(OSError):  # it has ended, or is nicer already
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
            if sys.platform == "linux":  # so that it does not push the server aside each time it wakes
                os.sched_setscheduler(process.pid, os.SCHED_BATCH, os.sched_param(0))
        assert process.stdout is not None
        yield process, process.stdout
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def run_command(home: Home, *words: str) -> str:
    """Returns the last line that it printed."""
    async with module_running(home, "p2pagent", *words) as (process, output):
        report = await output.read()
        if await process.wait():
            raise UserError(f"`p2pagent {words[0]}` failed.")
    return report.decode(errors="replace").strip().rpartition("\n")[2]
