"""Everything that an agent is handed rather than reaching for, so that a simulation can hand it something else."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from random import Random, SystemRandom
from typing import Any, TypeVar

from p2pagent.network.transport import Transport

T = TypeVar("T")


async def inline(work: Callable[[], T]) -> T:
    return work()


@dataclass(frozen=True)
class World:
    transport: Transport
    clock: Callable[[], float] = time.time
    random: Random = field(default_factory=SystemRandom)
    offload: Callable[[Callable[[], Any]], Awaitable[Any]] = inline  # a server passes its storage thread

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Coroutines do through this whatever touches the store, which keeps the disk off the event loop."""
        result: T = await self.offload(lambda: work(*arguments))
        return result
