"""Long calculations, out of the way of the pages."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from p2pagent.parallel import return_freed_memory

T = TypeVar("T")
LONG_SECONDS = 0.1  # shorter work has freed too little to be worth returning


async def think(work: Callable[[], T]) -> T:
    def tidily() -> T:
        started = time.thread_time()
        result = work()
        if time.thread_time() - started > LONG_SECONDS:
            return_freed_memory()
        return result

    return await asyncio.to_thread(tidily)
