"""Keeping a serving library agent's snapshot, logs and copies of peers' rows up to date."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from p2pagent.library.agent import LibraryAgent
from p2pagent.library.refreshing import Refresher
from p2pagent.library.snapshot import Snapshot
from p2pagent.peers.membership import Membership
from p2pagent.settings.section import MINUTE
from p2pagent.storage.database import Database
from p2pagent.web.server import Server

POLL_SECONDS = 0.25
_REST_PER_REBUILD = 4  # so that rebuilding takes at most a fifth of one core


class LibraryService:
    def __init__(self, server: Server, follow: Sequence[Path]) -> None:
        settings = server.home.settings
        self.world = server.world
        self.agent = LibraryAgent(server.membership, settings)
        # Snapshots are built through a connection of their own, so that learning goes on meanwhile.
        self._reading = Database(server.home.database.path)
        server.on_close(self._reading.close)
        self._building = ThreadPoolExecutor(1, "snapshot")
        server.on_close(self._building.shutdown)
        self._builder = LibraryAgent(Membership(self._reading, settings, server.world), settings)
        self.snapshot: Snapshot = self._builder.snapshot()
        self.agent.latest = self.snapshot

        self.tasks = tasks = server.tasks
        tasks.every("snapshot", POLL_SECONDS, self._rebuild)
        tasks.every("peers' rows", 2 * POLL_SECONDS, partial(Refresher(self.agent).start_due, tasks))
        tasks.every("tidying", 10 * MINUTE, partial(self.world.run, self.agent.tidy))
        if follow:
            from p2pagent.library.following import Follower  # polars is slow to import

            for path in follow:
                step = Follower(self.agent, path).step
                tasks.every(f"following {path}", POLL_SECONDS, partial(self._catch_up, step))

    async def _rebuild(self) -> None:
        started = time.monotonic()
        self.agent.latest = self.snapshot = await asyncio.wrap_future(self._building.submit(self._builder.snapshot))
        await asyncio.sleep(_REST_PER_REBUILD * (time.monotonic() - started))

    async def _catch_up(self, step: Callable[[], bool]) -> None:
        while await self.world.run(step):
            pass
