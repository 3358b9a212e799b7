"""The rows of the owner's collection."""

from functools import cached_property
from typing import ClassVar, Literal, TypeAlias

from msgspec import Struct

from p2pagent.folders.access import Grant
from p2pagent.folders.document import Document

ROOT = 0

# A link that was deleted, moved away or rejected stays as a negative example. A void row counts for nothing.
State: TypeAlias = Literal["kept", "deleted", "moved", "rejected", "void"]


class Row(Struct, frozen=True, dict=True):
    table: ClassVar[str]
    as_json: ClassVar[tuple[str, ...]] = ()

    id: int
    state: State
    revision: int

    @property
    def kept(self) -> bool:
        return self.state == "kept"


class Folder(Row, frozen=True):
    table = "bookmark_folders"

    parent: int
    name: str


class Origin(Struct, frozen=True, omit_defaults=True):
    offered_by: tuple[str, ...] = ()  # the members whose suggestion it was
    openly_by: tuple[str, ...] = ()  # those of them who share it with the whole group
    added_by: str = ""  # a member who used the right to modify


class Link(Row, frozen=True):
    table = "bookmark_links"
    as_json = ("document", "origin")

    folder: int
    document: Document
    added: int
    origin: Origin

    @cached_property
    def version(self) -> str:
        return f"{self.id}.{self.revision}"


class Rule(Row, frozen=True):
    table = "bookmark_rules"
    as_json = ("grant",)

    folder: int | None  # it is on a folder or on a link
    link: int | None
    grant: Grant
