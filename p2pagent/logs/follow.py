"""The new lines of a log that is being written and rotated.

A file is known by its first bytes, not by its name or inode. That one rule covers renaming, copytruncate and
compression, also when they happen while the agent is down.
"""

import glob
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from p2pagent.errors import UserError
from p2pagent.formats.files import open_input
from p2pagent.logs.blocks import blocks_of
from p2pagent.logs.w3c import Directives
from p2pagent.storage.positions import Cursor

_HEAD_BYTES = 4096
_ROTATED = ("", ".[0-9]*", "-[0-9]*")  # access.log, access.log.1, access.log-20270101.gz


class NewLines(NamedTuple):
    block: bytes
    before: Cursor | None
    after: Cursor


class FollowedLog:
    def __init__(self, path: Path, since: float) -> None:
        """Rotated files that were last written before `since` are history, and are left to `learn`."""
        self.path = path
        self._since = since
        self._read: dict[Path, tuple[int, ...]] = {}
        self._latest: Cursor | None = None
        self._directives = Directives()  # as they stood at the latest cursor

    def new_lines(self, cursors: Callable[[], Sequence[Cursor]]) -> Iterator[NewLines]:
        """Oldest first. The caller stores each cursor before it asks for more."""
        states = self._states()
        self._read = {path: state for path, state in self._read.items() if states.get(path) == state}
        for path in sorted(states.keys() - self._read.keys(), key=lambda path: (path == self.path, states[path])):
            try:
                yield from self._read_on(path, cursors())
            except UserError:
                if path == self.path and path.exists():
                    raise
                continue  # it is being rotated or compressed right now
            self._read[path] = states[path]

    def backlog(self, cursors: Sequence[Cursor]) -> tuple[int, float]:
        """The unread bytes of the file that is being written, and when it last was. Raises UserError."""
        with open_input(self.path) as file:
            cursor, stat = _cursor_for(file.content.read(_HEAD_BYTES), cursors), os.fstat(file.raw.fileno())
            return max(stat.st_size - (cursor.position if cursor else 0), 0), stat.st_mtime

    def _states(self) -> dict[Path, tuple[int, ...]]:
        states: dict[Path, tuple[int, ...]] = {}
        for ending in _ROTATED:
            for path in self.path.parent.glob(glob.escape(self.path.name) + ending):
                try:
                    stat = path.stat()
                except FileNotFoundError:
                    continue
                if path == self.path or stat.st_mtime >= self._since:
                    states[path] = (stat.st_mtime_ns, stat.st_size, stat.st_ino)
        return states

    def _read_on(self, path: Path, cursors: Sequence[Cursor]) -> Iterator[NewLines]:
        with open_input(path) as file:
            head = file.content.read(_HEAD_BYTES)
            cursor = _cursor_for(head, cursors)
            position = cursor.position if cursor else 0
            if not cursor or cursor != self._latest:
                self._directives = Directives.at(file.content, position)
            file.content.seek(position)
            for block in blocks_of(file.content, path):
                if whole := block[: block.rfind(b"\n") + 1]:
                    position += len(whole)
                    before, cursor = cursor, _cursor_at(position, head)
                    self._latest = cursor
                    yield NewLines(self._directives.complete(whole), before, cursor)
                if len(whole) < len(block):
                    return  # the rest of that line is yet to be written


def _cursor_at(position: int, head: bytes) -> Cursor:
    return Cursor(len(head[:position]), hashlib.sha256(head[:position]).digest(), position)


def _cursor_for(head: bytes, cursors: Sequence[Cursor]) -> Cursor | None:
    return next((known for known in cursors if _cursor_at(known.position, head) == known), None)
