"""The part of a merge that makes, renames, moves and deletes folders."""

from collections import Counter
from typing import Any

from p2pagent.folders.document import FolderPath, unused_path
from p2pagent.formats.bookmarks.tree import Tree
from p2pagent.personal.journal import Edit
from p2pagent.personal.matching import match_folders
from p2pagent.storage.personal.rows import ROOT, Folder
from p2pagent.storage.personal.sources import Reading


class FolderMerge:
    def __init__(self, edit: Edit, before: Reading, top: int, following: bool, counts: Counter[str]) -> None:
        self._edit, self._before, self._top, self._following, self._counts = edit, before, top, following, counts
        self._folders = edit.collection.folders | {r.id: r for r in edit.rows.values() if isinstance(r, Folder)}
        self._named = {(f.parent, f.name): f.id for f in self._folders.values() if f.kept}
        self._crowded_out: dict[int, str] = {}  # folders that could not have their name
        self.present: set[int] = set()  # folders that the file has

    def apply(self, tree: Tree) -> dict[FolderPath, int]:
        """Gives the folder that each of the file's paths is."""
        matched = match_folders(self._before, tree)
        ids: dict[FolderPath, int] = {(): self._top}
        old_ids = {(): self._top} | {each.path: each.id for each in (*self._before.former, *self._before.folders)}
        returned = {each.id for each in self._before.former}
        self.present = {self._top, *(each.id for each in matched.values())}
        for path in tree.every_folder():
            parent, name, old = ids[path[:-1]], path[-1], matched.get(path)
            if old is None:
                there = self._named.get((parent, name))
                ids[path] = there if there and there not in self.present else self._create_folder(parent, name)
                self.present.add(ids[path])
                continue
            folder = self._folders[old.id]
            ids[path] = folder.id
            changes: dict[str, Any] = {"name": name} if name != old.path[-1] else {}
            if parent != old_ids.get(old.path[:-1]) and folder.id not in self._ancestry(parent):
                changes["parent"] = parent
            if folder.id in returned:
                changes["name"] = name
            if changes or (folder.state == "void" and not self._following):
                self._counts["renamed" if folder.kept else "folders"] += 1
                self._put_folder(folder, **changes)
        return ids

    def _ancestry(self, folder: int) -> list[int]:
        return [] if folder == ROOT else [folder, *self._ancestry(self._folders[folder].parent)]

    def _free_name(self, parent: int, name: str) -> str:
        if (parent, name) not in self._named:
            return name
        return unused_path((name,), {(each,) for above, each in self._named if above == parent})[0]

    def _create_folder(self, parent: int, name: str) -> int:
        self.revive(parent)
        folder = self._edit.create(Folder, parent, self._free_name(parent, name))
        self._folders[folder.id], self._named[parent, folder.name] = folder, folder.id
        self._counts["folders"] += 1
        self._crowded_out |= {folder.id: name} if folder.name != name else {}
        return folder.id

    def _put_folder(self, folder: Folder, **changes: Any) -> None:
        parent = changes.get("parent", folder.parent)
        self.revive(parent)
        if folder.kept:
            del self._named[folder.parent, folder.name]
        wanted = changes.get("name", folder.name)
        if (name := self._free_name(parent, wanted)) != wanted:
            self._crowded_out[folder.id] = wanted
        self._folders[folder.id] = self._edit.change(folder, state="kept", parent=parent, name=name)
        self._named[parent, name] = folder.id

    def revive(self, folder: int) -> None:
        """A deleted folder that is needed again comes back with its rules."""
        if folder != ROOT and not self._folders[folder].kept:
            self._put_folder(self._folders[folder])

    def delete_vanished(self) -> None:
        """One that holds something which the file never had, such as an accepted suggestion, stays."""
        edit = self._edit
        for folder in (self._folders[x.id] for x in reversed(self._before.folders) if x.id not in self.present):
            held = (edit.latest(link) for link in edit.collection.links_in(folder.id))
            in_use = any(link.kept and link.folder == folder.id for link in held)
            if folder.kept and not in_use and all(parent != folder.id for parent, _ in self._named):
                self._folders[folder.id] = edit.change(folder, state="deleted")
                del self._named[folder.parent, folder.name]
                self._counts["deleted_folders"] += 1

    def take_freed_names(self) -> None:
        for folder, name in self._crowded_out.items():
            if (self._folders[folder].parent, name) not in self._named and self._folders[folder].kept:
                self._put_folder(self._folders[folder], name=name)
