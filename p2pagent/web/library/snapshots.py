"""When and where a serving agent makes its next snapshot."""

import asyncio
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from p2pagent.library.agent import LibraryAgent
from p2pagent.library.building import LARGE_HOME_BYTES, SLOW_HOME_BYTES
from p2pagent.library.snapshot import Snapshot, Version
from p2pagent.peers.membership import Membership
from p2pagent.settings.section import MINUTE
from p2pagent.storage.database import Database, StorageError
from p2pagent.web.library.background import leave_one_core, run_command
from p2pagent.web.server import Server

_REST_PER_BUILD = 9  # so that building takes at most a tenth of one core
_LONGEST_REST = 10 * MINUTE
_LONGEST_REST_IF_URGENT = 2

T = TypeVar("T")


class Snapshots:
    """They are built through a connection of their own, so that learning goes on meanwhile."""

    def __init__(self, server: Server) -> None:
        self._home = home = server.home
        self._database = Database(home.database.path)
        server.on_close(self._database.close)
        self._thread = ThreadPoolExecutor(1, "snapshot")
        server.on_close(self._thread.shutdown)
        self._agent = LibraryAgent(Membership(self._database, home.settings, server.world), home.settings)
        self._agent.builder.is_for_serving = True
        self._one_at_a_time = asyncio.Lock()
        self._built = self._took = 0.0
        self._agent.reconcile()
        recent = self._agent.builder.recent(self._agent.cards()) if self._database.size() >= SLOW_HOME_BYTES else None
        self.latest = recent or self._built_here()
        self.latest.spreader.prepare()

    async def is_due(self) -> bool:
        if (version := await self._aside(self._version)) == self.latest.version:
            return False
        longest = _LONGEST_REST if version.shows_the_same_as(self.latest.version) else _LONGEST_REST_IF_URGENT
        return time.monotonic() >= self._built + min(_REST_PER_BUILD * self._took, longest)

    async def renewed(self) -> Snapshot:
        async with self._one_at_a_time:
            started, spent = time.monotonic(), _childrens_seconds()
            try:
                is_large = await self._aside(self._database.size) >= LARGE_HOME_BYTES
                self.latest = await (self._built_elsewhere() if is_large else self._aside(self._built_here))
            finally:
                self._built, self._took = time.monotonic(), time.monotonic() - started
                # On a busy machine, another process at low priority mostly waits, and that is no work to rest from.
                self._took = min(self._took, _childrens_seconds() - spent or self._took)
            await self._aside(self.latest.spreader.prepare)
            return self.latest

    async def _built_elsewhere(self) -> Snapshot:
        wanted = await self._aside(self._version)
        await run_command(self._home, "prepare", "--only", "lists")
        with ThreadPoolExecutor(1, "load", leave_one_core, (0,)) as thread:
            saved = await asyncio.wrap_future(thread.submit(lambda: self._agent.builder.saved(self._agent.cards())))
        if saved and (saved.version == wanted or saved.version != self.latest.version):
            return saved
        if (await self._aside(self._version)).terms != wanted.terms:
            return await self._built_elsewhere()
        raise StorageError(f"New lists cannot be saved in {self._home.path}; check the disk and its free space.")

    def _built_here(self) -> Snapshot:
        snapshot = self._agent.snapshot()
        self._agent.latest = None  # or it would stay in memory after one built elsewhere has replaced it
        return snapshot

    def _version(self) -> Version:
        self._agent.reconcile()
        return self._agent.builder.version(self._agent.cards())

    async def _aside(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))


def _childrens_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
