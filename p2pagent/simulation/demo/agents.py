"""Serving agents inside this process, on free loopback ports."""

import socket
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from itertools import cycle, islice
from pathlib import Path
from random import SystemRandom
from typing import Any

from p2pagent.errors import UserError
from p2pagent.network.changes import Kind
from p2pagent.storage.home import Home
from p2pagent.web.server import Server, serving

# Below those that systems hand out themselves, so that no other socket gets one between its choice and its use.
_PORTS = range(11_000, 16_000)
_CANDIDATES = cycle(SystemRandom().sample(_PORTS, len(_PORTS)))


def free_port() -> int:
    """Another one at each call."""
    for port in islice(_CANDIDATES, len(_PORTS)):
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise UserError(f"No port from {_PORTS[0]} to {_PORTS[-1]} can be opened on 127.0.0.1.")


def loopback_settings() -> dict[str, Any]:
    """They overrule whatever the environment says about being reached."""
    ports = {"port": free_port(), "owner_port": 0, "open_port": True}
    return ports | {"host": "127.0.0.1", "address": "", "self_signed": False}


async def start_agent(
    stack: AsyncExitStack, folder: Path, attach: Sequence[Callable[[Server], object]], **settings: Any
) -> Server:
    return await stack.enter_async_context(serving(Home(folder, **loopback_settings() | settings), attach))


async def form_group(name: str, servers: Sequence[Server], kind: Kind) -> None:
    """By real invitations. When this returns, every member knows every other."""
    founder, *others = (server.membership for server in servers)
    group = founder.groups.create(name, founder.groups.card(kind)).group
    for member in others:
        await member.groups.join(founder.groups.invite(group, 60), member.groups.card(kind))
    await founder.flush()
