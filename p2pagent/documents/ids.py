"""Which document, if any, a requested URL is."""

import re
from enum import Enum
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from p2pagent.documents.preset import Preset
from p2pagent.settings.repository import Logs

MAX_ID_LENGTH = 1000  # longer paths are attacks or mistakes
TOKEN_PARAMETER = "p2pagent"  # carries a hand-off
IF_CATALOGUED = "?"  # in place of a URL: this id counts only if the catalogue says which item it names
ORIGIN = r"(?i)^https?://(?:[^/?#@]*@)?([^/?#]*)"  # its group is the host and port

_ORIGIN = re.compile(ORIGIN)
_LEAVES_THE_SITE = ("//", "/\\")  # as the start of a link
_ASSET_ENDINGS = frozenset(
    "css js mjs map wasm json xml xsl rss atom webmanifest swf "  # noqa: SIM905 (easier to read as words)
    "png jpg jpeg gif svg ico webp avif bmp xbm woff woff2 ttf otf eot".split()
)
_MACHINERY = re.compile(
    r"^/(robots\.txt|health|(\.well-known|p2pagent)/.*)$|/v1/(related|recommend|widget|beacon|peer|map|search)$"
)
_TOKEN = re.compile(rf"[?&]{TOKEN_PARAMETER}=([a-z2-7]{{16}})\.([0-9a-f]{{32}})(?:[&#]|$)")


class NoDocument(Enum):
    ASSET = "asset"
    UNMATCHED = "unmatched"


class Located(NamedTuple):
    id: str  # empty if it is that of the referring page
    url: str  # absolute only if the request was
    action: str = "view"
    redirects: bool = False  # a redirect counts as a success


class Token(NamedTuple):
    """What the widget adds to a link: who issued it, and a random value."""

    issuer: str
    value: bytes


class DocumentIds:
    def __init__(self, logs: Logs, preset: Preset | None = None, site_url: str = "") -> None:
        self.preset = preset
        self._pattern = re.compile(logs.document_pattern) if logs.document_pattern else None
        self._downloads = re.compile(logs.download_pattern) if logs.download_pattern else None
        self._parameters = (*(preset.parameters if preset else ()), *logs.document_parameters)
        self._routes = [(re.compile(route.pattern), route) for route in (preset.routes if preset else ())]
        self._base = urlsplit(site_url).path.rstrip("/")
        self.uses_referrers = any(route.by_referrer for _, route in self._routes)

    def locate(self, url: str) -> Located | NoDocument:
        """By the preset, and where that has no route, by document_pattern."""
        origin = ""
        if not url.startswith("/"):
            if not (match := _ORIGIN.match(url)):
                return NoDocument.UNMATCHED
            origin = f"{url.partition(':')[0]}://{match[1].removesuffix(':80').removesuffix(':443')}".lower()
            url = "/" + url[match.end() :].removeprefix("/")
        path, _, query = url.partition("#")[0].partition("?")
        path = path.partition(";jsessionid=")[0]  # a session id would identify its reader
        if _MACHINERY.search(path):
            return NoDocument.ASSET
        is_asset = path.rpartition(".")[2].lower() in _ASSET_ENDINGS
        if query and self._parameters:
            given = dict(parse_qsl(query))
            if kept := [(name, given[name]) for name in self._parameters if name in given]:
                path += "?" + urlencode(kept, safe=":/()")
        if len(path) > MAX_ID_LENGTH or path.startswith(_LEAVES_THE_SITE):
            return NoDocument.UNMATCHED
        if self._routes and (routed := self._routed(origin, path)):
            return routed  # an item's file may well be an image
        if is_asset:
            return NoDocument.ASSET
        action = "download" if self._downloads and self._downloads.search(path) else "view"
        if self._pattern and (match := self._pattern.search(path)):
            return Located(next(filter(None, match.groups()), path), origin + path, action)
        return NoDocument.UNMATCHED if self._pattern or self._routes else Located(path, origin + path, action)

    def _routed(self, origin: str, path: str) -> Located | NoDocument | None:
        inside = path.startswith(self._base + "/")
        subject = path.removeprefix(self._base) if inside else " " + path  # which no pattern from ^/ matches
        for pattern, route in self._routes:
            if not (match := pattern.search(subject)):
                continue
            if route.action == "skip":
                return NoDocument.ASSET
            if route.by_referrer:
                return Located("", "", route.action, route.redirects)
            groups = [getattr(group, route.case)() if route.case else group for group in match.groups("")]
            page = origin + self._base + route.url.format("", *groups) if route.url else origin + path
            url = IF_CATALOGUED if route.if_catalogued else page
            return Located(route.id.format(self._base, *groups), url, route.action, route.redirects)
        return None


def is_path(link: str) -> bool:
    return link.startswith("/") and not link.startswith(_LEAVES_THE_SITE)


def token_in(url: str) -> Token | None:
    match = _TOKEN.search(url)
    return Token(match[1], bytes.fromhex(match[2])) if match else None
