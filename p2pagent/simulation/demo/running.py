import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from p2pagent.simulation.demo import libraries


class Demo(NamedTuple):
    libraries: list[libraries.DemoLibrary]


@asynccontextmanager
async def running_demo() -> AsyncIterator[Demo]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="p2pagent-demo-")))
        yield Demo(await libraries.start(stack, folder))
