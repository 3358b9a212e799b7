"""Learning from a log as it grows."""

from pathlib import Path

from p2pagent.library.agent import LibraryAgent
from p2pagent.logs.access import AccessLog
from p2pagent.logs.conduct import Conduct
from p2pagent.logs.follow import FollowedLog
from p2pagent.logs.frames import batch_of
from p2pagent.storage.positions import PositionStore


class Follower:
    def __init__(self, agent: LibraryAgent, path: Path) -> None:
        self._agent = agent
        self._name = str(path.absolute())
        self._positions = PositionStore(agent.database)
        self._parser = AccessLog(agent.settings)
        self._conduct = Conduct()
        since = f"following {self._name} since"
        agent.database.set_fact(since, agent.database.fact(since, agent.node.world.clock()))
        self._log = FollowedLog(path.absolute(), agent.database.fact(since))

    def step(self) -> bool:
        """Learn one block of new lines, if there is one. The position and what was learned commit together."""
        for lines in self._log.new_lines(lambda: self._positions.cursors(self._name)):
            batch, dropped = batch_of([self._parser.parse(lines.block)], self._conduct)
            with self._agent.database.transaction():
                self._agent.learn(batch, dropped)
                self._positions.move_cursor(self._name, lines.before, lines.after, self._agent.node.world.clock())
            return True
        return False
