"""A home opened in the real world, with no server running."""

import asyncio
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, Self, TypeVar

from p2pagent.formats.files import FilePath
from p2pagent.network.transport import HttpTransport
from p2pagent.peers.membership import Membership
from p2pagent.peers.world import World
from p2pagent.storage.home import Home

T = TypeVar("T")


class Session:
    def __init__(self, home: FilePath | None = None, **settings: Any) -> None:
        self.home = Home(home, **settings)
        self._transport = HttpTransport()

    @cached_property
    def membership(self) -> Membership:
        return Membership(self.home.database, self.home.settings, World(self._transport))

    def converse(self, conversation: Awaitable[T]) -> T:
        """Run a conversation with peers to its end."""

        async def to_the_end() -> T:
            try:
                return await conversation
            finally:
                await self._transport.close()

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:  # as in a notebook, whose loop cannot run ours inside it
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(asyncio.run, to_the_end()).result()
        return asyncio.run(to_the_end())

    def close(self) -> None:
        self.home.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
