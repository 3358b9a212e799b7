"""Netscape bookmark HTML, which every browser and bookmark service writes."""

import re
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborNode

from p2pagent.errors import UserError
from p2pagent.folders.document import DEEPEST_FOLDER, Document, FolderPath
from p2pagent.formats.bookmarks import extras
from p2pagent.formats.bookmarks.markup import html_tree, xml_safe
from p2pagent.formats.bookmarks.tree import Tree, split_keywords

_MARK = re.compile(r"<!DOCTYPE\s+NETSCAPE-Bookmark-file|<DT>\s*<(A|H3)\b", re.IGNORECASE)
_LIST_TAG = re.compile(r"<(/?)DL[\s>]", re.IGNORECASE)
_OURS = '<META NAME="generator" CONTENT="p2pagent">'  # its tags are keywords, even where it has no folders

_HEAD = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
{_OURS}
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
"""


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and bool(_MARK.search(text))


def read(text: str) -> Tree:
    _check_lists(text)
    reader = _Reader()
    if body := html_tree(text).body:
        reader.walk(body)
    tree = reader.tree
    tree.entries = [
        entry._replace(document=more.restored(entry.document, _as_held))
        for entry, more in zip(tree.entries, reader.extras, strict=True)
    ]
    return tree if _OURS in text[:500] else tree.filed_by_tags()


def write(tree: Tree) -> str:
    children, entries = tree.by_folder()

    def lines(path: FolderPath) -> Iterator[str]:
        indent = "    " * len(path)
        yield f"{indent}<DL><p>"
        for child in children[path]:
            yield f"{indent}    <DT><H3>{escape(child[-1])}</H3>"
            yield from lines(child)
        for entry in entries[path]:
            document = _as_held(entry.document)
            attributes = {"HREF": document.url, "ADD_DATE": str(entry.added or ""), "TAGS": ",".join(document.keywords)}
            attributes["P2PAGENT"] = extras.Extras.of(entry.document, document).text()
            written = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items() if value)
            yield f"{indent}    <DT><A {written}>{escape(document.title)}</A>"
            if document.description:
                yield f"{indent}    <DD>{escape(document.description)}"
        yield f"{indent}</DL><p>"

    return _HEAD + "\n".join(lines(())) + "\n"


def _as_held(document: Document) -> Document:
    url, title, description = (xml_safe(text).strip() for text in (document.url, document.title, document.description))
    return Document(url, title, description, split_keywords(xml_safe(",".join(document.keywords))))


def _check_lists(text: str) -> None:
    """An HTML parser mends anything, so a file that was cut off would import in part without a word."""
    depth = 0
    for tag in _LIST_TAG.finditer(text):
        depth += -1 if tag[1] else 1
        if depth > DEEPEST_FOLDER + 1:
            raise UserError(f"its folders are nested more than {DEEPEST_FOLDER} deep")
    if depth > 0 and not text.rstrip().lower().endswith("</html>"):
        raise UserError("it ends in the middle of a folder, so it was cut off")


class _Reader:
    """Goes by the order of the tags, since parsers nest the format's unclosed ones in surprising ways."""

    def __init__(self) -> None:
        self.tree = Tree()
        self.extras: list[extras.Extras] = []  # for each entry
        self._heading: FolderPath | None = None  # the folder that the next list belongs to
        self._describable = False

    def walk(self, root: LexborNode) -> None:
        waiting: list[tuple[LexborNode, FolderPath, bool]] = [(root, (), False)]
        while waiting:
            node, path, in_note = waiting.pop()
            if node.tag == "a" and not in_note:
                self._add_link(node, path)
            elif node.tag == "h3" and not in_note:
                self._heading = self.tree.add_folder(path, node.text())
                self._describable = False
            elif node.tag == "dl":
                path, self._heading, self._describable = self._heading or path, None, False
            elif node.tag == "dd" and self._describable:
                self._describe(node.text().strip())
            in_note = node.tag == "dd" or (in_note and node.tag not in ("dl", "dt"))
            waiting += reversed([(child, path, in_note) for child in node.iter()])

    def _add_link(self, node: LexborNode, path: FolderPath) -> None:
        fields = {name: value or "" for name, value in node.attributes.items()}
        url = fields.get("href", "").strip()
        title, before = node.text(deep=node.css_first("dd, dt") is None).strip(), len(self.tree.entries)
        self.tree.add(path, Document(url, title, "", split_keywords(fields.get("tags", ""))), fields.get("add_date", 0))
        self._heading, self._describable = None, len(self.tree.entries) > before
        if self._describable:
            self.extras.append(extras.read(fields.get("p2pagent", "")))

    def _describe(self, text: str) -> None:
        entry = self.tree.entries[-1]
        self.tree.entries[-1] = entry._replace(document=entry.document.changed(description=text))
        self._describable = False
