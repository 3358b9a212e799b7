"""What is known of one document."""

import re
from collections.abc import Container
from functools import cached_property
from typing import Annotated, Any, Self, TypeAlias

import msgspec

from p2pagent.documents.urls import url_key

FolderPath: TypeAlias = tuple[str, ...]
Year: TypeAlias = Annotated[int, msgspec.Meta(ge=-9999, le=9999)]

DEEPEST_FOLDER = 32  # far past what people build, and a path still fits a message many times over
LONGEST_NAME = 200


class Document(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    url: str
    title: str = ""
    description: str = ""
    keywords: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()  # these three are kept for citing it
    year: Year = 0
    venue: str = ""

    def changed(self, **fields: Any) -> Self:
        return msgspec.structs.replace(self, **fields)

    @cached_property
    def key(self) -> str:
        return url_key(self.url)

    @property
    def prose(self) -> str:
        """What people wrote about it."""
        return " ".join((self.title, self.description, *self.keywords))

    @property
    def sentence(self) -> str:
        """What a text model reads. The address is mostly noise to it, so it stands in only where there are no words."""
        return ". ".join(filter(None, (self.title, self.description, ", ".join(self.keywords)))) or self.key


def name_document(path: FolderPath) -> Document:
    """A folder's name as one more example of what belongs in it. The last part counts twice."""
    return Document("", " ".join(path + path[-1:]))


def unused_path(path: FolderPath, taken: Container[FolderPath], tried: int = 1) -> FolderPath:
    """A path names one folder, so a second of the same name becomes "Name (2)". Numbers up to `tried` are skipped."""
    candidate, number = path, max(tried, 1)
    while candidate in taken:
        number += 1
        candidate = (*path[:-1], f"{path[-1][: LONGEST_NAME - 10]} ({number})")
    return candidate


def path_text(path: FolderPath) -> str:
    """A path as people read and type it: A/B, with a backslash before a slash within a name."""
    return "/".join(name.replace("\\", "\\\\").replace("/", "\\/") for name in path) or "/"


def parse_path(text: str) -> FolderPath:
    names = (re.sub(r"\\([\\/])", r"\1", name).strip() for name in re.findall(r"(?:\\.|[^/])+", text))
    return tuple(name for name in names if name)
