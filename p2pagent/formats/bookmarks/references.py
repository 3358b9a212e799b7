"""What the formats of reference managers share: a reference as a bookmark, and back."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct, field

from p2pagent.documents.urls import WORK, bare_doi, web_address
from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks.extras import Extras
from p2pagent.formats.bookmarks.tree import Tree, folder_path, split_keywords

UNPLACED = "reference:"  # starts the stand-in address of a work that has none

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}")
_DOI_NOTE = re.compile(r"^DOI:\s*(\S+)", re.IGNORECASE | re.MULTILINE)

AsHeld = Callable[[Document], Document]


class Reference(Struct):
    doi: str = ""
    url: str = ""
    title: str = ""
    abstract: str = ""
    keywords: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    date: str = ""
    venue: str = ""
    note: str = ""  # where Zotero keeps the DOI of a book
    folders: list[FolderPath] = []
    added: int = 0
    mark: str = ""
    extras: Extras = field(default_factory=Extras)

    def document(self) -> Document:
        doi = self.doi.strip() or "".join(_DOI_NOTE.findall(self.note)[:1])
        url = "https:" * self.url.startswith("//") + self.url.strip()
        year = _YEAR.search(self.date)
        return Document(
            doi if web_address(doi) else url,
            one_line(self.title),
            one_line(self.abstract),
            tuple(filter(None, map(one_line, self.keywords))),
            authors=tuple(filter(None, map(one_line, self.authors))),
            year=int(year[0]) if year else 0,
            venue=one_line(self.venue),
        )


def one_line(text: str) -> str:
    return " ".join((text if text.isprintable() else _CONTROL.sub(" ", text)).split())


def reference_of(document: Document) -> Reference:
    doi, url = bare_doi(document.url), "" if document.url.startswith(UNPLACED) else one_line(document.url)
    return Reference(
        doi,
        "" if doi else url,
        one_line(document.title),
        one_line(document.description),
        split_keywords(one_line(",".join(document.keywords)), ",;"),
        tuple(map(one_line, document.authors)),
        str(document.year or ""),
        one_line(document.venue),
    )


def plainly_held(document: Document) -> Document:
    return reference_of(document).document()


def tree_of(references: Iterable[Reference], tree: Tree, as_held: AsHeld = plainly_held) -> Tree:
    repeats = Counter[str]()
    titles: dict[str, str] = {}
    for reference in references:
        extras = reference.extras
        document = extras.restored(reference.document(), as_held)
        if not document.url:
            document = _with_stand_in(document, repeats)
        title = re.sub(r"\W", "", document.title.casefold())
        if title and titles.setdefault(document.key, title) != title and not extras.repeat:
            address = web_address(document.url) or document.url  # such as a book's, given for each of its chapters
            document = document.changed(url=f"{address.partition('#')[0]}{WORK}{_short_hash(title)}")
        tree.folders += map(folder_path, extras.empty_folders)
        for folder in [*reference.folders, *extras.folders] or [()]:
            tree.add(folder_path(folder), document, extras.added or reference.added, reference.mark)
    return tree


def _with_stand_in(document: Document, repeats: Counter[str]) -> Document:
    """The same in any format and on any import. Two records that look alike may still be two works."""
    surnames = [author.partition(",")[0] for author in document.authors[:1]]
    name = _short_hash(f"{document.title}{surnames}{document.year}".casefold())
    repeats[name] += 1
    return document.changed(url=UNPLACED + name + f"-{repeats[name]}" * (repeats[name] > 1))


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def references_in(tree: Tree, as_held: AsHeld = plainly_held, has_folders: bool = False) -> Iterator[Reference]:
    """One for each document, in however many folders it is."""
    places: dict[tuple[Document, int], list[FolderPath]] = {}
    for entry in tree.entries:
        places.setdefault((entry.document, entry.added), []).append(entry.folder)
    filled = {entry.folder[:depth] for entry in tree.entries for depth in range(len(entry.folder) + 1)}
    empty = [path for path in tree.folders if path not in filled]
    seen: set[str] = set()
    for (document, added), folders in places.items():
        reference = reference_of(document)
        reference.folders, reference.extras = folders, Extras.of(document, as_held(document))
        reference.extras.added, reference.extras.repeat = added, document.key in seen
        seen.add(document.key)
        if not has_folders:
            reference.extras.empty_folders, empty = empty, []
        if folders != [()]:
            reference.extras.folders = [path for path in folders if not (path and has_folders)]
        yield reference
