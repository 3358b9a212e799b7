"""Measuring XML and HTML before a tree is built of it, since a few kilobytes of either can take gigabytes."""

import re
from collections import Counter
from xml.etree import ElementTree
from xml.parsers import expat

from p2pagent.errors import UserError

DEEPEST_ELEMENT = 512  # where Chromium stops too
MOST_ELEMENTS = 2_000_000  # a full sitemap with images has half a million, and Safari needs 12 for a bookmark
_MOST_REOPENINGS = 500_000  # an HTML parser opens each unclosed <b> or <font> again in every later paragraph
_FORMATTING = frozenset(("b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"))
_NEVER_NESTED = "a|area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|param|source|td|th|tr|track|wbr"
_TAG = re.compile(
    rf"<(?:!--.*?(?:-->|\Z)|(script|style)\b.*?(?:</\1|\Z)|(/?)(?!(?:{_NEVER_NESTED})[\s/>])([a-z][^\s/>]*+)[^>]*+)",
    re.IGNORECASE | re.DOTALL,
)
_SHAPES = frozenset(("circle", "ellipse", "line", "path", "polygon", "polyline", "rect", "stop", "use"))  # in SVG


def xml_tree(content: str | bytes) -> ElementTree.Element:
    check_xml(content)
    return ElementTree.fromstring(content)


def check_xml(content: str | bytes) -> None:
    """Raises UserError, with a clause that follows "it"."""
    depth = elements = 0

    def declared(*_: object) -> None:
        raise UserError("declares XML entities or attributes of its own")

    def skipped(name: str, _: bool) -> None:
        raise UserError(f"uses the unknown entity &{name[:50]};")

    def opened(*_: object) -> None:
        nonlocal depth, elements
        depth, elements = depth + 1, elements + 1
        if depth > DEEPEST_ELEMENT:
            raise UserError(f"has elements nested more than {DEEPEST_ELEMENT} deep")
        if elements > MOST_ELEMENTS:
            raise UserError(f"has more than {MOST_ELEMENTS:,} elements")

    def closed(_: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate(namespace_separator="}")
    parser.EntityDeclHandler = parser.AttlistDeclHandler = declared
    parser.SkippedEntityHandler = skipped
    parser.StartElementHandler, parser.EndElementHandler = opened, closed
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise UserError(f"is cut off or is not well-formed XML ({error})") from None


def shallow_length(html: str) -> int:
    """How much of the start of a page is within the limits, going by its tags as they are written."""
    unclosed, depth, formatting, reopenings, last = Counter[str](), 0, 0, 0, 0
    for tag in _TAG.finditer(html):
        reopenings += formatting and formatting * html.count("<", last, tag.start())
        if reopenings > _MOST_REOPENINGS or depth > DEEPEST_ELEMENT:
            return last
        last, name = tag.start(), (tag[3] or "").lower()
        if name and not (name in _SHAPES and tag[0].endswith("/")):
            step = -min(unclosed[name], 1) if tag[2] else 1
            unclosed[name] += step
            depth += step
            formatting += step * (name in _FORMATTING)
    return last if reopenings + formatting * html.count("<", last) > _MOST_REOPENINGS else len(html)
