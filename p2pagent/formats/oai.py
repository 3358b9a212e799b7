"""One page of an OAI-PMH list, in oai_dc or DSpace's xoai."""

import re
from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from p2pagent.errors import UserError
from p2pagent.formats.nesting import xml_tree

# XML forbids these, and titles pasted from PDFs have them all the same.
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#0*(?:[1-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[1-8bcefBCEF]|1\w);")
_COUNT = re.compile(r"\d{1,12}")
_FIELDS = ("title", "description", "subject", "identifier", "relation")


class Entry(NamedTuple):
    identifier: str
    deleted: bool
    sets: list[str]
    fields: dict[str, list[str]]  # Dublin Core's, and "file"


class Page(NamedTuple):
    entries: list[Entry]
    token: str
    day: str  # by the server's clock
    remaining: int | None  # after this page, if the server says
    error: str  # OAI's code
    message: str


def parse_xml(content: bytes, url: str, *roots: str) -> Element:
    """Strictly, since a forgiving parser would take a reply that was cut off for a shorter one."""
    if not re.search(rf"<(\w+:)?({'|'.join(roots)})\b".encode(), content[:4096]):
        raise UserError(f"{url} does not answer with {' or '.join(roots)} XML; check the address.")
    try:
        return xml_tree(_CONTROL.sub(b" ", content).lstrip())
    except UserError as error:
        raise UserError(f"{url} sent a reply that {error}.") from None


def read_page(content: bytes, url: str) -> Page:
    root = parse_xml(content, url, "OAI-PMH")
    entries = [_entry(record.find("{*}header"), record, url) for record in root.iterfind("*/{*}record")]
    entries += [_entry(header, header, url) for header in root.iterfind("*/{*}header")]
    token, error = root.find("*/{*}resumptionToken"), root.find("{*}error")
    size, cursor = (token.get(name, "") if token is not None else "" for name in ("completeListSize", "cursor"))
    return Page(
        entries,
        _text(token) if root.find("{*}ListSets") is None else "",
        _text(root.find("{*}responseDate"))[:10],
        int(size) - int(cursor) - len(entries) if _COUNT.fullmatch(size) and _COUNT.fullmatch(cursor) else None,
        "" if error is None else error.get("code", "error"),
        _text(error)[:200],
    )


def _entry(header: Element | None, record: Element, url: str) -> Entry:
    if header is None or not (identifier := _text(header.find("{*}identifier"))):
        raise UserError(f"{url} sent a record without an identifier.")
    fields: dict[str, list[str]] = defaultdict(list)
    for element in record.iterfind("{*}metadata//*"):
        if (name := element.tag.rpartition("}")[2]) in _FIELDS and (text := _text(element)):
            fields[name].append(text)
    for element in record.iterfind("{*}metadata/{*}metadata/{*}element[@name='dc']/{*}element"):
        provenance = set(element.iterfind("{*}element[@name='provenance']//{*}field"))  # names its submitter
        values = (value for value in element.iterfind(".//{*}field[@name='value']") if value not in provenance)
        fields[element.get("name", "")] += filter(None, map(_text, values))
    for bundle in record.iterfind("{*}metadata//{*}element[@name='bundle']"):
        if _text(bundle.find("{*}field[@name='name']")) == "ORIGINAL":
            fields["file"] += map(_text, bundle.iterfind(".//{*}field[@name='url']"))
    return Entry(identifier, header.get("status") == "deleted", [*map(_text, header.iterfind("{*}setSpec"))], fields)


def _text(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())
