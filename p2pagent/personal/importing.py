"""Importing a file, which may be a later state of one imported before."""

from typing import NamedTuple

from p2pagent.folders.document import FolderPath
from p2pagent.formats.bookmarks.tree import Tree, folder_path
from p2pagent.personal.journal import Journal
from p2pagent.personal.merging import Merge
from p2pagent.personal.wording import counted
from p2pagent.storage.personal.sources import Reading, Source, SourceStore

SAME_FILE = 0.5  # the share of links in common, from which an import is a later state of an earlier one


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


def import_tree(journal: Journal, tree: Tree, name: str, into: FolderPath = (), path: str | None = None) -> Imported:
    """Given its `path`, the file is followed from now on."""
    with journal.editing() as edit:
        store, top = SourceStore(edit.collection.store.database), edit.folder(folder_path(into))
        edit.label = f"Began to follow {name}" if path else f"Imported {name}"
        earlier, before = _earlier_import(store, tree, top)
        merge = Merge(edit, before, top, following=False)
        reading = merge.apply(tree)
        if reading.links or path:
            store.save(Source(earlier, path, name, top, "", edit.time, len(reading.links), ""), reading)
    return Imported(**merge.counts)


def _earlier_import(store: SourceStore, tree: Tree, top: int) -> tuple[int, Reading]:
    """Exports are named by their date, so an earlier one is known by its links."""
    keys = {entry.document.key for entry in tree.entries}
    best, found = SAME_FILE, (0, Reading())
    for source in store.every():
        if source.path is None and source.top == top:
            reading = store.reading(source.id)
            old = {link.key for link in reading.links}
            if old and (share := len(old & keys) / len(old | keys)) >= best:
                best, found = share, (source.id, reading)
    return found
