"""Firefox's bookmark backups: JSON, plain or packed as jsonlz4."""

import re

from msgspec import Struct

from p2pagent.errors import UserError
from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks.tree import LARGEST_FILE, Tree, check_parts, from_json, split_keywords

MAGIC = b"mozLz40\0"
FOLDER = "text/x-moz-place-container"
TAGS_ROOT = "tags________"

_MARK = re.compile(rf'\s*\{{.{{0,2000}}?"(root________|{FOLDER})"', re.DOTALL)
# Firefox stores these short names, and translates them when it shows them.
_ROOT_NAMES = {
    "menu": "Bookmarks Menu",
    "toolbar": "Bookmarks Toolbar",
    "unfiled": "Other Bookmarks",
    "mobile": "Mobile Bookmarks",
}


class _Note(Struct):
    name: str = ""
    value: object = ""


class Node(Struct, rename="camel"):
    type: str
    guid: str = ""
    title: str | None = None
    uri: str | None = None
    date_added: object = 0
    tags: str = ""
    root: str = ""
    annos: list[_Note] = []
    children: "list[Node]" = []


def recognises(text: str) -> bool:
    return bool(_MARK.match(text))


def read(text: str | bytes) -> Tree:
    return tree_of(from_json(text, Node, "a backup of Firefox's bookmarks"))


def read_packed(content: bytes) -> Tree:
    import lz4.block

    block = content.removeprefix(MAGIC)
    if int.from_bytes(block[:4], "little") > LARGEST_FILE:
        raise UserError(f"it unpacks to more than the limit of {LARGEST_FILE >> 20} MB")
    try:
        unpacked = lz4.block.decompress(block)
    except (lz4.block.LZ4BlockError, ValueError):
        raise UserError("it is a damaged or cut-off jsonlz4 file") from None
    check_parts(unpacked)
    return read(unpacked)


def tree_of(root: Node) -> Tree:
    tree = Tree()

    def walk(node: Node, parent: FolderPath) -> None:
        title = (node.title or "").strip()
        if node.uri:
            note = next((str(each.value) for each in node.annos if each.name.endswith("/description")), "")
            document = Document(node.uri.strip(), title, note.strip(), split_keywords(node.tags))
            tree.add(parent, document, node.date_added, node.guid)
        elif node.type == FOLDER and node.guid != TAGS_ROOT and node.root != "tagsFolder":
            path = tree.add_folder(parent, title if parent else _ROOT_NAMES.get(title, title), node.guid)
            for child in node.children:
                walk(child, path)

    for top in root.children:
        walk(top, ())
    return tree.without_empty_roots().filed_by_tags(roots=1)
