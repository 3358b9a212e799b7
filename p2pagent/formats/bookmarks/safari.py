"""Safari's `Bookmarks.plist`, binary or XML, with its Reading List."""

import plistlib
import re
from xml.parsers.expat import ExpatError

import msgspec
from msgspec import Struct, field

from p2pagent.errors import UserError
from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks.tree import Tree
from p2pagent.formats.nesting import check_xml

MAGIC = b"bplist00"
_MARK = re.compile(r"\s*(<[?!][^>]*>\s*|\]>\s*)*+<plist\b")
_ROOT_NAMES = {"BookmarksBar": "Favorites", "BookmarksMenu": "Bookmarks Menu", "com.apple.ReadingList": "Reading List"}


class _Node(Struct, rename="pascal"):
    web_bookmark_type: str
    title: str = ""
    url: str = field(default="", name="URLString")
    about: dict[str, object] = field(default={}, name="URIDictionary")
    mark: str = field(default="", name="WebBookmarkUUID")
    reading_list: dict[str, object] = {}
    children: list[object] = []


def recognises(text: str) -> bool:
    return bool(_MARK.match(text))


def read(text: str) -> Tree:
    try:
        check_xml(content := text.lstrip().encode())
    except UserError as error:
        raise UserError(f"it is a property list, but {error}") from None
    return read_bytes(content)


def read_bytes(content: bytes) -> Tree:
    tree, seen = Tree(), set()

    def walk(folder: _Node, path: FolderPath) -> None:
        for child in folder.children:
            if id(child) in seen:  # a binary list can name one object many times, and so grow without limit
                raise UserError("it is a damaged property list")
            seen.add(id(child))
            node = msgspec.convert(child, _Node)
            if node.web_bookmark_type == "WebBookmarkTypeList":
                name = node.title if path else _ROOT_NAMES.get(node.title, node.title)
                walk(node, tree.add_folder(path, name, node.mark))
            else:
                title, note = str(node.about.get("title", "")), str(node.reading_list.get("PreviewText", ""))
                document = Document(node.url.strip(), title.strip(), note.strip())
                tree.add(path, document, node.reading_list.get("DateAdded"), node.mark)

    try:
        top = plistlib.loads(content)
    except (ValueError, ExpatError, LookupError, AttributeError):
        raise UserError("it is a damaged or cut-off property list") from None
    try:
        walk(msgspec.convert(top, _Node), ())
    except msgspec.ValidationError:
        raise UserError("it is a property list, but not Safari's bookmarks") from None
    return tree.without_empty_roots()
