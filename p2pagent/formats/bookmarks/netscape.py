"""Netscape bookmark HTML, which every browser and bookmark service writes."""

import re
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from p2pagent.errors import UserError
from p2pagent.folders.document import DEEPEST_FOLDER, Document, FolderPath, unused_path
from p2pagent.formats.bookmarks.tree import Entry, Tree, folder_path, split_keywords

_MARK = re.compile(r"<!DOCTYPE\s+NETSCAPE-Bookmark-file|<DT>\s*<(A|H3)\b", re.IGNORECASE)
_LIST_TAG = re.compile(r"<(/?)DL[\s>]", re.IGNORECASE)
_LATEST_SECOND = 10**10  # some services count in milliseconds or microseconds

_HEAD = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
"""


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and bool(_MARK.search(text))


def read(text: str) -> Tree:
    _check_lists(text)
    reader = _Reader()
    if body := LexborHTMLParser(text).body:
        reader.walk(body)
    return reader.tree


def write(tree: Tree) -> str:
    children: dict[FolderPath, list[FolderPath]] = {}
    entries: dict[FolderPath, list[Entry]] = {}
    for path in filter(None, tree.folders):
        children.setdefault(path[:-1], []).append(path)
    for entry in tree.entries:
        entries.setdefault(entry.folder, []).append(entry)

    def lines(path: FolderPath) -> Iterator[str]:
        indent = "    " * len(path)
        yield f"{indent}<DL><p>"
        for child in children.get(path, ()):
            yield f"{indent}    <DT><H3>{escape(child[-1])}</H3>"
            yield from lines(child)
        for _, document, added in entries.get(path, ()):
            attributes = {"HREF": document.url, "ADD_DATE": str(added or ""), "TAGS": ",".join(document.keywords)}
            attributes["LINKS"] = " ".join(link.replace(" ", "%20") for link in document.links)
            written = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items() if value)
            yield f"{indent}    <DT><A {written}>{escape(document.title)}</A>"
            if document.description:
                yield f"{indent}    <DD>{escape(document.description)}"
        yield f"{indent}</DL><p>"

    return _HEAD + "\n".join(lines(())) + "\n"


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
        self._taken: set[FolderPath] = set()
        self._heading: FolderPath | None = None  # the folder that the next list belongs to
        self._describable = False

    def walk(self, root: LexborNode) -> None:
        waiting: list[tuple[LexborNode, FolderPath, bool]] = [(root, (), False)]
        while waiting:
            node, path, in_note = waiting.pop()
            if node.tag == "a" and not in_note:
                self._add_link(node, path)
            elif node.tag == "h3" and not in_note:
                self._heading = unused_path(folder_path((*path, node.text())), self._taken)
                self._taken.add(self._heading)
                self.tree.folders.append(self._heading)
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
        self._heading, self._describable = None, bool(url)
        if url:
            title = (node.text(deep=node.css_first("dd, dt") is None)).strip()
            keywords, links = split_keywords(fields.get("tags", "")), tuple(fields.get("links", "").split())
            document = Document(url, title, "", keywords, links)
            self.tree.entries.append(Entry(path, document, _seconds(fields.get("add_date", ""))))

    def _describe(self, text: str) -> None:
        folder, old, added = self.tree.entries[-1]
        self.tree.entries[-1] = Entry(folder, Document(old.url, old.title, text, old.keywords, old.links), added)
        self._describable = False


def _seconds(text: str) -> int:
    seconds = int(text) if re.fullmatch("[0-9]{1,19}", text) else 0
    while seconds > _LATEST_SECOND:
        seconds //= 1000
    return seconds
