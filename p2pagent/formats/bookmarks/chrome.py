"""The `Bookmarks` file of Chrome, Chromium, Edge, Brave and Vivaldi."""

import re

from msgspec import Struct

from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks.tree import Tree, from_json

_MARK = re.compile(r'\s*\{.{0,2000}?"(roots|checksum)"\s*:', re.DOTALL)
_SECONDS_BEFORE_1970 = 11_644_473_600  # Chrome counts microseconds from 1601


class _Node(Struct):
    name: str | None = None
    url: str = ""
    guid: str = ""
    date_added: int = 0
    children: "list[_Node] | None" = None


class _File(Struct):
    roots: dict[str, _Node | str]


def recognises(text: str) -> bool:
    return bool(_MARK.match(text))


def read(text: str) -> Tree:
    tree = Tree()

    def walk(node: _Node, parent: FolderPath) -> None:
        if node.url:
            added = node.date_added // 1_000_000 - _SECONDS_BEFORE_1970
            tree.add(parent, Document(node.url.strip(), (node.name or "").strip()), added, node.guid)
        elif node.children is not None:
            path = tree.add_folder(parent, node.name or "", node.guid)
            for child in node.children:
                walk(child, path)

    for name, root in from_json(text, _File, "Chrome's bookmarks").roots.items():
        if isinstance(root, _Node) and name != "trash":
            walk(root, ())
    return tree.without_empty_roots()
