"""Listening on a port, so that slow or numerous callers cannot keep others out. See docs/limits.md."""

import asyncio
import logging
import os
import socket
from contextlib import AsyncExitStack
from ssl import SSLContext

from aiohttp import web

from p2pagent.errors import UserError

PATIENCE_SECONDS = 30  # for a request's head, for its body, and for the caller to take more of an answer
MOST_CONNECTIONS = 1000  # on one port; each may hold half a megabyte of headers
MOST_HEADERS = 64  # a browser behind two proxies sends about 30


def _without_request(record: logging.LogRecord) -> bool:
    """aiohttp's own error lines quote the client's address and request. What a caller did wrong is not logged."""
    record.msg, record.args = "A request failed", ()
    kind = record.exc_info[0] if record.exc_info else None
    return bool(kind and not kind.__module__.startswith("aiohttp") and not issubclass(kind, ConnectionError))


_log = logging.getLogger("p2pagent.http")
_log.addFilter(_without_request)


async def listen(
    stack: AsyncExitStack, app: web.Application, host: str, ports: list[int], tls: SSLContext | None
) -> int:
    """On the first of the ports that is free."""
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=_log,
        shutdown_timeout=2,
        auto_decompress=False,
        keepalive_timeout=PATIENCE_SECONDS,  # which also runs until a head is complete
        max_headers=MOST_HEADERS,
    )
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    accept, most = runner.server, _most_connections()
    assert accept is not None

    def connection() -> asyncio.Protocol:
        """The oldest makes way. If the newest were refused, whoever holds the others open would lock everyone out."""
        for old in accept.connections[: 1 - most]:
            if old.transport:
                old.transport.abort()
        return accept()

    for port in ports:
        try:
            listener = await asyncio.get_running_loop().create_server(
                connection, host, port, ssl=tls, backlog=128, ssl_handshake_timeout=PATIENCE_SECONDS if tls else None
            )
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            continue
        stack.callback(listener.close)
        for each in listener.sockets if hasattr(socket, "TCP_USER_TIMEOUT") else ():
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * PATIENCE_SECONDS)
        return int(listener.sockets[0].getsockname()[1])
    raise UserError(f"Cannot listen on {host} port {port}: {cause}.")


def _most_connections() -> int:
    """The two ports leave a third of the process's file handles to the database, the logs and calls to members."""
    handles = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else -1
    return min(MOST_CONNECTIONS, handles // 3) if handles > 0 else MOST_CONNECTIONS
