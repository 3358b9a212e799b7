"""Learning from a log as it grows."""

from pathlib import Path

from p2pagent.documents.visits import Fate
from p2pagent.errors import UserError
from p2pagent.library.agent import LibraryAgent
from p2pagent.logs.access import AccessLog
from p2pagent.logs.conduct import Conduct
from p2pagent.logs.follow import FollowedLog
from p2pagent.logs.frames import batch_of
from p2pagent.storage.positions import PositionStore

_UNREADABLE_LINES = 100  # in a row, which no log in a known format has
_BEHIND_BYTES = 1 << 20  # after a block this long, more is likely to be waiting


class Follower:
    def __init__(self, agent: LibraryAgent, path: Path) -> None:
        self.name = str(path.absolute())
        self.problem, self.unread_bytes, self.written = "", 0, 0.0
        self.is_behind = False
        self._agent = agent
        self._positions = PositionStore(agent.database)
        self._parser, self._conduct = AccessLog(agent.settings), Conduct()
        self._unreadable = 0
        since = f"following {self.name} since"
        agent.database.set_fact(since, agent.database.fact(since, agent.node.world.clock()))
        self._log = FollowedLog(path.absolute(), agent.database.fact(since))

    def step(self) -> bool:
        """Learn one block of new lines, if there is one."""
        try:
            learned = self._learn_a_block()
            self.unread_bytes, self.written = self._log.backlog(self._positions.cursors(self.name))
        except UserError as error:
            self.problem = str(error)
            raise
        self.problem = "Its latest lines are in no known format." if self._unreadable >= _UNREADABLE_LINES else ""
        return learned

    def _learn_a_block(self) -> bool:
        """The position and what was learned commit together."""
        for lines in self._log.new_lines(lambda: self._positions.cursors(self.name)):
            parsed = self._parser.parse(lines.block)
            with self._agent.database.transaction():
                fates = self._agent.learn(*batch_of([parsed], self._conduct))
                self._positions.move_cursor(self.name, lines.before, lines.after, self._agent.node.world.clock())
            self._unreadable = self._unreadable + fates.total() if fates.keys() <= {Fate.MALFORMED} else 0
            self.is_behind = len(lines.block) >= _BEHIND_BYTES
            return True
        return False
