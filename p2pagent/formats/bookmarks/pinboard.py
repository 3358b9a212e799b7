"""The JSON exports of Pinboard, and of Delicious and other services that write a list of links."""

import re

from msgspec import Struct

from p2pagent.errors import UserError
from p2pagent.folders.document import Document
from p2pagent.formats.bookmarks.tree import Tree, from_json

_MARK = re.compile(r'\s*\[\s*\{[^{]{0,5000}?"(href|url)"\s*:')  # CSL-JSON spells it URL


class _Post(Struct):
    href: str = ""
    url: str = ""
    title: str | None = None
    description: str | None = None  # in Pinboard, the title
    extended: str | None = None
    tags: str | list[str] | None = None
    time: object = None
    created: object = None


def recognises(text: str) -> bool:
    return bool(_MARK.match(text))


def read(text: str) -> Tree:
    tree = Tree()
    for number, post in enumerate(from_json(text, list[_Post], "a list of bookmarks"), 1):
        if not (url := (post.href or post.url).strip()):
            raise UserError(f"item {number} has no address")
        title, note = (post.description, post.extended) if post.href else (post.title, post.description)
        tags = post.tags.split() if isinstance(post.tags, str) else filter(None, map(str.strip, post.tags or ()))
        tree.add((), Document(url, (title or "").strip(), (note or "").strip(), tuple(tags)), post.time or post.created)
    return tree.filed_by_tags()
