"""What the owner does to the collection. Each method gives a sentence that says what happened."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from p2pagent.errors import UserError
from p2pagent.folders.access import Audience, Grant, replacing
from p2pagent.folders.document import Document, FolderPath, path_text
from p2pagent.formats.bookmarks.tree import Entry, Tree, folder_path
from p2pagent.personal.collection import Collection
from p2pagent.personal.journal import Edit, Journal
from p2pagent.storage.personal.rows import ROOT, Folder, Link, Origin, Rule


class Imported(NamedTuple):
    added: int
    folders: int  # new ones
    known: int  # already in that folder, under some spelling
    removed: int  # left out, since the owner had taken them out of that folder

    def __str__(self) -> str:
        notes = [f" {self.known:,} already there or repeated." * bool(self.known)]
        notes.append(f" {self.removed:,} left out, which you had taken out of those folders." * bool(self.removed))
        return f"Imported {counted(self.added, 'link')} and {counted(self.folders, 'folder')}." + "".join(notes)


class Editor:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def import_tree(self, tree: Tree, source: str) -> Imported:
        with self._journal.editing() as edit:
            edit.label = f"Imported {source}"
            for path in tree.folders:
                edit.folder(path)
            added: set[tuple[int, str]] = set()
            known = removed = 0
            for path, document, time in tree.entries:
                place = folder, key = edit.folder(path), document.key
                if place in added or _holds(edit.collection, folder, key):
                    known += 1
                elif edit.collection.has_seen(key, folder):
                    removed += 1
                else:
                    added.add(place)
                    edit.create(Link, folder, document, time or int(edit.time), Origin())
        return Imported(len(added), len(edit.rows) - len(added), known, removed)

    def add(self, path: FolderPath, document: Document) -> str:
        if not document.url.strip():
            raise UserError("A bookmark needs a URL or a DOI.")
        with self._journal.editing() as edit:
            folder = edit.folder(folder_path(path))
            if _holds(edit.collection, folder, document.key):
                raise UserError(f"{path_text(path)} already has {document.url}.")
            edit.create(Link, folder, document, int(edit.time), Origin())
            edit.label = f"Added {named(document)} to {path_text(path)}"
        return edit.label

    def add_folder(self, path: FolderPath) -> str:
        with self._journal.editing() as edit:
            edit.folder(folder_path(path))
            if not edit.rows:
                raise UserError(f"There is already a folder {path_text(path)}.")
            edit.label = f"Created {path_text(path)}"
        return edit.label

    def move(self, link_id: int, path: FolderPath) -> str:
        with self._journal.editing() as edit:
            link, folder = kept_link(edit.collection, link_id), edit.folder(folder_path(path))
            if _holds(edit.collection, folder, link.document.key):
                raise UserError(f"{path_text(path)} already has {link.document.url}.")
            edit.change(link, folder=folder)
            edit.create(Link, link.folder, link.document, link.added, Origin(), state="moved")
            edit.label = f"Moved {named(link.document)} to {path_text(path)}"
        return edit.label

    def retitle(self, link_ids: Sequence[int], title: str) -> str:
        with self._journal.editing() as edit:
            for link in (kept_link(edit.collection, each) for each in link_ids):
                edit.change(link, document=msgspec.structs.replace(link.document, title=title.strip()))
                edit.label = f"Renamed {named(link.document)} to {title}"
        return edit.label

    def delete(self, link_ids: Sequence[int]) -> str:
        with self._journal.editing() as edit:
            for link in (kept_link(edit.collection, each) for each in link_ids):
                edit.change(link, state="deleted")
                edit.label = f"Deleted {named(link.document)}"
        return edit.label

    def move_folder(self, folder_id: int, path: FolderPath) -> str:
        """Give a folder a new path: another name, another parent, or both."""
        if not (path := folder_path(path)):
            raise UserError("A folder needs a name.")
        with self._journal.editing() as edit:
            folder = _kept_folder(edit.collection, folder_id)
            edit.change(folder, parent=edit.folder(path[:-1]), name=path[-1])
            edit.label = f"{path_text(edit.collection.paths[folder_id])} is now {path_text(path)}"
        return edit.label

    def delete_folder(self, folder_id: int) -> str:
        with self._journal.editing() as edit:
            collection = edit.collection
            below = collection.subtree(_kept_folder(collection, folder_id).id)
            links = [link for folder in below for link in collection.links_in(folder)]
            for row in (*links, *(collection.folders[folder] for folder in below)):
                edit.change(row, state="deleted")
            edit.label = f"Deleted {path_text(collection.paths[folder_id])} with {counted(len(links), 'link')}"
        return edit.label

    def set_rule(self, folder: int | None, links: Sequence[int], grant: Grant, label: str) -> str:
        """Put a rule on a folder or on links, in place of the one that its audience had there."""
        with self._journal.editing() as edit:
            edit.label = label
            for target in _targets(folder, links):
                before = _drop_rules(edit, target, grant.audience)
                for each in replacing(before, grant):
                    edit.create(Rule, *target, each)
        return label

    def clear_rules(self, folder: int | None, links: Sequence[int], audience: Audience | None, label: str) -> str:
        with self._journal.editing() as edit:
            edit.label = label
            for target in _targets(folder, links):
                _drop_rules(edit, target, audience)
            if not edit.rows:
                raise UserError("There is no such rule there; to override one from above, add a denial.")
        return label


def export_tree(collection: Collection) -> Tree:
    links = [link for folder in collection.paths for link in collection.links_in(folder)]
    entries = [Entry(collection.paths[link.folder], link.document, link.added) for link in links]
    return Tree(list(collection.paths.values()), entries)


def kept_link(collection: Collection, link_id: int) -> Link:
    if (link := collection.links.get(link_id)) is None or not link.kept:
        raise UserError("That bookmark is no longer there.")
    return link


def named(document: Document) -> str:
    return f"“{(document.title or document.url)[:80]}”"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _kept_folder(collection: Collection, folder_id: int) -> Folder:
    if folder_id == ROOT or folder_id not in collection.paths:
        raise UserError("The top folder cannot be moved or deleted." if folder_id == ROOT else "That folder is gone.")
    return collection.folders[folder_id]


def _holds(collection: Collection, folder: int, key: str) -> bool:
    return any(link.folder == folder for link in collection.holders(key))


def _targets(folder: int | None, links: Sequence[int]) -> list[tuple[int | None, int | None]]:
    return [(None, link) for link in links] or [(folder, None)]


def _drop_rules(edit: Edit, target: tuple[int | None, int | None], audience: Audience | None) -> list[Grant]:
    there = [rule for rule in edit.collection.rules.values() if rule.kept and (rule.folder, rule.link) == target]
    dropped = [rule for rule in there if audience in (None, rule.grant.audience)]
    for rule in dropped:
        edit.change(rule, state="void")
    return [rule.grant for rule in dropped]
