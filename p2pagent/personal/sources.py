"""Importing files, and following them as they change."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from p2pagent.errors import UserError
from p2pagent.folders.document import FolderPath
from p2pagent.formats.bookmarks import read_file
from p2pagent.formats.bookmarks.databases import stamp
from p2pagent.formats.bookmarks.tree import Tree, folder_path
from p2pagent.personal.journal import Journal
from p2pagent.personal.merging import Merge
from p2pagent.personal.wording import counted
from p2pagent.storage.database import Database, StorageError
from p2pagent.storage.personal.rows import ROOT
from p2pagent.storage.personal.sources import Reading, Source, SourceStore

SAME_FILE = 0.5  # the share of links in common, from which an import is a later state of an earlier one
MANY = 10  # links; fewer can go at once without a question, unless they are all
QUIET_SECONDS = 0.5  # a file changed more lately than this may still be being written
REST = 20  # times as long as a reading took passes before the next: browsers touch their database all the time


class Imported(NamedTuple):
    added: int = 0
    folders: int = 0  # new ones
    known: int = 0  # already in that folder, under some spelling
    removed: int = 0  # left out, since the owner had taken them out of that folder
    moved: int = 0
    edited: int = 0
    renamed: int = 0  # folders
    deleted: int = 0
    deleted_folders: int = 0

    def changes(self, new: bool = True) -> str:
        parts = [(self.added, "link", "added"), (self.folders, "folder", "added")] * new
        parts += [(self.moved, "link", "moved"), (self.edited, "link", "edited"), (self.renamed, "folder", "renamed")]
        parts += [(self.deleted, "link", "deleted"), (self.deleted_folders, "folder", "deleted")]
        return ", ".join(f"{counted(number, noun)} {verb}" for number, noun, verb in parts if number)

    def __str__(self) -> str:
        if not any(self):
            return "Imported nothing: the file is empty, or holds no links."
        notes = [f" {changes}." if (changes := self.changes(new=False)) else ""]
        notes.append(f" {self.known:,} already there or repeated." * bool(self.known))
        notes.append(f" {self.removed:,} left out, which you had taken out of those folders." * bool(self.removed))
        return f"Imported {counted(self.added, 'link')} and {counted(self.folders, 'folder')}." + "".join(notes)


class Look(NamedTuple):
    source: Source
    stamp: str
    found: Tree | str  # or why it could not be read


class Sources:
    def __init__(self, database: Database, journal: Journal) -> None:
        self._database, self._journal = database, journal
        self.store = SourceStore(database)
        self._rest_until: dict[int, float] = {}

    def import_tree(self, tree: Tree, name: str) -> Imported:
        with self._journal.editing() as edit:
            edit.label = f"Imported {name}"
            earlier, before = self._earlier_import(tree, ROOT)
            merge = Merge(edit, before, ROOT, following=False)
            reading = merge.apply(tree)
            if reading.links:
                self.store.save(Source(earlier, None, "", ROOT, "", edit.time, len(reading.links), ""), reading)
        return Imported(**merge.counts)

    def _earlier_import(self, tree: Tree, top: int) -> tuple[int, Reading]:
        """Exports are named by their date, so an earlier one is known by its links."""
        keys = {entry.document.key for entry in tree.entries}
        best, found = SAME_FILE, (0, Reading())
        for source in self.store.every():
            if source.path is None and source.top == top:
                reading = self.store.reading(source.id)
                old = {link.key for link in reading.links}
                if old and (share := len(old & keys) / len(old | keys)) >= best:
                    best, found = share, (source.id, reading)
        return found

    def follow(self, path: Path, name: str, into: FolderPath, tree: Tree) -> Imported:
        """Start following a file that has just been read."""
        with self._journal.editing() as edit:
            edit.label, top = f"Began to follow {name}", edit.folder(folder_path(into))
            earlier, before = self._earlier_import(tree, top)
            merge = Merge(edit, before, top, following=False)
            reading = merge.apply(tree)
            self.store.save(Source(earlier, str(path), name, top, "", edit.time, len(reading.links), ""), reading)
        return Imported(**merge.counts)

    def look(self, at_once: bool = False) -> Callable[[], list[Look]]:
        """The work of reading the files that have changed, or `at_once` all. Any thread may do it."""
        sources = self.store.followed()

        def work() -> list[Look]:
            looks = []
            for source in sources:
                path, start = Path(str(source.path)), time.monotonic()
                if at_once or (stamp(path) != source.stamp and start >= self._rest_until.get(source.id, 0)):
                    looks.append(Look(source, *read_settled(path)))
                    self._rest_until[source.id] = start + REST * max(0, time.monotonic() - start - QUIET_SECONDS)
            return looks

        return work

    def take(self, look: Look, trusting: bool = False) -> str:
        """Make the changes that a look found. Says what they were, or what is newly wrong, or nothing."""
        source, seen, tree = look
        try:
            with self._journal.editing() as edit:
                if source not in (followed := self.store.followed()):
                    return ""  # another process has read it since
                if isinstance(tree, str):
                    raise UserError(tree)
                before = self.store.reading(source.id)
                if not trusting and (doubt := _doubt(before, tree)):
                    raise UserError(f"{doubt}. If that is meant, run `bookmarks watch --once --trust`.")
                claimed = {x.id for other in followed if other != source for x in self.store.reading(other.id).links}
                merge = Merge(edit, before, source.top, following=True, claimed=claimed)
                reading = merge.apply(tree)
                edit.label = f"{source.name}: {changes}" if (changes := Imported(**merge.counts).changes()) else ""
                self.store.save(
                    source._replace(stamp=seen, read=edit.time, links=len(reading.links), problem=""), reading
                )
            return edit.label
        except StorageError:
            raise
        except UserError as error:
            self.store.note_problem(source.id, seen, str(error))
            return "" if str(error) == source.problem else f"{source.name} is left as it was. {error}"


def read_settled(path: Path) -> tuple[str, Tree | str]:
    """A file's stamp, and its content or the reason that there is none."""
    before = stamp(path)
    try:
        if before and 0 <= (age := time.time() - path.stat().st_mtime) < QUIET_SECONDS:
            time.sleep(QUIET_SECONDS - age)
        tree = read_file(path)
    except (UserError, OSError) as error:
        return before, str(error)
    return before, "It is being written." if tree.open_ended and stamp(path) != before else tree


def _doubt(before: Reading, tree: Tree) -> str:
    """Why a file looks damaged or reset, rather than edited."""
    keys, marks = {entry.document.key for entry in tree.entries}, {entry.mark for entry in tree.entries} - {""}
    missing = [link.key not in keys and link.mark not in marks for link in before.links]
    lost = sum(missing)
    if lost and (not keys or (lost >= MANY and lost > len(missing) / 2)):
        return f"{counted(lost, 'link')} of {len(missing):,} vanished at once"
    if tree.open_ended and lost > 1 and all(missing[-lost:]):
        return f"Its last {lost:,} links are missing, as if it were cut off"
    if tree.open_ended and not tree.marks and any(folder.mark for folder in before.folders):
        return "The groups at its end are missing, as if it were cut off"
    return ""
