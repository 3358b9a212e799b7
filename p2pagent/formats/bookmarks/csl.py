"""CSL-JSON, the format of the Citation Style Language, which Zotero, Mendeley and pandoc exchange."""

from typing import Any

import msgspec
from msgspec import Struct, field

from p2pagent.errors import UserError
from p2pagent.formats.bookmarks.extras import Extras
from p2pagent.formats.bookmarks.references import Reference, references_in, tree_of
from p2pagent.formats.bookmarks.tree import Tree, from_json, split_keywords


class _Name(Struct, omit_defaults=True):
    family: str = ""
    given: str = ""
    literal: str = ""


class _Custom(Struct, omit_defaults=True):
    p2pagent: Extras | None = None


class _Item(Struct, omit_defaults=True, rename="kebab"):
    id: str | int | None = None
    type: str = ""
    title: str | None = None
    author: list[_Name] = []
    issued: dict[str, Any] | str | None = None
    container_title: str | list[str] = ""
    doi: str | None = field(default=None, name="DOI")
    url: str | None = field(default=None, name="URL")
    abstract: str | None = None
    keyword: str | None = None
    note: str | None = None
    custom: _Custom | None = None


def recognises(text: str) -> bool:
    return text.lstrip().startswith("[") and text.lstrip()[1:].lstrip()[:1] in ("{", "[", "]", "")


def read(text: str) -> Tree:
    items = from_json(text, list[_Item], "CSL-JSON")
    for number, item in enumerate(items, 1):
        if not (item.type or item.doi or item.url):
            raise UserError(f"it is a JSON list, but item {number} is neither a reference nor a bookmark")
    return tree_of(map(_reference, items), Tree())


def _reference(item: _Item) -> Reference:
    venue = item.container_title
    return Reference(
        item.doi or "",
        item.url or "",
        item.title or "",
        item.abstract or "",
        split_keywords(item.keyword or "", ",;"),
        tuple(
            name.literal or ", ".join(filter(None, (name.family.strip(), name.given.strip()))) for name in item.author
        ),
        str(item.issued or ""),
        venue if isinstance(venue, str) else "".join(venue[:1]),
        item.note or "",
        extras=(item.custom and item.custom.p2pagent) or Extras(),
    )


def write(tree: Tree) -> str:
    items = [
        _Item(
            f"item-{number}",
            "article-journal" if each.venue else "webpage" if each.url else "document",
            each.title or None,
            [_Name(*name.split(", ", 1)) if name.find(", ") > 0 else _Name(literal=name) for name in each.authors],
            {"date-parts": [[int(each.date)]]} if each.date else None,
            each.venue,
            each.doi or None,
            each.url or None,
            each.abstract or None,
            ", ".join(each.keywords) or None,
            custom=_Custom(each.extras),
        )
        for number, each in enumerate(references_in(tree), 1)
    ]
    return msgspec.json.format(msgspec.json.encode(items), indent=2).decode() + "\n"
