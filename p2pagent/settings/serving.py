import ipaddress
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from p2pagent.settings.section import Section


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_peer_address(url: str) -> bool:
    """Plain HTTP is for loopback only."""
    if not is_web_url(url) or "?" in url or "#" in url:
        return False
    return url.startswith("https://") or is_loopback(urlsplit(url).hostname)


class Serving(Section, frozen=True):
    """This agent and its ports"""

    name: Annotated[
        str, Meta(max_length=100, description="What other members, and their readers, see this agent called.")
    ] = ""
    site_url: Annotated[
        str, Meta(max_length=500, description="The repository's address, such as https://repository.example.org.")
    ] = ""
    host: Annotated[str, Meta(description="The interface that the public port listens on.")] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535, description="The public port: lists, the widget and peers' calls.")] = (
        8470
    )
    owner_port: Annotated[
        int, Meta(ge=0, le=65535, description="The owner's port, on loopback. 0 picks a free one and keeps it.")
    ] = 0
    address: Annotated[
        str,
        Meta(max_length=500, description="The https address at which peers reach the public port. Empty: loopback."),
    ] = ""
    self_signed: Annotated[
        bool, Meta(description="Serve the public port over HTTPS, with a certificate that the roster pins.")
    ] = False
    trusted_proxies: Annotated[
        tuple[str, ...], Meta(description="Addresses or networks of the proxies whose X-Forwarded-For is believed.")
    ] = ("127.0.0.0/8", "::1")
    writes_per_minute: Annotated[
        int, Meta(ge=1, description="Beacons, and refused peer calls, that one network may send in a minute.")
    ] = 600

    def __post_init__(self) -> None:
        if self.site_url and not is_web_url(self.site_url):
            raise ValueError("site_url must start with http:// or https://")
        if self.address and not is_peer_address(self.address):
            raise ValueError("address must start with https:// (http:// is for loopback only)")
        for proxy in self.trusted_proxies:
            try:
                ipaddress.ip_network(proxy, strict=False)
            except ValueError:
                raise ValueError(f"trusted_proxies holds {proxy!r}, which is no address or network") from None

    @property
    def reached_at(self) -> str:
        return self.address.rstrip("/") or f"{'https' if self.self_signed else 'http'}://127.0.0.1:{self.port}"
