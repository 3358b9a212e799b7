"""What every bookmark format is read into and written from, with the limits that all of them share."""

from dataclasses import dataclass, field
from typing import NamedTuple

from p2pagent.errors import UserError
from p2pagent.folders.document import DEEPEST_FOLDER, LONGEST_NAME, Document, FolderPath


class Entry(NamedTuple):
    folder: FolderPath
    document: Document
    added: int = 0  # seconds since 1970, or 0 if unknown


@dataclass
class Tree:
    folders: list[FolderPath] = field(default_factory=list)  # at least the empty ones
    entries: list[Entry] = field(default_factory=list)


def folder_path(names: FolderPath) -> FolderPath:
    """Names as they are kept: on one line, not empty, and of bounded length."""
    if len(names) > DEEPEST_FOLDER:
        raise UserError(f"Folders are nested more than {DEEPEST_FOLDER} deep.")
    return tuple(" ".join(name.split())[:LONGEST_NAME].rstrip() or "Untitled" for name in names)


def split_keywords(text: str) -> tuple[str, ...]:
    return tuple(word for part in text.split(",") if (word := part.strip()))
