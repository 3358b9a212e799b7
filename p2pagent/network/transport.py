"""Carrying an envelope to a member and bringing back the reply."""

from typing import TYPE_CHECKING, Protocol

from p2pagent.network.changes import Card
from p2pagent.network.wire import MAX_MESSAGE_BYTES, Reason, Refused, Unreachable

if TYPE_CHECKING:
    import aiohttp

PEER_PATH = "/v1/peer"
CONTENT_TYPE = "application/vnd.msgpack"
REASON_HEADER = "P2PAgent-Refusal"
TIMEOUT_SECONDS = 30


class Transport(Protocol):
    async def send(self, to: Card, envelope: bytes) -> bytes:
        """The reply's envelope. Raises Refused or Unreachable."""


class HttpTransport:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def send(self, to: Card, envelope: bytes) -> bytes:
        import aiohttp  # slow to import, and most commands never send

        if not to.address:
            raise Unreachable("it has no address")
        if self._session is None:
            self._session = aiohttp.ClientSession(
                timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS, sock_connect=10),
                connector=aiohttp.TCPConnector(limit=0),  # dead peers must not use up the connections of live ones
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"Content-Type": CONTENT_TYPE, "Accept-Encoding": "identity", "User-Agent": "p2pagent"},
                auto_decompress=False,
            )
        trust = aiohttp.Fingerprint(to.certificate) if to.certificate else True
        try:
            async with self._session.post(
                to.address + PEER_PATH, data=envelope, ssl=trust, allow_redirects=False
            ) as response:
                return await _reply_in(response)
        except aiohttp.ServerFingerprintMismatch:
            raise Unreachable(f"{to.address} shows another certificate than the roster pins") from None
        except aiohttp.ClientSSLError:
            raise Unreachable(f"{to.address} has no valid certificate") from None
        except (aiohttp.ClientError, TimeoutError):
            raise Unreachable(f"nothing answers at {to.address}") from None

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None


async def _reply_in(response: "aiohttp.ClientResponse") -> bytes:
    if (reason := response.headers.get(REASON_HEADER)) in list(Reason):
        raise Refused(Reason(str(reason)))
    if response.status != 200:
        raise Unreachable(f"{response.url} answers with HTTP {response.status}")
    reply = bytearray()
    async for chunk in response.content.iter_any():
        reply += chunk
        if len(reply) > MAX_MESSAGE_BYTES:
            raise Unreachable("its reply is too long")
    return bytes(reply)
