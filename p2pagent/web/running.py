"""Running until the process is told to stop."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import TypeVar

T = TypeVar("T")


def run_until_stopped(service: AbstractAsyncContextManager[T], started: Callable[[T], None], wait: bool = True) -> None:
    async def run() -> None:
        stop = asyncio.Event()
        with suppress(NotImplementedError):  # on Windows, where Ctrl-C cancels this task instead
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with service as running:
            started(running)
            if wait:
                await stop.wait()

    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    if sys.platform == "win32":
        asyncio.run(run())
    else:
        import uvloop

        uvloop.run(run())
