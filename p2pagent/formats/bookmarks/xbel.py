"""XBEL, the XML Bookmark Exchange Language of Floccus, Konqueror and others."""

import re
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement

from p2pagent.errors import UserError
from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks import extras
from p2pagent.formats.bookmarks.markup import xml_safe, xml_text
from p2pagent.formats.bookmarks.tree import Tree
from p2pagent.formats.nesting import xml_tree

_MARK = re.compile(r"\s*(<[?!][^>]*>\s*|\]>\s*)*<xbel\b")
_OWNER = "p2pagent"


def recognises(text: str) -> bool:
    return bool(_MARK.match(text))


def read(text: str) -> Tree:
    tree = Tree()

    def walk(folder: Element, path: FolderPath) -> None:
        for node in folder:
            title = node.findtext("title", "").strip()
            if node.tag == "folder":
                walk(node, tree.add_folder(path, title))
            elif node.tag == "bookmark":
                document = Document(node.get("href", "").strip(), title, node.findtext("desc", "").strip())
                more = extras.read(node.findtext(f"info/metadata[@owner='{_OWNER}']", ""))
                tree.add(path, more.restored(document, _as_held), node.get("added"))

    try:
        root = xml_tree(text.lstrip())
    except UserError as error:
        raise UserError(f"it is XBEL, but {error}") from None
    walk(root, ())
    return tree


def write(tree: Tree) -> str:
    children, entries = tree.by_folder()

    def fill(folder: Element, path: FolderPath) -> Element:
        for child in children[path]:
            node = SubElement(folder, "folder")
            SubElement(node, "title").text = xml_safe(child[-1])
            fill(node, child)
        for entry in entries[path]:
            held = _as_held(entry.document)
            node = SubElement(folder, "bookmark", href=held.url)
            if entry.added:
                node.set("added", datetime.fromtimestamp(entry.added, UTC).isoformat())
            SubElement(node, "title").text = held.title
            if more := extras.Extras.of(entry.document, held).text():
                SubElement(SubElement(node, "info"), "metadata", owner=_OWNER).text = more
            if held.description:
                SubElement(node, "desc").text = held.description
        return folder

    return xml_text(fill(Element("xbel", version="1.0"), ()))


def _as_held(document: Document) -> Document:
    url, title, description = (xml_safe(text).strip() for text in (document.url, document.title, document.description))
    return Document(url, title, description)
