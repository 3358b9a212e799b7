"""Keeping a serving library agent's snapshot, logs and copies of peers' rows up to date."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from p2pagent.api.harvest import harvest
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.refreshing import Refresher
from p2pagent.library.report import Report, report_of
from p2pagent.library.snapshot import Snapshot
from p2pagent.library.trials import Tickets
from p2pagent.settings.section import HOUR, MINUTE
from p2pagent.storage.harvests import HarvestStore
from p2pagent.web.library.snapshots import Snapshots
from p2pagent.web.server import Server

if TYPE_CHECKING:
    from p2pagent.library.following import LogState
    from p2pagent.web.library.following import Following

POLL_SECONDS = 0.25


class LibraryService:
    def __init__(self, server: Server, follow: Sequence[Path]) -> None:
        settings = server.home.settings
        self.world = server.world
        self.agent = LibraryAgent(server.membership, settings)
        self._snapshots = Snapshots(server)
        self.snapshot: Snapshot = self._snapshots.latest
        self.agent.latest = self.snapshot
        self.is_stale = False  # the last attempt at a new snapshot failed
        self.tickets = Tickets(self.agent.database, self.world.random)
        self._harvest_tried = 0.0

        self.tasks = tasks = server.tasks
        tasks.every("snapshot", POLL_SECONDS, self._rebuild_if_due)
        tasks.every("peers' rows", 2 * POLL_SECONDS, partial(Refresher(self.agent).start_due, tasks))
        tasks.every("tidying", 10 * MINUTE, partial(self.world.run, self.agent.tidy))
        tasks.every("harvesting", MINUTE, partial(self._harvest_if_due, server.home.path))
        self._followed: list[Following] = []
        if follow:
            from p2pagent.web.library import following  # polars is slow to import

            self._followed = [following.Following(self.agent, server.home, path) for path in follow]
        for each in self._followed:
            tasks.every(f"following {each.state.name}", POLL_SECONDS, each.catch_up)

    @property
    def logs(self) -> "list[LogState]":
        return [each.state for each in self._followed]

    async def rebuild(self) -> None:
        """Returns once the snapshot holds all that was stored when it was called."""
        try:
            self.snapshot = await self._snapshots.renewed()
        except Exception:
            self.is_stale = True
            raise
        self.agent.latest, self.is_stale = self.snapshot, False

    async def report(self) -> Report:
        return await self.world.run(report_of, self.agent, self.snapshot)

    async def _rebuild_if_due(self) -> None:
        if await self._snapshots.is_due():
            await self.rebuild()

    async def _harvest_if_due(self, home: Path) -> None:
        repository, now = self.agent.settings.repository, self.world.clock()
        if not repository.catalog_url or now < self._harvest_tried + min(HOUR, repository.harvest_hours * HOUR):
            return
        state = await self.world.run(HarvestStore(self.agent.database, repository.catalog_url).state)
        if now >= state.finished + repository.harvest_hours * HOUR:
            self._harvest_tried = now
            await harvest(self.agent, home, repository.catalog_url)
