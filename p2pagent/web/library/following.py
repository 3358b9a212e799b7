"""Following a log under `serve`: in the storage thread while that is little work, and else in another process."""

import json
import logging
from contextlib import aclosing, suppress
from pathlib import Path

from p2pagent.errors import UserError
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.building import LARGE_HOME_BYTES
from p2pagent.library.following import Follower, LogState
from p2pagent.storage.home import Home
from p2pagent.web.library.background import printed_by

_BUSY_BYTES = 1 << 16  # learning more at once in a thread would hold up answers

log = logging.getLogger("p2pagent")


class Following:
    def __init__(self, agent: LibraryAgent, home: Home, path: Path) -> None:
        self._agent, self._home = agent, home
        self._follower = Follower(agent, path)
        self.state = self._follower.state

    async def catch_up(self) -> None:
        """Once it is left to another process, this lasts for as long as that does."""
        run = self._agent.node.world.run
        while not await run(self._is_busy):
            try:
                if not (await run(self._follower.step) and self._follower.is_behind):
                    return
            finally:
                self.state = self._follower.state
        try:
            async with aclosing(printed_by(self._home, "p2pagent.api.follower", self.state.name)) as states:
                async for line in states:
                    if (state := LogState(*json.loads(line))).problem not in ("", self.state.problem):
                        log.error("following %s: %s", state.name, state.problem)
                    self.state = state
        finally:
            self.state = self.state._replace(problem="The process that followed it has ended; starting another.")

    def _is_busy(self) -> bool:
        with suppress(UserError):  # which the step will report
            return self._agent.database.size() >= LARGE_HOME_BYTES or self._follower.backlog()[0] > _BUSY_BYTES
        return False
