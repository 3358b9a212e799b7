"""Who is calling the public port, and whether they are calling too often."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from p2pagent.network.addresses import Proxies, network_of
from p2pagent.settings.section import MINUTE
from p2pagent.settings.serving import Serving
from p2pagent.web.connections import PATIENCE_SECONDS

MOST_HELD_BYTES = 128 << 20  # of bodies that are arriving or waiting their turn; one network may have a quarter
_SMALL_BODY = 16 << 10  # always taken, so that beacons and traces pass whatever else is going on


class Clients:
    def __init__(self, serving: Serving) -> None:
        self._proxies = Proxies(serving.trusted_proxies)
        self._allowance = serving.writes_per_minute
        self._minute_ends = time.monotonic()  # a minute begins with the first call after the last one
        self._spent: Counter[tuple[str, str]] = Counter()  # emptied each minute, so no address is kept
        self._held: Counter[str] = Counter()  # by network

    def address(self, request: web.BaseRequest) -> str:
        return self._proxies.client(request.remote or "", ",".join(request.headers.getall("X-Forwarded-For", ())))

    def check(self, request: web.BaseRequest) -> None:
        """Refuse a network that has used up this minute's allowance for this path."""
        if (now := time.monotonic()) >= self._minute_ends:
            self._minute_ends, self._spent = now + MINUTE, Counter()
        if self._spent[self._account(request)] >= self._allowance:
            raise web.HTTPTooManyRequests(text="Too many requests from this network.", headers={"Retry-After": "60"})

    def charge(self, request: web.BaseRequest, calls: int = 1) -> None:
        self._spent[self._account(request)] += calls

    @asynccontextmanager
    async def body(self, request: web.BaseRequest, limit: int) -> AsyncIterator[bytes]:
        """Refused as soon as it is known to be too long, too slow, or more than there is room for."""
        if (request.content_length or 0) > limit:
            raise web.HTTPRequestEntityTooLarge(limit, request.content_length or 0)
        network, chunks, size = network_of(self.address(request)), list[bytes](), 0
        try:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    async for chunk in request.content.iter_any():
                        chunks.append(chunk)
                        size += len(chunk)
                        self._held[network] += len(chunk)
                        if size > limit:
                            raise web.HTTPRequestEntityTooLarge(limit, size)
                        if size > _SMALL_BODY and max(self._held.total(), 4 * self._held[network]) > MOST_HELD_BYTES:
                            raise web.HTTPServiceUnavailable(text="Busy; try again later.")
            except TimeoutError:
                raise web.HTTPRequestTimeout(text=f"A body must arrive within {PATIENCE_SECONDS} seconds.") from None
            except web.RequestPayloadError:
                raise web.HTTPBadRequest(text="The body is cut off or wrongly framed.") from None
            chunks = [b"".join(chunks)]
            yield chunks[0]
        finally:
            chunks.clear()  # a refusal's traceback keeps this frame while the rest of the body is skipped
            self._held[network] -= size
            if not self._held[network]:
                del self._held[network]

    def _account(self, request: web.BaseRequest) -> tuple[str, str]:
        return request.path, network_of(self.address(request))
