"""Checking an installation, and saying how to fix what is wrong."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import aiohttp

from p2pagent.api.findings import Finding, fault, good, warning
from p2pagent.api.library import Library
from p2pagent.api.log_checks import check_log
from p2pagent.library.handoff import TOKEN_SECONDS
from p2pagent.network.fetching import http_time
from p2pagent.network.wire import PeerError
from p2pagent.peers.directory import Peer
from p2pagent.storage.harvests import HarvestStore
from p2pagent.storage.lock import is_serving

_SKEW_SECONDS = TOKEN_SECONDS / 3
_PATIENCE_SECONDS = 10


def examine(library: Library, logs: Sequence[Path] = ()) -> list[Finding]:
    settings, shelf = library.home.settings, library.snapshot().shelf
    findings = []
    if not settings.serving.site_url:
        findings.append(warning("site", "site_url is not set, so peers get no links.", "Run `init --url URL`."))
    if not (logs := logs or [Path(log) for log in settings.logs.follow]):
        findings.append(
            warning("log", "No log is followed.", "Set follow to the access log's path, or run `doctor LOG`.")
        )
    for log in logs:
        findings += check_log(log, settings, shelf, time.time())
    findings += _check_catalog(library, len(shelf.local_listed) if shelf.has_catalog else None)
    return findings + library.converse(_check_network(library))


def _check_catalog(library: Library, items: int | None) -> Iterator[Finding]:
    if items is None:
        yield warning("catalogue", "There is none, so lists have no titles.", "Run `catalog harvest URL`.")
    else:
        yield good("catalogue", f"It has {items:,} public items.")
    catalog_url = library.home.settings.repository.catalog_url
    for harvest in HarvestStore(library.home.database).current(catalog_url, has_catalog=items is not None):
        if harvest.problem:
            yield fault("harvest", harvest.problem, "Check catalog_url, and run `catalog harvest` again.")


async def _check_network(library: Library) -> list[Finding]:
    peers = [peer for peer in library.agent.node.directory.peers().values() if peer.card.address]
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_PATIENCE_SECONDS)) as session:
        return list(
            await asyncio.gather(
                _check_self(library, session), *(_check_peer(library, session, peer) for peer in peers)
            )
        )


async def _check_self(library: Library, session: aiohttp.ClientSession) -> Finding:
    serving = library.home.settings.serving
    if not is_serving(library.home.path):
        return warning("agent", "It is not serving.", "Start `p2pagent serve`, or its systemd unit.")
    if not serving.address or serving.self_signed:
        return good("agent", "It is serving.")
    status, _, problem = await _look_at(session, f"{serving.reached_at}/ready", None)
    if status == 200:
        return good("agent", f"It answers at {serving.reached_at}.")
    fix = "Add the snippet from `init --proxy` to the web server, and reload it. If it is there, see the dashboard."
    return fault("agent", f"{serving.reached_at}/ready {problem}.", fix)


async def _check_peer(library: Library, session: aiohttp.ClientSession, peer: Peer) -> Finding:
    card = peer.card
    fix = "Ask its operator to run `doctor`, and check this machine's firewall. Messages wait for 14 days."
    status, skew, problem = await _look_at(session, f"{card.address}/health", card.certificate)
    if status != 200:
        return fault("peer", f"{card.name} is unreachable: {card.address} {problem}.", fix)
    if abs(skew) > _SKEW_SECONDS:
        finding = (
            f"The clock of {card.name} is {abs(skew):,.0f} seconds {'ahead of' if skew > 0 else 'behind'} this one."
        )
        return fault("clock", finding, "Hand-offs need clocks that agree: run `timedatectl set-ntp true` on both.")
    try:
        await library.membership.groups.exchange_roster(peer)
    except PeerError as error:
        return fault("peer", f"{card.name} answers, but a signed call fails: {error}.", fix)
    return good("peer", f"{card.name} answers, and its clock agrees.")


async def _look_at(session: aiohttp.ClientSession, url: str, pin: bytes | None) -> tuple[int, float, str]:
    """The status, how far its clock is ahead, and what to say if the status is wrong."""
    try:
        async with session.get(url, ssl=aiohttp.Fingerprint(pin) if pin else True, allow_redirects=False) as reply:
            skew = (http_time(reply.headers.get("Date", "")) or time.time()) - time.time()
            return reply.status, skew, f"answers with HTTP {reply.status}"
    except (aiohttp.ClientSSLError, aiohttp.ServerFingerprintMismatch):
        return 0, 0, "has no valid certificate"
    except (aiohttp.ClientError, TimeoutError):
        return 0, 0, "does not answer"
