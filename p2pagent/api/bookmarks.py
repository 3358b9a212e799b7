"""A personal agent in Python: no event loop or server needed."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from p2pagent.api.session import Session
from p2pagent.errors import UserError
from p2pagent.folders.access import Grant, Right
from p2pagent.folders.document import Document, FolderPath, parse_path
from p2pagent.formats.bookmarks import WRITERS, read_file
from p2pagent.formats.bookmarks.tree import split_keywords
from p2pagent.formats.files import FilePath
from p2pagent.peers.directory import Peer
from p2pagent.personal import reports
from p2pagent.personal.agent import PersonalAgent
from p2pagent.personal.editor import export_tree
from p2pagent.personal.feeds import feed
from p2pagent.personal.importing import Imported
from p2pagent.personal.sharing import Target
from p2pagent.progress import Progress
from p2pagent.storage.database import StorageError

if TYPE_CHECKING:
    from p2pagent.personal.reading import Fetched

FolderName = str | Sequence[str]  # "A/B" or ["A", "B"]


class Bookmarks(Session):
    """Methods that change something give a sentence that says what they did."""

    @cached_property
    def agent(self) -> PersonalAgent:
        return PersonalAgent(self.membership, self.home.settings.personal)

    def __exit__(self, *_: object) -> None:
        try:
            if agent := vars(self).get("agent"):
                with suppress(StorageError):  # the work itself is done, and the next command tries again
                    agent.meanings.prune()
        finally:
            self.close()

    def import_file(self, path: FilePath) -> Imported:
        tree = read_file(path)
        imported = self.agent.editor.import_tree(tree, Path(path).name)
        self.agent.models.own()
        return imported

    def watch(self, path: FilePath | None = None, into: FolderName | None = None) -> list[str]:
        """Start following a file or profile, or else those that are found. `catch_up` makes their later changes."""
        found = self.agent.sources.find(None if path is None else Path(path))()
        return self.agent.sources.follow(found, None if into is None else _path(into))

    def catch_up(self, *, at_once: bool = False, trusting: bool = False) -> list[str]:
        """Read the followed files that have changed, or `at_once` all. `trusting` lets many links vanish together."""
        sources = self.agent.sources
        lines = [sources.take(look, trusting, repeat=at_once) for look in sources.look(at_once)()]
        return [line for line in lines if line]

    def unwatch(self, source: str) -> str:
        return self.agent.sources.unfollow(source)

    def sources(self) -> list[reports.SourceLine]:
        return reports.source_lines(self.agent)

    def export(self, format: str = "html", folder: FolderName = (), *, accepted: bool = False) -> str:
        if format not in WRITERS:
            raise UserError(f"The formats are {', '.join(WRITERS)}; there is no {format!r}.")
        return WRITERS[format](export_tree(self.agent.collection.current(), self._folder(folder), accepted))

    def feed(self, folder: FolderName = ()) -> str:
        self.agent.suggesting.refresh()
        return feed(self.agent, self._folder(folder))

    def fetch(
        self,
        folder: FolderName = (),
        *,
        again: bool = False,
        allow_private: bool = False,
        progress: Progress = lambda done, total: None,
    ) -> "Fetched":
        from p2pagent.personal.reading import fetch_pages  # loads aiohttp

        return self.converse(fetch_pages(self.agent, self._within(folder), again, allow_private, progress))

    def organise(self, folder: FolderName | None = None) -> list[reports.ProposalLine]:
        """Make new proposals: for everything, or to split one folder."""
        organising = self.agent.organising
        organising.save(organising.prepare(None if folder is None else self._folder(folder))())
        return self.proposals()

    def proposals(self) -> list[reports.ProposalLine]:
        return reports.proposal_lines(self.agent)

    def accept_proposal(self, proposal: str, name: str | None = None) -> str:
        return self.agent.organising.judge(proposal, True, name)

    def reject_proposal(self, proposal: str) -> str:
        return self.agent.organising.judge(proposal, False)

    def links(self, folder: FolderName = ()) -> list[reports.Bookmark]:
        """In a folder and those within it."""
        folders, collection = self._within(folder), self.agent.collection
        return [reports.Bookmark.of(collection.paths[f], x.document) for f in folders for x in collection.links_in(f)]

    def folders(self) -> list[reports.FolderLine]:
        self.agent.suggesting.refresh()
        return reports.folder_lines(self.agent)

    def classify(self, url: str, title: str = "", description: str = "") -> list[reports.Guess]:
        return reports.guesses(self.agent, Document(url, title, description))

    def add(
        self,
        url: str,
        folder: FolderName | None = None,
        title: str = "",
        description: str = "",
        keywords: Sequence[str] = (),
    ) -> str:
        """With no folder, the link goes where the classifier puts it, or else at the top."""
        if folder is None:
            folder = next((guess.folder for guess in self.classify(url, title, description)), ())
        words = split_keywords(keywords) if isinstance(keywords, str) else tuple(keywords)
        return self.agent.editor.add(_path(folder), Document(url.strip(), title, description, words))

    def move(self, url: str, to: FolderName, folder: FolderName | None = None) -> str:
        first, *others = self._links(url, folder)
        if others:
            raise UserError(f"{url} is in several folders; name the one to move it from.")
        return self.agent.editor.move(first, _path(to))

    def rename(self, url: str, title: str, folder: FolderName | None = None) -> str:
        return self.agent.editor.retitle(self._links(url, folder), title)

    def delete(self, url: str, folder: FolderName | None = None) -> str:
        return self.agent.editor.delete(self._links(url, folder))

    def add_folder(self, folder: FolderName) -> str:
        return self.agent.editor.add_folder(_path(folder))

    def move_folder(self, folder: FolderName, new_path: FolderName) -> str:
        return self.agent.editor.move_folder(self._folder(folder), _path(new_path))

    def delete_folder(self, folder: FolderName) -> str:
        return self.agent.editor.delete_folder(self._folder(folder))

    def undo(self, action: int | None = None) -> str:
        return f"Undid: {self.agent.journal.undo(action)}"

    def share(
        self,
        folder: FolderName | None = None,
        *,
        url: str | None = None,
        right: Right = "read",
        allow: bool = True,
        **audience: str | None,
    ) -> str:
        """Put a rule on a folder or a bookmark, for a `member`, a `role`, or else the whole `group`."""
        sharing = self.agent.sharing
        if right not in ("read", "modify") or (url and right == "modify"):
            raise UserError("The right must be read or, for a folder, modify.")
        return sharing.set(self._target(folder, url), Grant(sharing.audience(**audience), right, allow))

    def unshare(self, folder: FolderName | None = None, *, url: str | None = None, **audience: str | None) -> str:
        """Remove the rule for one audience from a folder or bookmark, or else all its rules."""
        sharing = self.agent.sharing
        whose = sharing.audience(**audience) if any(name is not None for name in audience.values()) else None
        return sharing.clear(self._target(folder, url), whose)

    def rules(self) -> list[reports.RuleLine]:
        return reports.rule_lines(self.agent)

    def readers(self, folder: FolderName | None = None, *, url: str | None = None) -> list[str]:
        return reports.readers(self.agent, self._target(folder, url))

    def seen_by(self, member: str) -> list[reports.SharedFolder]:
        return reports.seen_by(self.agent, self.agent.node.directory.find_member(member).id)

    def sync(self) -> dict[str, str | None]:
        """Contact the members now. Gives for each name what went wrong, or None."""
        if not self.agent.node.directory.rosters:
            raise UserError("This agent is in no group; use `group create` or `group join` first.")
        self.catch_up()
        problems, names = self.converse(self.agent.sync()), reports.member_names(self.agent)
        self.agent.meanings.prune()
        return {names.get(member, member): problem for member, problem in problems.items()}

    def suggestions(self, folder: FolderName = ()) -> list[reports.Suggestion]:
        self.agent.suggesting.refresh()
        return reports.suggestions(self.agent, self._within(folder))

    def accept(self, url: str, folder: FolderName | None = None, into: FolderName | None = None) -> str:
        place = None if folder is None else self._folder(folder)
        return self.agent.suggesting.judge(url, True, place, None if into is None else _path(into))

    def reject(self, url: str, folder: FolderName | None = None) -> str:
        return self.agent.suggesting.judge(url, False, None if folder is None else self._folder(folder))

    def community(self, folder: FolderName = ()) -> list[reports.Colleague]:
        self.agent.suggesting.refresh()
        return reports.colleagues(self.agent, self._within(folder))

    def sent(self, member: str | None = None) -> list[reports.Disclosure]:
        return reports.disclosures(self.agent, member and self.agent.node.directory.find_member(member).id)

    def browse(self, member: str) -> list[reports.SharedFolder]:
        """Fetch and give all that a member shares with you."""
        peer = self._peer(member)
        self.converse(self.agent.asking.browse(peer))
        return reports.received_from(self.agent, peer.id)

    def give(self, member: str, folder: FolderName, url: str, title: str = "", description: str = "") -> str:
        """Add a link to a member's folder that you may modify."""
        document = Document(url.strip(), title, description)
        return self.converse(self.agent.asking.add_link(self._peer(member), _path(folder), document))

    def _peer(self, name: str) -> Peer:
        directory = self.agent.node.directory
        if (peer := directory.peer(directory.find_member(name).id)) is None:
            raise UserError(f"{name} is this agent, or is paused.")
        return peer

    def _folder(self, folder: FolderName) -> int:
        return self.agent.collection.current().find_folder(_path(folder))

    def _within(self, folder: FolderName) -> list[int]:
        return self.agent.collection.subtree(self._folder(folder))

    def _links(self, url: str, folder: FolderName | None) -> list[int]:
        place = None if folder is None else self._folder(folder)
        return [link.id for link in self.agent.collection.current().find_links(url, place)]

    def _target(self, folder: FolderName | None, url: str | None) -> Target:
        if url is not None:
            return Target(links=self._links(url, folder))
        if folder is None or (isinstance(folder, str) and not folder.strip()):  # an unset shell variable is not "all"
            raise UserError("Name a folder (/ for all of them), or a bookmark by its URL.")
        return Target(self._folder(folder))


def _path(folder: FolderName) -> FolderPath:
    return parse_path(folder) if isinstance(folder, str) else tuple(folder)
