"""The owner's collection, held in memory and kept level with the store."""

from collections import defaultdict
from typing import Self

from p2pagent.documents.urls import url_key
from p2pagent.errors import UserError
from p2pagent.folders.access import Grant
from p2pagent.folders.document import FolderPath, path_text
from p2pagent.storage.personal.collection import CollectionStore
from p2pagent.storage.personal.rows import ROOT, Folder, Link, Rule


class Collection:
    """Other processes edit the store too, so take `current()` at the start of each piece of work."""

    def __init__(self, store: CollectionStore) -> None:
        self.store = store
        self.revision = 0
        self.folders: dict[int, Folder] = {}  # these three hold every row, whatever its state
        self.links: dict[int, Link] = {}
        self.rules: dict[int, Rule] = {}
        self._kept: dict[int, dict[int, Link]] = defaultdict(dict)
        self._negative: dict[int, Link] = {}
        self._by_key: dict[str, dict[int, Link]] = defaultdict(dict)
        self._index_folders()

    def current(self) -> Self:
        with self.store.database.transaction(write=False):
            if (revision := self.store.revision()) != self.revision:
                for link in self.store.changed(Link, self.revision):
                    self._index_link(link)
                folders, rules = self.store.changed(Folder, self.revision), self.store.changed(Rule, self.revision)
                if folders or rules:
                    self.folders |= {folder.id: folder for folder in folders}
                    self.rules |= {rule.id: rule for rule in rules}
                    self._index_folders()
                self.revision = revision
        return self

    def _index_link(self, link: Link) -> None:
        if old := self.links.get(link.id):
            self._negative.pop(old.id, None)
            self._kept[old.folder].pop(old.id, None)
            del self._by_key[old.document.key][old.id]
        self.links[link.id] = self._by_key[link.document.key][link.id] = link
        if link.kept:
            held = self._kept[link.folder]
            in_order = link.id > next(reversed(held), 0)
            held[link.id] = link
            if not in_order:  # the same order as after a restart
                self._kept[link.folder] = dict(sorted(held.items()))
        elif link.state != "void":
            self._negative[link.id] = link

    def _index_folders(self) -> None:
        self.children: dict[int, list[int]] = defaultdict(list)
        for folder in self.folders.values():
            if folder.kept:
                self.children[folder.parent].append(folder.id)
        self.paths: dict[int, FolderPath] = {ROOT: ()}  # each folder directly before those within it
        for below in self.subtree(ROOT)[1:]:
            self.paths[below] = (*self.paths[self.folders[below].parent], self.folders[below].name)
        self.ids = {path: folder for folder, path in self.paths.items()}
        self.folder_grants: dict[int, list[Grant]] = {}
        self.link_grants: dict[int, list[Grant]] = {}
        for rule in self.rules.values():
            if rule.kept and rule.link is not None:
                self.link_grants.setdefault(rule.link, []).append(rule.grant)
            elif rule.kept and rule.folder is not None:
                self.folder_grants.setdefault(rule.folder, []).append(rule.grant)

    def subtree(self, folder: int) -> list[int]:
        return [folder, *(below for child in self.children.get(folder, ()) for below in self.subtree(child))]

    def ancestry(self, folder: int) -> list[int]:
        """A folder, its parent, and so on to the root."""
        return [ROOT] if folder == ROOT else [folder, *self.ancestry(self.folders[folder].parent)]

    def links_in(self, folder: int) -> list[Link]:
        return list(self._kept[folder].values())

    def topics(self) -> list[int]:
        """The folders that documents are filed in: all but those that only hold other folders."""
        return [f for f in self.paths if self._kept[f] or (f != ROOT and not self.children.get(f))]

    def holders(self, key: str) -> list[Link]:
        return [link for link in self._by_key.get(key, {}).values() if link.kept]

    def copies(self, key: str) -> list[Link]:
        """Kept or not."""
        return [link for link in self._by_key.get(key, {}).values() if link.state != "void"]

    def has_seen(self, key: str, folder: int | None = None) -> bool:
        """Whether the owner has a document, or has had it or turned it down, anywhere or in one folder."""
        return any(folder in (None, link.folder) for link in self.copies(key))

    def unwanted_keys(self) -> set[str]:
        return {link.document.key for link in self._negative.values()}

    def negatives(self) -> list[Link]:
        """Examples of what does not belong in a folder, oldest first. Putting a link back cancels one."""
        return [
            link
            for link in sorted(self._negative.values(), key=lambda link: (link.revision, link.id))
            if link.folder in self.paths and all(held.folder != link.folder for held in self.holders(link.document.key))
        ]

    def find_folder(self, path: FolderPath) -> int:
        """By its whole path or, in any letter case, by an end of it that only one folder has."""
        if path in self.ids:
            return self.ids[path]
        wanted = [name.casefold() for name in path]
        found = [each for each in self.ids if [name.casefold() for name in each[-len(path) :]] == wanted]
        if len(found) > 1:
            raise UserError(f"Several folders are called {path_text(path)}: {', '.join(map(path_text, found[:5]))}.")
        if not found:
            raise UserError(f"There is no folder {path_text(path)}; `bookmarks folders` lists them.")
        return self.ids[found[0]]

    def find_links(self, url: str, folder: int | None = None) -> list[Link]:
        found = [link for link in self.holders(url_key(url)) if folder in (None, link.folder)]
        if not found:
            where = "" if folder is None else f" in {path_text(self.paths[folder])}"
            raise UserError(f"There is no bookmark for {url}{where}.")
        return found
