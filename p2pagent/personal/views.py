"""What one member may see of the collection. Everything sent to a member is made from its view alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from p2pagent.folders.access import Audience, Grant, Position, Standing, permits, standing
from p2pagent.folders.document import FolderPath, unused_path
from p2pagent.folders.summaries import summary
from p2pagent.network.roster import Roster
from p2pagent.peers.directory import Directory
from p2pagent.personal.collection import Collection
from p2pagent.personal.messages import PAGE_SIZE, Page, Question, Shared, can_travel, digest
from p2pagent.storage.personal.rows import ROOT, Link


@dataclass(frozen=True)
class Visible:
    """A folder as a member sees it."""

    path: FolderPath  # without the folders above it that the member may not read
    links: list[Link]
    writable: bool = False
    open: bool = False

    @cached_property
    def documents(self) -> tuple[Shared, ...]:
        return tuple(Shared.of(link.document) for link in self.links if can_travel(link.document))

    @cached_property
    def summary(self) -> tuple[str, ...]:
        return summary(self.path, self.documents)

    @cached_property
    def question(self) -> Question:
        return Question(self.path, self.summary, self.documents[-PAGE_SIZE:])

    @cached_property
    def pages(self) -> list[Page]:
        starts = range(0, len(self.documents) or int(self.writable), PAGE_SIZE)
        return [
            Page(self.path, self.documents[start : start + PAGE_SIZE], number, self.writable, self.open)
            for number, start in enumerate(starts)
        ]

    @cached_property
    def suppliers(self) -> list[str]:
        return [member for link in self.links for member in link.origin.openly_by]

    @cached_property
    def name_digest(self) -> bytes:
        return digest(self.path)


@dataclass(frozen=True)
class View:
    name: str  # the same for all members to whom the same rules apply
    revision: int
    folders: dict[int, Visible]  # single bookmarks from unreadable folders are shown in the root
    readable: frozenset[int]

    def pages(self, want: Iterable[bytes], everything: bool) -> list[Page]:
        """Of the folders whose paths have these digests, or of all."""
        wanted = set(want)
        return [page for f in self.folders.values() if everything or f.name_digest in wanted for page in f.pages]

    @cached_property
    def offered(self) -> tuple[bytes, ...]:
        """The digests of the paths of the folders that can be fetched."""
        return tuple(folder.name_digest for folder in self.folders.values() if folder.pages)

    @cached_property
    def topics(self) -> frozenset[int]:
        """The folders to ask this member about: all but those that, as it sees them, only hold other folders."""
        parents = {(), *(folder.path[:-1] for folder in self.folders.values())}
        folders = ((key, self.folders[key]) for key in self.readable)
        return frozenset(key for key, folder in folders if folder.documents or folder.path not in parents)


class Views:
    def __init__(self, collection: Collection, directory: Directory) -> None:
        self._collection = collection
        self._directory = directory
        self._made: dict[str, View] = {}
        self._all: tuple[object, dict[str, View]] = None, {}

    def state(self) -> object:
        """Changes whenever any view may have."""
        rosters = [roster.digest for roster in self._directory.rosters.values()]
        return self._collection.current().revision, rosters, list(self._directory.peers())

    def _standing(self, member: str) -> Standing:
        if self._directory.peer(member) is None:
            return {}
        return standing(member, _positions(member, self._directory.rosters.values()))

    def of(self, member: str) -> View:
        return self._seen_from(self._standing(member), self._collection.current())

    def of_all(self) -> dict[str, View]:
        """For each peer."""
        if (state := self.state()) != self._all[0]:
            self._all = state, self._of_each_peer()
            self._made = {view.name: view for view in self._all[1].values()}  # no one has the others any more
        return self._all[1]

    def _of_each_peer(self) -> dict[str, View]:
        """Those with the same roles and no rule of their own are worked out once."""
        collection, rosters = self._collection.current(), self._directory.rosters.values()
        singled_out = {audience.name for audience in _ruled(collection) if audience.kind == "member"}
        alike: dict[object, View] = {}
        views = {}
        for member in self._directory.peers():
            roles = tuple(r.members[member].roles if member in r.members else None for r in rosters)
            if (kind := member if member in singled_out else roles) not in alike:
                alike[kind] = self._seen_from(standing(member, _positions(member, rosters)), collection)
            views[member] = alike[kind]
        return views

    def _seen_from(self, place: Standing, collection: Collection) -> View:
        ruled = _ruled(collection) & place.keys()
        name = digest(sorted((audience, sorted(place[audience] & ruled)) for audience in ruled)).hex()
        before = self._made.get(name)
        if before is None or before.revision != collection.revision:
            self._made[name] = _view(name, collection, place, before)
        return self._made[name]


def _positions(member: str, rosters: Iterable[Roster]) -> list[Position]:
    return [Position(r.group, r.members[member].roles, r.role_parents) for r in rosters if member in r.members]


def _ruled(collection: Collection) -> set[Audience]:
    return {rule.grant.audience for rule in collection.rules.values() if rule.kept}


def _view(name: str, collection: Collection, member: Standing, before: View | None) -> View:
    ruled: dict[int, list[Link]] = {}
    for link_id in sorted(collection.link_grants):
        if (link := collection.links[link_id]).kept:
            ruled.setdefault(link.folder, []).append(link)
    chains: dict[int, list[list[Grant]]] = {}
    folders: dict[int, Visible] = {}
    taken: set[FolderPath] = set()
    singles: list[Link] = []
    for folder, path in collection.paths.items():
        parent = collection.folders[folder].parent if path else None
        above = [] if parent is None else chains[parent]
        chain = chains[folder] = (
            [collection.folder_grants[folder], *above] if folder in collection.folder_grants else above
        )
        own = {
            link.id: permits("read", [collection.link_grants[link.id], *chain], member)
            for link in ruled.get(folder, ())
        }
        if not permits("read", chain, member):
            singles += [collection.links[link_id] for link_id, allowed in own.items() if allowed]
            continue
        links = collection.links_in(folder)
        links = [link for link in links if own.get(link.id, True)] if own else links
        shown = unused_path((*(folders[parent].path if parent in folders else ()), *path[-1:]), taken)
        taken.add(shown)
        is_open = _is_open(chain) and not any(own.values())
        folders[folder] = Visible(shown, links, permits("modify", chain, member), is_open)
    readable = frozenset(folders)
    if singles:
        root = folders.get(ROOT, Visible((), []))
        folders[ROOT] = Visible((), sorted(root.links + singles, key=lambda link: link.id), root.writable)
    for folder, old in before.folders.items() if before else ():
        if folders.get(folder) == old:
            folders[folder] = old  # with all that it has worked out
    return View(name, collection.revision, folders, readable)


def _is_open(chain: Iterable[Iterable[Grant]]) -> bool:
    """Shared with a whole group, and denied to no one."""
    grants = [grant for level in chain for grant in level if grant.allow or grant.right == "read"]
    return all(grant.allow for grant in grants) and any(grant.audience.kind == "group" for grant in grants)
