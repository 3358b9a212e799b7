"""Heavy work in a process of its own, so that neither its time nor its memory is taken from serving."""

import asyncio
import os
import sys
from contextlib import suppress

from p2pagent.errors import UserError
from p2pagent.settings.text import PREFIX, as_environment
from p2pagent.storage.home import Home

_NICENESS = 10  # a tenth of a core where all are busy, which lists and the database's lock must not go below


async def run_command(home: Home, *words: str) -> str:
    """Returns the last line that it printed."""
    environment = os.environ | as_environment(home.settings) | {f"{PREFIX}HOME": str(home.path)}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "p2pagent", *words, env=environment, stdout=asyncio.subprocess.PIPE
    )
    try:
        if sys.platform != "win32":
            with suppress(OSError):  # it has ended, or is nicer already
                os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
        report, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise UserError(f"`p2pagent {words[0]}` failed.")
    return report.decode(errors="replace").strip().rpartition("\n")[2]
