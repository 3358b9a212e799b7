"""An Atom feed of documents."""

import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from p2pagent.formats.bookmarks.markup import xml_safe, xml_text


class Item(NamedTuple):
    name: str  # lasting, so that a reader shows it once
    title: str
    address: str
    summary: str
    author: str
    category: str


def write(name: str, title: str, updated: float, items: Iterable[Item]) -> str:
    def describe(node: Element, name: str, title: str, author: str) -> None:
        SubElement(node, "id").text = uuid.uuid5(uuid.NAMESPACE_URL, name).urn
        SubElement(node, "title").text = xml_safe(title)
        SubElement(node, "updated").text = datetime.fromtimestamp(int(updated), UTC).isoformat()
        SubElement(SubElement(node, "author"), "name").text = xml_safe(author)

    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    describe(feed, name, title, "p2pagent")
    for item in items:
        entry = SubElement(feed, "entry")
        describe(entry, f"{name} {item.name}", item.title, item.author)
        SubElement(entry, "link", href=xml_safe(item.address))
        SubElement(entry, "category", term=xml_safe(item.category))
        SubElement(entry, "summary").text = xml_safe(item.summary)
    return xml_text(feed)
