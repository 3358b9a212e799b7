"""What the owner does to the collection. Each method gives a sentence that says what happened."""

from collections.abc import Sequence

from p2pagent.errors import UserError
from p2pagent.folders.access import Audience, Grant, replacing
from p2pagent.folders.document import Document, FolderPath, path_text
from p2pagent.formats.bookmarks.tree import Entry, Tree, folder_path
from p2pagent.personal.collection import Collection
from p2pagent.personal.importing import Imported, import_tree
from p2pagent.personal.journal import Edit, Journal
from p2pagent.personal.wording import counted, named
from p2pagent.storage.personal.rows import ROOT, Folder, Link, Origin, Rule


class Editor:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def import_tree(self, tree: Tree, source: str) -> Imported:
        return import_tree(self._journal, tree, source)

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
                edit.change(link, document=link.document.changed(title=title.strip()))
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


def export_tree(collection: Collection, top: int = ROOT, accepted: bool = False) -> Tree:
    """A folder with all below it, or only the suggestions accepted there."""
    folders = collection.subtree(top)
    links = [x for folder in folders for x in collection.links_in(folder) if x.origin.offered_by or not accepted]
    entries = [Entry(collection.paths[link.folder], link.document, link.added) for link in links]
    return Tree([] if accepted else [collection.paths[folder] for folder in folders], entries)


def kept_link(collection: Collection, link_id: int) -> Link:
    if (link := collection.links.get(link_id)) is None or not link.kept:
        raise UserError("That bookmark is no longer there.")
    return link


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
