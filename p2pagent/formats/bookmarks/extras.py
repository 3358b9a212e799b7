"""What a format has no place for. It is written as JSON in a field that other programs ignore."""

import json
from collections.abc import Callable
from typing import Any, Self

import msgspec

from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks.tree import from_json


class Extras(msgspec.Struct, omit_defaults=True):
    exact: dict[str, Any] = {}  # the fields of the document that the format drops or alters
    added: int = 0
    repeat: bool = False  # it is the same work as an earlier record with its address, whatever its title
    folders: list[FolderPath] = []
    empty_folders: list[FolderPath] = []  # of the whole collection

    @classmethod
    def of(cls, document: Document, held: Document) -> Self:
        if document == held:
            return cls()
        return cls({name: value for name, value in _fields(document).items() if value != getattr(held, name)})

    def restored(self, read: Document, as_held: Callable[[Document], Document]) -> Document:
        """`as_held` gives a document as the format holds it. A field that another program has edited stays edited."""
        if not self.exact:
            return read
        exact = from_json(msgspec.json.encode(_fields(read) | self.exact), Document, "a document")
        held = _fields(as_held(exact))
        return msgspec.structs.replace(exact, **{n: value for n, value in _fields(read).items() if value != held[n]})

    def text(self) -> str:
        """In ASCII on one line, or empty."""
        return json.dumps(fields, separators=(",", ":")) if (fields := msgspec.to_builtins(self)) else ""


def read(text: str) -> Extras:
    return from_json(text, Extras, "what p2pagent wrote") if text.strip() else Extras()


def _fields(document: Document) -> dict[str, Any]:
    return msgspec.structs.asdict(document)
