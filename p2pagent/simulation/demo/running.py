import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from p2pagent.simulation.demo import colleagues, libraries


class Demo(NamedTuple):
    libraries: list[libraries.DemoLibrary]
    colleagues: dict[str, str]  # the link to each one's page


@asynccontextmanager
async def running_demo() -> AsyncIterator[Demo]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="p2pagent-demo-")))
        yield Demo(await libraries.start(stack, folder), await colleagues.start(stack, folder))
