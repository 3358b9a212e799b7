"""Learning from a log as it grows."""

from pathlib import Path
from typing import NamedTuple

from p2pagent.documents.visits import Fate
from p2pagent.errors import UserError
from p2pagent.library.agent import LibraryAgent
from p2pagent.logs.access import AccessLog
from p2pagent.logs.blocks import BLOCK_BYTES
from p2pagent.logs.conduct import Conduct
from p2pagent.logs.follow import FollowedLog
from p2pagent.logs.frames import batch_of
from p2pagent.storage.positions import PositionStore

_UNREADABLE_LINES = 100  # in a row, which no log in a known format has
_REMEMBERED_TARGETS = 100_000  # fewer than a backfill remembers, since this runs for months
_BEHIND_BYTES = BLOCK_BYTES // 2  # after a block this long, more is likely to be waiting


class LogState(NamedTuple):
    name: str
    problem: str = ""
    unread_bytes: int = 0
    written: float = 0.0
    rest: float = 0.0  # seconds for which new lines are left to gather


class Follower:
    def __init__(self, agent: LibraryAgent, path: Path) -> None:
        self._name = str(path.absolute())
        self.state, self.is_behind = LogState(self._name), False
        self._agent = agent
        self._positions = PositionStore(agent.database)
        self._parser, self._conduct = AccessLog(agent.settings, _REMEMBERED_TARGETS), Conduct()
        self._unreadable = 0
        if agent.database.fact(since := f"following {self._name} since") is None:
            agent.database.set_fact(since, agent.node.world.clock())
        self._log = FollowedLog(path.absolute(), agent.database.fact(since))

    def step(self) -> bool:
        """Learn one block of new lines, if there is one."""
        try:
            learned, backlog = self._learn_a_block(), self.backlog()
        except UserError as error:
            self.state = self.state._replace(problem=str(error))
            raise
        problem = "Its latest lines are in no known format." if self._unreadable >= _UNREADABLE_LINES else ""
        self.state = LogState(self._name, problem, *backlog)
        return learned

    def backlog(self) -> tuple[int, float]:
        """The unread bytes of the file that is being written, and when it last was."""
        return self._log.backlog(self._positions.cursors(self._name))

    def _learn_a_block(self) -> bool:
        """The position and what was learned commit together."""
        for lines in self._log.new_lines(lambda: self._positions.cursors(self._name)):
            parsed = self._parser.parse(lines.block)
            with self._agent.database.transaction():
                fates = self._agent.learn(*batch_of([parsed], self._conduct))
                self._positions.move_cursor(self._name, lines.before, lines.after, self._agent.node.world.clock())
            self._unreadable = self._unreadable + fates.total() if fates.keys() <= {Fate.MALFORMED} else 0
            self.is_behind = len(lines.block) >= _BEHIND_BYTES
            return True
        return False
