"""Fetching the web pages that the owner has bookmarked. A page may redirect anywhere, so each connection is checked."""

import asyncio
import socket
from collections import defaultdict
from ipaddress import IPv4Address, ip_address, ip_network
from typing import Any, NamedTuple, Self

import aiohttp
from yarl import URL

from p2pagent.errors import UserError

MOST_BYTES = 1 << 20  # of a page, once unpacked; the rest is not read
MOST_SECONDS = 15
MOST_REDIRECTS = 5
AT_ONCE = 8  # and one at a time from each host
_CARRY_IPV4 = [ip_network("64:ff9b::/96"), ip_network("::ffff:0:0/96"), ip_network("::/96")]


class WebPage(NamedTuple):
    url: str  # after redirects
    html: str


def is_public(host: str) -> bool:
    address = ip_address(host)
    if any(address in network for network in _CARRY_IPV4):
        address = IPv4Address(address.packed[-4:])
    address = getattr(address, "sixtofour", None) or address
    return address.is_global and not address.is_multicast and not getattr(address, "is_site_local", False)


class PageFetcher:
    def __init__(self, allow_private: bool = False) -> None:
        self._allow_private = allow_private
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._hosts: dict[str | None, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(socket_factory=self._socket),
            timeout=aiohttp.ClientTimeout(total=MOST_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "p2pagent (robot)", "Accept": "text/html"},
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def _socket(self, target: tuple[Any, ...]) -> socket.socket:
        """The address here is the one connected to, so a name cannot resolve differently after the check."""
        family, kind, protocol, _, (host, *_) = target
        if not (self._allow_private or is_public(host)):
            raise UserError("it is at a private address (--allow-private permits that)")
        return socket.socket(family, kind, protocol)

    async def get(self, url: str) -> WebPage:
        """Raises UserError, with a clause that says why not."""
        try:
            address = URL(url).with_user(None)
            async with self._hosts[address.host], self._slots:
                return await self._get(address)
        except TimeoutError:
            raise UserError(f"it took more than {MOST_SECONDS} seconds") from None
        except aiohttp.TooManyRedirects:
            raise UserError(f"it redirects more than {MOST_REDIRECTS} times") from None
        except aiohttp.ClientSSLError:
            raise UserError("it has no valid certificate") from None
        except (ValueError, aiohttp.NonHttpUrlClientError):
            raise UserError("it does not lead to a web address") from None
        except LookupError:
            raise UserError("it is in an unknown encoding") from None
        except aiohttp.ClientError:
            raise UserError("nothing answers there") from None

    async def _get(self, address: URL) -> WebPage:
        async with self._session.get(address, max_redirects=MOST_REDIRECTS + 1) as response:
            if response.status != 200:
                raise UserError(f"it answers with HTTP {response.status}")
            if response.content_type not in ("text/html", "application/xhtml+xml"):
                raise UserError(f"it is not a web page, but {response.content_type[:50]}")
            body = bytearray()
            while len(body) < MOST_BYTES and (chunk := await response.content.read(MOST_BYTES - len(body))):
                body += chunk
            return WebPage(str(response.url), body.decode(response.charset or "utf-8", "replace"))
