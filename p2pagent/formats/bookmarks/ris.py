"""RIS, as reference managers and literature databases write it."""

import re
from typing import Any

from p2pagent.errors import UserError
from p2pagent.formats.bookmarks import extras
from p2pagent.formats.bookmarks.references import Reference, references_in, tree_of
from p2pagent.formats.bookmarks.tree import Tree, split_keywords

_START = re.compile(r"^TY +- ", re.MULTILINE)
_END = re.compile(r"^ER +-", re.MULTILINE)
_TAG = re.compile(r"^([A-Z][A-Z0-9])[ \xa0]{1,3}[-\u2013](?:[ \xa0]|$)", re.MULTILINE)  # also as copied from a page
_USED = "AU A1 KW UR DO TI T1 CT BT AB N2 PY Y1 DA T2 JF JO JA U5"
_OURS = "p2pagent "


def recognises(text: str) -> bool:
    return "TY" in _TAG.findall(text[:5000])


def read(text: str) -> Tree:
    import rispy

    text = _TAG.sub(r"\1  - ", text.replace("\ufeff", ""))  # joined files have several marks
    mapping = {tag: tag for tag in (*_USED.split(), "TY", "UK")}
    unused = sorted(set(_TAG.findall(text)) - {*mapping, "ER"})
    try:
        records = rispy.loads(text, mapping=mapping | {tag: tag for tag in unused}, list_tags=[*_USED.split(), *unused])
    except KeyError:
        raise UserError("it is damaged RIS: a record starts with a line that has no tag") from None
    if not len(records) == len(_START.findall(text)) == len(_END.findall(text)):
        raise UserError("a record lacks its TY or ER line, so it is damaged or cut off")
    return tree_of(map(_reference, records), Tree(open_ended=True))


def _reference(record: dict[str, Any]) -> Reference:
    def first(*tags: str) -> list[str]:
        return next((lines for tag in tags if any(lines := record.get(tag, ()))), [""])

    def text(*tags: str) -> str:
        return " ".join(first(*tags))

    ours = [line.removeprefix(_OURS) for line in first("U5") if line.startswith(_OURS)]
    return Reference(
        first("DO")[0],
        first("UR")[0],
        text("TI", "T1", "CT", "BT"),
        text("AB", "N2"),
        split_keywords(";".join(first("KW")), ";"),
        tuple(first("AU", "A1")),
        text("PY", "Y1", "DA"),
        text("T2", "JF", "JO", "JA"),
        extras=extras.read("".join(ours)),
    )


def write(tree: Tree) -> str:
    lines = []
    for each in references_in(tree):
        more = each.extras.text()
        fields = [("TY", "JOUR" if each.venue else "ELEC" if each.url else "GEN"), ("TI", each.title)]
        fields += [("AU", author) for author in each.authors]
        fields += [("PY", each.date), ("T2", each.venue), ("DO", each.doi), ("UR", each.url), ("AB", each.abstract)]
        fields += [*(("KW", word) for word in each.keywords), ("U5", more and _OURS + more)]
        lines += [*(f"{tag}  - {value}\n" for tag, value in fields if value), "ER  - \n\n"]
    return "".join(lines)
