"""Fetching from the operator's own repository: one request at a time, and waiting when asked to."""

import asyncio
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Self

import aiohttp
from yarl import URL

from p2pagent.errors import UserError

MAX_REPLY_BYTES = 64 << 20  # a sitemap may have 50 MB
LONGEST_WAIT = 600  # a harvest that is told to wait longer stops, and resumes next time
ATTEMPTS = 5
FIRST_PAUSE = 1.0  # doubled at each attempt, where the server names no wait
_BUSY = (429, 502, 503, 504)
_REDIRECTS = 5


class Reply(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes


def http_time(text: str) -> float | None:
    try:
        return parsedate_to_datetime(text).timestamp()
    except (ValueError, OverflowError):
        return None


class Fetcher:
    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=300, sock_connect=15),
            headers={"User-Agent": "p2pagent harvester (robot)"},
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def get(self, url: str | URL, follow: bool = True) -> Reply:
        """Redirects are followed on the same host only. Raises UserError if no whole reply comes."""
        address = URL(url)
        for _ in range(_REDIRECTS):
            reply = await self._patiently(address)
            if not (follow and reply.status // 100 == 3 and "Location" in reply.headers):
                return reply
            try:
                onward = address.join(URL(reply.headers["Location"]))
            except ValueError:
                raise UserError(f"{address} redirects to something that is not an address.") from None
            if (onward.host or "").removeprefix("www.") != (address.host or "").removeprefix("www."):
                return reply
            address = onward
        raise UserError(f"{url} redirects in a circle.")

    async def _patiently(self, url: URL) -> Reply:
        for attempt in range(1, ATTEMPTS + 1):
            wait = FIRST_PAUSE * 2 ** (attempt - 1)
            try:
                if (reply := await self._once(url)).status not in _BUSY:
                    return reply
                problem, asked = f"answers with HTTP {reply.status}", reply.headers.get("Retry-After", "").strip()
                wait = float(asked) if asked.isdecimal() else (http_time(asked) or time.time() + wait) - time.time()
            except aiohttp.ClientSSLError:
                raise UserError(f"{url.origin()} has no valid certificate.") from None
            except aiohttp.ClientConnectorError:
                raise UserError(f"Nothing answers at {url.origin()}.") from None
            except (aiohttp.ClientError, TimeoutError):
                problem = "breaks off its reply"
            if wait > LONGEST_WAIT:
                raise UserError(f"{url.with_query(None)} asks for a pause of {wait:,.0f} seconds.")
            if attempt < ATTEMPTS:
                await asyncio.sleep(wait)
        raise UserError(f"{url.with_query(None)} {problem}, {ATTEMPTS} times in a row.")

    async def _once(self, url: URL) -> Reply:
        async with self._session.get(url, allow_redirects=False) as response:
            body = bytearray()
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise UserError(f"{url} sends more than {MAX_REPLY_BYTES >> 20} MB in one reply.")
            return Reply(str(url), response.status, response.headers, bytes(body))
