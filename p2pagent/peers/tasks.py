"""Background tasks: each has a name and an owner, and ends when the owner does."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from p2pagent.errors import UserError

log = logging.getLogger("p2pagent")

Job = Callable[[], Awaitable[object]]


class Tasks:
    def __init__(self) -> None:
        self._running: dict[str, asyncio.Task[None]] = {}
        self._complaints: dict[str, str] = {}

    def once(self, name: str, job: Job) -> None:
        """Start a job, unless the last one of that name is still running."""
        if name not in self._running:
            self._running[name] = asyncio.create_task(self._attempt(name, job), name=name)
            self._running[name].add_done_callback(lambda _: self._running.pop(name))

    def every(self, name: str, seconds: float, job: Job) -> None:
        """Run a job now, and again `seconds` after each run ends, however it ends."""

        async def repeat() -> None:
            while True:
                await self._attempt(name, job)
                await asyncio.sleep(seconds)

        self.once(name, repeat)

    async def _attempt(self, name: str, job: Job) -> None:
        try:
            await job()
            self._complaints.pop(name, None)
        except Exception as error:
            # A job that fails the same way every second is reported once.
            if self._complaints.get(name) != repr(error):
                log.error("%s: %s", name, error, exc_info=not isinstance(error, UserError))
            self._complaints[name] = repr(error)

    async def finish(self) -> None:
        """Wait for the jobs that were started once."""
        while self._running:
            await asyncio.wait(list(self._running.values()))

    async def close(self) -> None:
        for task in self._running.values():
            task.cancel()
        await self.finish()
