"""Which document, if any, a requested URL is."""

import re
from enum import Enum
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from p2pagent.settings.repository import Logs

MAX_ID_LENGTH = 1000  # longer paths are attacks or mistakes
TOKEN_PARAMETER = "p2pagent"  # carries a hand-off

_ORIGIN = re.compile(r"https?://(?:[^/?#@]*@)?([^/?#]*)", re.IGNORECASE)
_ASSET_ENDINGS = frozenset(
    "css js mjs map wasm json xml xsl rss atom webmanifest swf "  # noqa: SIM905 (easier to read as words)
    "png jpg jpeg gif svg ico webp avif bmp xbm woff woff2 ttf otf eot".split()
)
_MACHINERY = re.compile(r"^/(robots\.txt|health|\.well-known/.*)$|/v1/(related|recommend|widget|beacon|peer)$")
_TOKEN = re.compile(rf"[?&]{TOKEN_PARAMETER}=([a-z2-7]{{16}})\.([0-9a-f]{{32}})(?:[&#]|$)")


class NoDocument(Enum):
    ASSET = "asset"
    UNMATCHED = "unmatched"


class Located(NamedTuple):
    id: str
    url: str  # absolute only if the request was


class Token(NamedTuple):
    """What the widget adds to a link: who issued it, and a random value."""

    issuer: str
    value: bytes


class DocumentIds:
    def __init__(self, logs: Logs) -> None:
        self._pattern = re.compile(logs.document_pattern) if logs.document_pattern else None
        self._parameters = logs.document_parameters

    def locate(self, url: str) -> Located | NoDocument:
        origin = ""
        if not url.startswith("/"):
            if not (match := _ORIGIN.match(url)):
                return NoDocument.UNMATCHED
            origin = f"{url.partition(':')[0]}://{match[1].removesuffix(':80').removesuffix(':443')}".lower()
            url = "/" + url[match.end() :].removeprefix("/")
        path, _, query = url.partition("#")[0].partition("?")
        path = path.partition(";jsessionid=")[0]  # a session id would identify its reader
        if path.rpartition(".")[2].lower() in _ASSET_ENDINGS or _MACHINERY.search(path):
            return NoDocument.ASSET
        if query and self._parameters:
            given = dict(parse_qsl(query))
            if kept := [(name, given[name]) for name in self._parameters if name in given]:
                path += "?" + urlencode(kept, safe=":/()")
        if len(path) > MAX_ID_LENGTH or path.startswith(("//", "/\\")):  # as a link, //x would leave the site
            return NoDocument.UNMATCHED
        if self._pattern is None:
            return Located(path, origin + path)
        if not (match := self._pattern.search(path)):
            return NoDocument.UNMATCHED
        return Located(next(filter(None, match.groups()), path), origin + path)


def token_in(url: str) -> Token | None:
    match = _TOKEN.search(url)
    return Token(match[1], bytes.fromhex(match[2])) if match else None
