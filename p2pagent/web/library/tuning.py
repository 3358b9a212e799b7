"""Tuning on a schedule, in a process of its own, so that neither its time nor its memory is taken from serving."""

import asyncio
import logging
import os
import sys

from p2pagent.settings.section import DAY
from p2pagent.settings.text import PREFIX, as_environment
from p2pagent.storage.home import Home
from p2pagent.web.server import Server

log = logging.getLogger("p2pagent")


async def tune_if_due(server: Server) -> None:
    home = server.home
    if not await server.world.run(_take_turn, home, server.world.clock()):
        return
    environment = os.environ | as_environment(home.settings) | {f"{PREFIX}HOME": str(home.path)}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "p2pagent", "tune", env=environment, stdout=asyncio.subprocess.PIPE
    )
    try:
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, process.pid, 19)
        report, _ = await process.communicate()
        log.info("Tuning: %s", report.decode(errors="replace").strip().rpartition("\n")[2] or "it failed.")
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


def _take_turn(home: Home, now: float) -> bool:
    period, database = home.settings.tuning.tune_days * DAY, home.database
    if not period or not database.fact("kept_visits"):
        return False
    if (last := database.fact("tuning_tried")) is None:
        # The first comes after a day, and not in the middle of setting up.
        database.set_fact("tuning_tried", last := now - period + DAY)
    if due := now >= last + period:
        database.set_fact("tuning_tried", now)
    return bool(due)
