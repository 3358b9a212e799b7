"""Keeping a serving agent's maps, and its copies of its members', up to date."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from aiohttp import web

from p2pagent.mapping.agent import MapAgent
from p2pagent.mapping.gathering import LEAST_PAUSE
from p2pagent.mapping.reading import Reading
from p2pagent.web.library.service import LibraryService
from p2pagent.web.maps.scene import picture
from p2pagent.web.server import Server

POLL_SECONDS = 1.0
MOST_WAITING = 64  # calculations; more are refused rather than queued
_REST_PER_UPDATE = 4


class MapService:
    def __init__(self, server: Server, library: LibraryService) -> None:
        self.library = library
        self.agent = MapAgent(
            server.membership.node, server.home.settings, lambda: library.snapshot, in_background=True
        )
        self._thread, self._waiting = ThreadPoolExecutor(1, "maps"), 0
        server.on_close(lambda: self._thread.shutdown(cancel_futures=True))
        server.tasks.every("own map", POLL_SECONDS, self._catch_up)
        server.tasks.every("members' maps", POLL_SECONDS, self.agent.gathering.refresh)
        server.tasks.every("withdrawals", LEAST_PAUSE, self.agent.answering.announce_losses)

    async def think(self, work: Callable[[], Any]) -> Any:
        """Maps take their time on one thread of their own, so that lists and members never wait for them."""
        if self._waiting >= MOST_WAITING:
            raise web.HTTPServiceUnavailable(text="Busy; try again later.", headers={"Retry-After": "5"})
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            self._waiting -= 1

    async def reading(self, public: bool) -> Reading:
        found: Reading = await self.think(lambda: self.agent.reading(public))
        return replace(found, think=self.think)

    async def _catch_up(self) -> None:
        started = time.monotonic()
        await asyncio.wrap_future(self._thread.submit(self._prepare))
        await asyncio.sleep(_REST_PER_UPDATE * (time.monotonic() - started))

    def _prepare(self) -> None:
        """Work out what a member or a reader will ask for first."""
        reading = self.agent.reading(public=True)
        for chart in reading.charts.values():
            chart.published, chart.layout.typicality  # noqa: B018
        if reading.names:
            picture(reading, None if reading.atlas else "catalog")
