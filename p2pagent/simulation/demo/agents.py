"""Serving agents inside this process, on free loopback ports."""

import socket
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from p2pagent.network.changes import Kind
from p2pagent.storage.home import Home
from p2pagent.web.server import Server, serving


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


async def start_agent(
    stack: AsyncExitStack, folder: Path, attach: Sequence[Callable[[Server], object]], **settings: Any
) -> Server:
    local = {"host": "127.0.0.1", "port": free_port(), "owner_port": 0, "address": "", "self_signed": False}
    return await stack.enter_async_context(serving(Home(folder, **local | settings), attach))


async def form_group(name: str, servers: Sequence[Server], kind: Kind) -> None:
    """By real invitations. When this returns, every member knows every other."""
    founder, *others = (server.membership for server in servers)
    group = founder.groups.create(name, founder.groups.card(kind)).group
    for member in others:
        await member.groups.join(founder.groups.invite(group, 60), member.groups.card(kind))
    await founder.flush()
