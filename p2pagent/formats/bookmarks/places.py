"""Firefox's `places.sqlite`. Only the bookmarks are read, never the history."""

from collections import defaultdict
from sqlite3 import Connection

from p2pagent.errors import UserError
from p2pagent.formats.bookmarks.firefox import FOLDER, TAGS_ROOT, Node, tree_of
from p2pagent.formats.bookmarks.tree import Tree

_UNFILED = "unfiled_____"
_BOOKMARKS = """
    SELECT b.id, b.parent, b.type = 2, CAST(coalesce(b.guid, '') AS TEXT),
        CAST(b.title AS TEXT), CAST(p.url AS TEXT), b.dateAdded
    FROM moz_bookmarks b LEFT JOIN moz_places p ON p.id = b.fk ORDER BY b.parent, b.position
"""


def read(database: Connection) -> Tree:
    children: dict[int, list[Node]] = defaultdict(list)
    present = {0}
    for number, parent, is_folder, guid, title, url, added in database.execute(_BOOKMARKS):
        children[parent].append(Node(FOLDER if is_folder else "", guid, title, url, added, children=children[number]))
        present.add(number)
    if not children[0]:
        raise UserError("it is a Firefox database without its top folder")
    root = children[0][0]
    # Firefox's own repair puts bookmarks that have lost their folder among the unfiled ones.
    if orphans := [node for parent, nodes in children.items() if parent not in present for node in nodes]:
        if not any(top.guid == _UNFILED for top in root.children):
            root.children.append(Node(FOLDER, _UNFILED, "unfiled"))
        next(top for top in root.children if top.guid == _UNFILED).children += orphans
    # A tag is a folder under a root of its own, with one more bookmark for each address that has it.
    tags: dict[str | None, list[str]] = defaultdict(list)
    for tag in (tag for top in root.children if top.guid == TAGS_ROOT for tag in top.children):
        for tagged in tag.children:
            tags[tagged.uri].append(tag.title or "")
    for node in (node for siblings in children.values() for node in siblings):
        node.tags = ",".join(sorted(tags.get(node.uri, ())))
    return tree_of(root)
