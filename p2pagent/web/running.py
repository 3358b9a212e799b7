"""Running until the process is told to stop."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import TypeVar

from p2pagent.documents.printing import printable, printable_lines

_SWITCH_SECONDS = 0.0001  # how long an answer waits, several times over, for a thread that is learning

T = TypeVar("T")


class _Plain(logging.Formatter):
    """A message may quote a member or a harvested server, and must stay one line of text."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))

    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))


def run_until_stopped(
    service: AbstractAsyncContextManager[T],
    started: Callable[[T], None],
    wait: bool = True,
    outdated: Callable[[T], asyncio.Event] = lambda _: asyncio.Event(),
) -> bool:
    """Returns whether the service ended because it was outdated, and should be started again."""

    async def run() -> bool:
        stop = asyncio.Event()
        with suppress(NotImplementedError):  # on Windows, where Ctrl-C cancels this task instead
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with service as running:
            gc.freeze()  # going over all that was imported would hold up answers for a tenth of a second
            started(running)
            if wait:
                endings = [asyncio.create_task(event.wait()) for event in (stop, outdated(running))]
                await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        return wait and not stop.is_set()

    (handler := logging.StreamHandler()).setFormatter(_Plain("%(asctime)s %(message)s"))
    sys.setswitchinterval(_SWITCH_SECONDS)
    logging.basicConfig(handlers=[handler], level=logging.INFO)
    if sys.platform == "win32":
        return asyncio.run(run())
    import uvloop

    return uvloop.run(run())
