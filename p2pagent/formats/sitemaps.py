"""Sitemaps, and what a page's own tags say of it."""

import zlib
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from p2pagent.documents.persistent import doi_in
from p2pagent.errors import UserError
from p2pagent.formats.catalog import Record
from p2pagent.formats.nesting import shallow_length
from p2pagent.formats.oai import parse_xml

_MAX_SITEMAP_BYTES = 50 << 20  # the protocol's own limit
_PAGE_BYTES = 4 << 20  # the rest is not read; DSpace 7 puts a megabyte of styles above its tags
_TEXT_CHARACTERS = 20_000


class Sitemap(NamedTuple):
    pages: dict[str, str]  # each with the time of its last change, if given
    sitemaps: list[str]


def read_sitemap(content: bytes, url: str) -> Sitemap:
    if content.startswith(b"\x1f\x8b"):
        try:
            content = zlib.decompressobj(wbits=31).decompress(content, _MAX_SITEMAP_BYTES + 1)
        except zlib.error:
            raise UserError(f"{url} is a damaged gzip file.") from None
    if len(content) > _MAX_SITEMAP_BYTES:
        raise UserError(f"{url} is larger than the limit of {_MAX_SITEMAP_BYTES >> 20} MB for a sitemap.")
    root = parse_xml(content, url, "urlset", "sitemapindex")
    pages = {page.findtext("{*}loc", "").strip(): page.findtext("{*}lastmod", "") for page in root.iterfind("{*}url")}
    return Sitemap(pages, [(place.text or "").strip() for place in root.iterfind("{*}sitemap/{*}loc")])


def read_tags(content: bytes, url: str) -> Record:
    """A record whose id and url are the page's canonical address. One that is not to be indexed is withdrawn."""
    content = content[: shallow_length(content[:_PAGE_BYTES].decode("latin-1"))]
    page, tags = LexborHTMLParser(content, encoding=True), dict[str, list[str]]()
    for meta in page.css("meta[content]"):
        name = meta.attributes.get("name") or meta.attributes.get("property") or ""
        tags.setdefault(name.lower(), []).append(" ".join((meta.attributes["content"] or "").split()))

    def first(*names: str) -> str:
        return next((value for name in names for value in tags.get(name, ()) if value), "")

    def text_of(*selectors: str) -> str:
        nodes = (node for selector in selectors if (node := page.css_first(selector)))
        return next((" ".join(node.text(separator=" ").split()) for node in nodes), "")

    link = page.css_first("link[rel=canonical]")
    canonical = _joined(url, (link.attributes.get("href") or "") if link else "")
    page.strip_tags(["script", "style", "nav", "footer"])
    abstract = first("citation_abstract", "dc.description")
    keywords = ";".join(tags.get("citation_keywords", []))
    return Record(
        document=canonical,
        title=first("citation_title", "dc.title", "og:title") or text_of("title", "h1"),
        text=(abstract or text_of("main", "article") or first("description") or text_of("body"))[:_TEXT_CHARACTERS],
        subjects=[keyword.strip() for keyword in keywords.split(";") if keyword.strip()],
        url=canonical,
        doi=doi_in(first("citation_doi", "dc.identifier")),
        aliases=[url, *(_joined(url, file) for file in tags.get("citation_pdf_url", ()))],
        withdrawn="noindex" in first("robots").lower(),
    )


def _joined(page: str, link: str) -> str:
    """The page's own address, if the link is none."""
    try:
        return urljoin(page, link)
    except ValueError:
        return page
