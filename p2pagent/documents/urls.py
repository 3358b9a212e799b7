"""One key for all the spellings of a document's address."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

DEEPEST_STEP = 12  # what lies deeper in a path is data, not directories
WORK = "#p2pagent-work="  # tells apart several works that are cited by one address

_DOI = r"10\.\d{4,9}/\S+"
_BARE_DOI = re.compile(rf"(?:doi:\s*|info:doi/|urn:doi:)?({_DOI})", re.IGNORECASE)
_DOI_IN_PATH = re.compile(rf"/doi/(?:(?:abs|full|pdf|epdf|epub|pdfdirect)/)?({_DOI})")
_RESOLVER = re.compile(r"https?://(dx\.)?doi\.org/(?=[^?#]*$)", re.IGNORECASE)
_DOI_RESOLVERS = {"doi.org", "dx.doi.org"}

_ARXIV = r"(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?"
_BARE_ARXIV = re.compile(rf"(?:arxiv:\s*|10\.48550/arxiv\.){_ARXIV}", re.IGNORECASE)
_ARXIV_PATH = re.compile(rf"/(?:abs|pdf|html|ps|format)/{_ARXIV}(?:\.pdf)?", re.IGNORECASE)
_ARXIV_HOSTS = {"arxiv.org", "export.arxiv.org"}

_TRACKING = re.compile(
    r"utm_\w+|[fg]b?clid|[gw]braid|dclid|msclkid|yclid|igshid|mc_[ce]id|_ga|_gl|_hs(enc|mi)"
    r"|mkt_tok|ref_src",
    re.IGNORECASE,
)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", re.IGNORECASE)
_WEB = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_BARE_HOST = re.compile(r"([\w-]+\.)+[a-z]{2,}(:\d+)?([/?#]|$)", re.IGNORECASE)
_LOGIN = re.compile(r"^(\s*https?://)[^/?#]*@", re.IGNORECASE)
_INDEX_PAGE = re.compile(r"/index\.html?$")
_ESCAPED_SLASH = re.compile("%2f", re.IGNORECASE)


@lru_cache(maxsize=1 << 15)  # members ask about the same links round after round
def url_key(url: str) -> str:
    """The identity of a document: equal for two addresses that lead to the same thing."""
    url = url.strip()
    if WORK in url:
        address, _, work = url.partition(WORK)
        return url_key(address) + WORK + work
    if bare := _BARE_DOI.fullmatch(url):
        return _doi_key(bare[1])
    if bare := _BARE_ARXIV.fullmatch(url):
        return f"arxiv:{bare[1].lower()}"
    if _SCHEME.match(url) and not _WEB.match(url):
        return url
    try:
        parts = urlsplit(url if _WEB.match(url) else "//" + url.lstrip("/"))
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return url
    host = (parts.hostname or "").rstrip(".").removeprefix("www.")
    path = _INDEX_PAGE.sub("", parts.path).rstrip("/")
    if host in _DOI_RESOLVERS and (doi := _BARE_DOI.fullmatch(unquote(path[1:]))):
        return _doi_key(doi[1])
    if doi := _DOI_IN_PATH.fullmatch(unquote(path)):
        return _doi_key(doi[1])
    if host in _ARXIV_HOSTS and (paper := _ARXIV_PATH.fullmatch(path)):
        return f"arxiv:{paper[1].lower()}"
    path = "%2F".join(unquote(part, errors="backslashreplace") for part in _ESCAPED_SLASH.split(path))
    # Single-page sites name the page after "#/" or "#!"; any other fragment is a place within it.
    route = "#" + parts.fragment if parts.fragment[:1] in "/!" and parts.fragment[1:] else ""
    return host + port + path + _meaningful_query(parts.query) + route


def web_address(url: str) -> str | None:
    """Where a browser may be sent for this document: always http(s), or None."""
    url = url.strip()
    if _WEB.match(url):
        return url
    if doi := _BARE_DOI.fullmatch(url):
        return "https://doi.org/" + quote(doi[1])
    if paper := _BARE_ARXIV.fullmatch(url):
        return "https://arxiv.org/abs/" + paper[1]
    return "https://" + url if _BARE_HOST.match(url) else None


def bare_doi(url: str) -> str:
    """The DOI that an address is, or that it resolves at doi.org. Otherwise empty."""
    resolved = _RESOLVER.match(url)
    doi = _BARE_DOI.fullmatch(unquote(url[resolved.end() :]) if resolved else url)
    return doi[1] if doi else ""


def without_login(url: str) -> str:
    return _LOGIN.sub(r"\1", url)


def address_steps(key: str) -> list[str]:
    """The nodes below a server's root that lead to a document: a.org/x, then a.org/x/y."""
    parts = [part for part in re.split("[/?]", key) if part][: DEEPEST_STEP + 1]
    return ["/".join(parts[: depth + 1]) for depth in range(1, len(parts))] or parts


def _doi_key(doi: str) -> str:
    doi = doi.lower().rstrip("/")
    paper = _BARE_ARXIV.fullmatch(doi)
    return f"arxiv:{paper[1]}" if paper else f"doi:{doi}"


def _meaningful_query(query: str) -> str:
    if not query:
        return ""
    pairs = parse_qsl(query, keep_blank_values=True, errors="backslashreplace")
    kept = sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0]))
    return "?" + urlencode(kept) if kept else ""
