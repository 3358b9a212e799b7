"""Pocket's HTML export: plain lists of links, under Unread and Read Archive."""

import re

from p2pagent.errors import UserError
from p2pagent.folders.document import Document
from p2pagent.formats.bookmarks.markup import html_tree
from p2pagent.formats.bookmarks.tree import Tree, split_keywords

_MARK = re.compile(r"<title>\s*Pocket Export|<li>\s*<a [^>]*time_added=", re.IGNORECASE)


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and bool(_MARK.search(text[:5000]))


def read(text: str) -> Tree:
    if not re.search("</(ul|body|html)>$", text.rstrip()[-10:], re.IGNORECASE):
        raise UserError("it ends in the middle of a list, so it was cut off")
    tree = Tree()
    for node in html_tree(text).css("li a[href]"):
        fields = {name: value or "" for name, value in node.attributes.items()}
        document = Document(fields["href"].strip(), node.text().strip(), "", split_keywords(fields.get("tags", "")))
        tree.add((), document, fields.get("time_added"))
    return tree.filed_by_tags()
