"""Bringing into the collection what has changed in a file since it was last read.

Only the file's changes are made, so whatever was done here in the meantime stays: accepted suggestions, deletions,
moves and rules.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Set
from zlib import crc32

import msgspec

from p2pagent.folders.document import Document
from p2pagent.formats.bookmarks.tree import Entry, Tree
from p2pagent.personal.journal import Edit
from p2pagent.personal.merging_folders import FolderMerge
from p2pagent.storage.personal.rows import Link, Origin, Rule
from p2pagent.storage.personal.sources import ReadFolder, Reading, ReadLink

_FIELDS = Document.__struct_fields__


class Merge:
    def __init__(self, edit: Edit, before: Reading, top: int, *, following: bool, claimed: Set[int] = frozenset()):
        """Only a file that is being followed deletes, and never the links that are `claimed` by another."""
        self._edit, self._collection, self._before = edit, edit.collection, before
        self._following, self._claimed = following, claimed
        self._held: dict[tuple[int, str], int] = {}  # where this merge has put links
        self._taken: set[int] = set()  # links that already stand for an entry
        self.counts = Counter[str]()
        self._folders = FolderMerge(edit, before, top, following, self.counts)

    def apply(self, tree: Tree) -> Reading:
        ids = self._folders.apply(tree)
        entries: dict[tuple[int, str], Entry] = {}
        for entry in tree.entries:
            entries.setdefault((ids[entry.folder], entry.document.key), entry)
        self.counts["known"] += len(tree.entries) - len(entries)
        paired, gone = self._pair_links(entries)
        self._taken = {old.id for old in paired.values()}
        links = []
        for place, entry in entries.items():
            old, content = paired.get(place), _content(entry.document)
            link = self._update(old, place[0], entry.document, content) if old else self._add(place[0], entry)
            links.append(ReadLink(*place, entry.mark, content, link))
        former = [x for x in (*self._before.folders, *self._before.former) if x.id not in self._folders.present]
        if self._following:
            self._delete(gone)
            self._folders.delete_vanished()
        self._folders.take_freed_names()
        return Reading([ReadFolder(p, tree.marks.get(p, ""), ids[p]) for p in ids if p], links, former)

    def _pair_links(self, entries: dict[tuple[int, str], Entry]) -> tuple[dict[tuple[int, str], ReadLink], list[int]]:
        """What each entry was before, and the links that no entry is any more."""
        links, paired = self._collection.links, {}
        free = [x for x in self._before.links if self._following or (x.id and links[x.id].state != "void")]
        names: list[Callable[[int, str, str], Hashable]] = [
            lambda folder, key, mark: (folder, key),
            lambda folder, key, mark: key,
            lambda folder, key, mark: mark,
        ]
        for name in names:
            waiting = defaultdict(list)
            for old in free:
                waiting[name(old.folder, old.key, old.mark)].append(old)
            for place, entry in entries.items() if free else ():
                if place not in paired and (wanted := name(*place, entry.mark)) and waiting.get(wanted):
                    paired[place] = waiting[wanted].pop(0)
            free = [old for olds in waiting.values() for old in olds]
        return paired, [old.id for old in free]

    def _holder(self, folder: int, key: str) -> int:
        there = (self._edit.latest(link) for link in self._collection.holders(key))
        return self._held.get((folder, key)) or next((x.id for x in there if x.kept and x.folder == folder), 0)

    def _update(self, old: ReadLink, folder: int, document: Document, content: bytes) -> int:
        if (link := self._collection.links.get(old.id)) is None or not link.kept:
            self.counts["removed"] += 1
            return old.id
        link = self._edit.latest(link)
        if content != old.content:  # only the fields that changed there, since others may have been edited here
            differ = [n for at, n in enumerate(_FIELDS) if content[4 * at :][:4] != old.content[4 * at :][:4]]
            link = self._edit.change(link, document=link.document.changed(**{n: getattr(document, n) for n in differ}))
            self.counts["edited"] += 1
        if folder not in (old.folder, link.folder):
            return self._move(link, folder)
        self.counts["known" if link.folder == folder else "removed"] += content == old.content
        return link.id

    def _move(self, link: Link, folder: int) -> int:
        self.counts["moved"] += 1
        if there := self._holder(folder, link.document.key):
            self._edit.change(link, state="moved")
            self._carry_denials(link, there)
            return there
        self._folders.revive(folder)
        self._edit.change(link, folder=folder)
        self._held[folder, link.document.key] = link.id
        if link.folder in self._folders.present:
            self._edit.create(Link, link.folder, link.document, link.added, Origin(), state="moved")
        elif folder not in self._collection.paths:
            # Its folder vanished and a new one appeared: perhaps a renaming that could not be recognised.
            for above in (x for x in self._collection.ancestry(link.folder) if x not in self._folders.present):
                for grant in self._collection.folder_grants.get(above, ()):
                    if not grant.allow and (rule := (folder, None, grant)) not in self._edit.new_rules():
                        self._edit.create(Rule, *rule)
        return link.id

    def _carry_denials(self, link: Link, to: int) -> None:
        for grant in self._collection.link_grants.get(link.id, ()):
            if not grant.allow:
                self._edit.create(Rule, None, to, grant)

    def _add(self, folder: int, entry: Entry) -> int:
        collection, key = self._collection, entry.document.key
        if there := self._holder(folder, key):
            self.counts["known"] += 1
            self._taken.add(there)
            return there
        just_saved = self._following  # which overrules an earlier decision here
        if not just_saved and collection.has_seen(key, folder):
            self.counts["removed"] += 1
            return 0
        self._folders.revive(folder)
        copies = collection.copies(key)
        unused = [link for link in copies if link.id not in self._taken and link.id not in self._claimed]
        if just_saved and (link := next((x for x in unused if x.kept and x.origin.offered_by), None)):
            self._move(link, folder)  # an accepted suggestion, now saved where the owner wants it
        elif just_saved and (link := next((x for x in unused if x.state == "deleted"), None)):
            self._edit.change(link, state="kept", folder=folder, document=entry.document)
            self.counts["added"] += 1
        else:
            link = self._edit.create(Link, folder, entry.document, entry.added or int(self._edit.time), Origin())
            self.counts["added"] += 1
            for copy in copies:
                self._carry_denials(copy, link.id)
        self._taken.add(link.id)
        self._held[folder, key] = link.id
        return link.id

    def _delete(self, links: list[int]) -> None:
        collection, edit = self._collection, self._edit
        for link in (edit.latest(collection.links[each]) for each in links if each):
            if link.kept and link.id not in self._taken and link.id not in self._claimed:
                edit.change(link, state="deleted")
                self.counts["deleted"] += 1


def _content(document: Document) -> bytes:
    return b"".join(crc32(repr(value).encode()).to_bytes(4) for value in msgspec.structs.astuple(document))
