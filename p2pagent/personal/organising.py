"""Proposals for a tidier collection. Nothing changes until the owner accepts one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Literal

import msgspec

from p2pagent.errors import UserError
from p2pagent.folders.document import FolderPath, parse_path, path_text, unused_path
from p2pagent.formats.bookmarks.tree import folder_path
from p2pagent.personal.collection import Collection
from p2pagent.personal.journal import Journal
from p2pagent.personal.messages import digest
from p2pagent.personal.models import measure
from p2pagent.personal.wording import counted, named
from p2pagent.settings.personal import Personal
from p2pagent.storage.personal.rows import ROOT, Link, Origin
from p2pagent.storage.personal.sources import SourceStore

LARGEST_PILE = 3000  # links sorted at once, the latest first; the work grows with the cube
PILE = 100  # links, from which any folder is a pile; so is the top, and a folder with most of the collection
MOST = 0.6  # of the collection
_DECLINED = "declined"


class Proposal(msgspec.Struct, frozen=True):
    kind: Literal["folder", "misfiled", "duplicate"]
    links: list[int]
    folder: int  # where they are
    to: int  # where they would go, or where the other copy is; for a new folder, its parent
    name: str = ""  # of the new folder

    @property
    def id(self) -> str:
        return digest(self).hex()[:6]

    def verdicts(self) -> list[str]:
        return [_verdict(self.kind, link, self.to) for link in self.links]


def _verdict(kind: str, link: int, to: int) -> str:
    return f"{kind} {link} {to}"


class Organising:
    def __init__(self, collection: Collection, journal: Journal, settings: Personal) -> None:
        self._collection, self._journal, self._settings = collection, journal, settings
        self._database = collection.store.database
        self._notes = SourceStore(self._database)

    def prepare(self, pile: int | None = None) -> Callable[[], list[Proposal]]:
        """The work of looking over everything, or of splitting one folder. Any thread may do it."""
        collection, declined = self._collection.current(), self._notes.notes(_DECLINED)
        links = [link for folder in collection.paths for link in collection.links_in(folder)]
        paths, sizes = dict(collection.paths), {f: len(collection.links_in(f)) for f in collection.paths}
        piles = [f for f, size in sizes.items() if f == ROOT or size >= PILE or size > max(10, len(links) * MOST)]
        # Where the owner has taken a link out, or turned it down, it is not proposed to go.
        unwanted = collection.negatives()
        declined |= {
            _verdict("misfiled", x.id, out.folder) for out in unwanted for x in collection.holders(out.document.key)
        }

        def work() -> list[Proposal]:
            found = self._propose(links, paths, piles if pile is None else [pile]) if links else ()
            found = (each for each in found if pile in (None, each.folder))
            return [x for x in found if len(declined.intersection(x.verdicts())) <= len(x.links) / 2]

        return work

    def _propose(self, links: list[Link], paths: dict[int, FolderPath], piles: list[int]) -> Iterator[Proposal]:
        from p2pagent.folders import organising  # loads numpy, which most commands do without
        from p2pagent.folders.vectors import Space

        documents, folders = [link.document for link in links], list(paths)
        vectors = Space(measure(self._settings, self._database)).fit(documents)
        number = {folder: at for at, folder in enumerate(folders)}
        fits = organising.fits(vectors, [number[link.folder] for link in links], len(folders))
        copies: dict[str, list[int]] = defaultdict(list)
        for row, document in enumerate(documents):
            copies[document.key].append(row)
        single = {rows[0] for rows in copies.values() if len(rows) == 1}
        moves = {row: folders[fits.where[row]] for row in organising.misfiled(fits) if row in single}
        moves = {row: to for row, to in moves.items() if to not in piles}
        taken = set(paths.values())
        for pile in piles:
            rows = [row for row in sorted(single - moves.keys()) if links[row].folder == pile][-LARGEST_PILE:]
            groups = organising.topics(vectors[rows])
            for group, label in zip(groups, organising.labels([documents[row] for row in rows], groups), strict=True):
                if label:
                    taken.add(path := unused_path((*paths[pile], label), taken))
                    yield Proposal("folder", [links[rows[at]].id for at in group], pile, pile, path[-1])
        for row, to in moves.items():
            yield Proposal("misfiled", [links[row].id], links[row].folder, to)
        for rows in copies.values():
            best, *spare = sorted(rows, key=lambda row: (links[row].folder in piles, -fits.own[row]))
            yield from (Proposal("duplicate", [links[row].id], links[row].folder, links[best].folder) for row in spare)

    def save(self, proposals: list[Proposal]) -> None:
        self._database.set_fact("bookmark_proposals", msgspec.msgpack.encode(proposals))

    def _stored(self) -> list[Proposal]:
        stored = self._database.fact("bookmark_proposals")
        return msgspec.msgpack.decode(stored, type=list[Proposal]) if stored else []

    def standing(self) -> list[tuple[Proposal, list[Link]]]:
        """As last proposed, each with those of its links to which it still applies."""
        collection, declined, found = self._collection.current(), self._notes.notes(_DECLINED), []
        for each in self._stored():
            links = [link for link in map(collection.links.__getitem__, each.links) if link.kept]
            links = [link for link in links if link.folder == each.folder]
            if each.kind != "folder":
                is_there = any(x.folder == each.to for link in links for x in collection.holders(link.document.key))
                links *= is_there == (each.kind == "duplicate")
            if links and each.to in collection.paths and not declined.issuperset(each.verdicts()):
                found.append((each, links))
        return found

    def judge(self, proposal_id: str, accept: bool, name: str | None = None) -> str:
        """`name` is for a new folder, in place of the one proposed."""
        with self._journal.editing() as edit:
            found = next((pair for pair in self.standing() if pair[0].id == proposal_id), None)
            if found is None:
                raise UserError(f"There is no proposal {proposal_id} now; `bookmarks organise` lists them.")
            (proposal, links), paths = found, edit.collection.paths
            if not accept:
                for verdict in proposal.verdicts():
                    self._notes.note(_DECLINED, verdict)
                return "That will not be proposed again"
            if proposal.kind == "duplicate":
                edit.change(links[0], state="moved")
                edit.label = f"Removed the copy of {named(links[0].document)} in {path_text(paths[proposal.folder])}"
                return edit.label
            below = parse_path(name or "") or (proposal.name,) if proposal.kind == "folder" else ()
            path = folder_path((*paths[proposal.to], *below))
            for link in links:
                edit.change(link, folder=edit.folder(path))
                if proposal.kind == "misfiled":
                    edit.create(Link, link.folder, link.document, link.added, Origin(), state="moved")
            what = named(links[0].document) if len(links) == 1 else counted(len(links), "link")
            edit.label = f"Moved {what} to {path_text(path)}"
        return edit.label
