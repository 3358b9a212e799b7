"""Tuning on a schedule."""

import logging

from p2pagent.settings.section import DAY
from p2pagent.storage.home import Home
from p2pagent.web.library.background import run_command
from p2pagent.web.server import Server

log = logging.getLogger("p2pagent")


async def tune_if_due(server: Server) -> None:
    if await server.world.run(_take_turn, server.home, server.world.clock()):
        log.info("Tuning: %s", await run_command(server.home, "tune", "--idle"))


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
