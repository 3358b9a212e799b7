"""Readers' network addresses. They are used in passing and never stored."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def network_of(address: str) -> str:
    """The /24 or /48 around an address, which is what one person can easily have all of."""
    if ":" not in address:
        return address.rpartition(".")[0] if address[-1:].isdigit() and "." in address else address
    parsed = _parsed(address)
    if isinstance(parsed, IPv6Address):
        return parsed.packed[:6].hex()
    return network_of(str(parsed)) if parsed else address


class Proxies:
    def __init__(self, trusted: Iterable[str]) -> None:
        self._trusted = [ip_network(network, strict=False) for network in trusted]

    def client(self, remote: str, forwarded_for: str) -> str:
        """Read X-Forwarded-For from the right: only what a trusted proxy appended can be believed."""
        hops = forwarded_for.split(",")
        while hops and self.trusts(remote) and (hop := _parsed(_without_port(hops.pop().strip()))):
            remote = str(hop)
        return remote

    def trusts(self, remote: str) -> bool:
        address = _parsed(remote)
        return address is not None and any(address in network for network in self._trusted)


def _without_port(hop: str) -> str:
    if hop.startswith("["):
        return hop[1:].partition("]")[0]
    return hop.partition(":")[0] if hop.count(":") == 1 else hop
