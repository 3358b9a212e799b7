"""What every bookmark format is read into and written from, with the limits that all of them share."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple, Self, TypeVar

import msgspec

from p2pagent.errors import UserError
from p2pagent.folders.document import DEEPEST_FOLDER, LONGEST_NAME, Document, FolderPath, unused_path
from p2pagent.formats.bookmarks.markup import xml_safe

LARGEST_FILE = 256 << 20  # a hundred thousand bookmarks with their icons
MOST_LINKS = 1_000_000
MOST_FOLDERS = 100_000
MOST_PARTS = 5_000_000  # lines, tags or brackets: fifty for each of those bookmarks
_LATEST_SECOND = 10**10  # some services count in milliseconds or microseconds

T = TypeVar("T")


class Entry(NamedTuple):
    folder: FolderPath
    document: Document
    added: int = 0  # seconds since 1970, or 0 if unknown
    mark: str = ""  # the source's own lasting name for it


@dataclass
class Tree:
    folders: list[FolderPath] = field(default_factory=list)  # at least the empty ones
    entries: list[Entry] = field(default_factory=list)
    marks: dict[FolderPath, str] = field(default_factory=dict)  # of folders
    open_ended: bool = False  # its format has no end mark, so half a file can look whole
    _namesakes: Counter[FolderPath] = field(default_factory=Counter, compare=False, repr=False)

    def add_folder(self, parent: FolderPath, name: str, mark: str = "") -> FolderPath:
        _check_count(len(self.folders) + 1, MOST_FOLDERS, "folders")
        self._namesakes[wanted := folder_path((*parent, name))] += 1
        path = unused_path(wanted, self.marks, self._namesakes[wanted] - 1)
        self.folders.append(path)
        self.marks[path] = mark
        return path

    def add(self, folder: FolderPath, document: Document, added: object = 0, mark: str = "") -> None:
        """Firefox's saved searches, which look like links, are left out."""
        _check_count(len(self.entries) + 1, MOST_LINKS, "links")
        if document.url and not document.url.startswith("place:"):
            self.entries.append(Entry(folder, document, seconds(added), mark))

    def within_limits(self) -> Self:
        """For the folders that only paths and tags name, and the links that were not added one by one."""
        _check_count(len(self.entries), MOST_LINKS, "links")
        _check_count(len(self.every_folder()), MOST_FOLDERS, "folders")
        return self

    def every_folder(self) -> list[FolderPath]:
        """Each after its parent, and without the top."""
        paths = dict.fromkeys([*self.folders, *(entry.folder for entry in self.entries)])
        return list(dict.fromkeys(path[: depth + 1] for path in paths for depth in range(len(path))))

    def by_folder(self) -> tuple[dict[FolderPath, list[FolderPath]], dict[FolderPath, list[Entry]]]:
        children, entries = defaultdict(list), defaultdict(list)
        for path in self.every_folder():
            children[path[:-1]].append(path)
        for entry in self.entries:
            entries[entry.folder].append(entry)
        return children, entries

    def without_empty_roots(self) -> Self:
        """A browser has several top folders whether or not they are used."""
        used = {entry.folder for entry in self.entries} | {path[:-1] for path in self.folders}
        self.folders = [path for path in self.folders if len(path) > 1 or path in used]
        return self

    def filed_by_tags(self, roots: int = 0) -> Self:
        """Where there are no folders below the `roots` levels, each link goes into its most used tag."""
        if any(len(path) > roots for path in self.every_folder()):
            return self
        uses = Counter(tag for entry in self.entries for tag in entry.document.keywords)
        for at, entry in enumerate(self.entries):
            if tags := entry.document.keywords:
                # A tag on most links, such as "imported", tells nothing apart.
                best = max(tags, key=lambda tag: uses[tag] if uses[tag] <= max(5, len(self.entries) / 2) else 0)
                self.entries[at] = entry._replace(folder=folder_path((*entry.folder, best)))
        return self


def _check_count(count: int, most: int, things: str) -> None:
    if count > most:
        raise UserError(f"it has more than {most:,} {things}")


def check_parts(content: bytes) -> None:
    """A parser takes a hundred bytes or more for each, however short it is."""
    if len(content) > MOST_PARTS and max(map(content.count, b"\n\r<{[")) > MOST_PARTS:
        raise UserError(f"it has more than {MOST_PARTS:,} lines, tags or brackets")


def folder_path(names: FolderPath) -> FolderPath:
    """Names as they are kept: on one line, not empty, and of bounded length."""
    if len(names) > DEEPEST_FOLDER:
        raise UserError(f"Folders are nested more than {DEEPEST_FOLDER} deep.")
    return tuple(" ".join(xml_safe(name).split())[:LONGEST_NAME].rstrip() or "Untitled" for name in names)


def split_keywords(text: str, separators: str = ",") -> tuple[str, ...]:
    return tuple(word for part in re.split(f"[{separators}]", text) if (word := part.strip()))


def seconds(time: object) -> int:
    """From a count since 1970 in any unit, or a date. 0 for anything else: a date is not worth a refusal."""
    text = str(time).strip()
    if count := re.fullmatch(r"([0-9]{1,19})(\.[0-9]*)?", text):
        if 20_000 < (number := int(count[1])) < 80_000:  # spreadsheets count days from 1899-12-30
            return max(0, round((float(text) - 25_569) * 86_400))
        while number > _LATEST_SECOND:
            number //= 1000
        return number
    try:
        moment = _moment(text)
        return min(max(0, int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())), _LATEST_SECOND)
    except (ValueError, ArithmeticError):
        return 0


def _moment(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if not 6 <= len(text) <= 100:
        raise ValueError("it is no date")
    from dateutil.parser import parse

    orders = [False] if text[:4].isdigit() else [True] if re.match(r"\d+\.\d+\.", text) else [True, False]
    (moment,) = {parse(text, dayfirst=first, default=datetime(1, 1, 1), tzinfos=_zone) for first in orders}
    return moment  # 01/02/2024 has two readings, and raised a ValueError above


def _zone(_name: str | None, offset: int | None) -> int:
    return offset or 0


def from_json(text: str | bytes, kind: type[T], name: str) -> T:
    try:
        return msgspec.json.decode(text, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"it is JSON, but not {name} ({str(error).replace('`', '')})") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"it is damaged or cut off ({error})") from None
