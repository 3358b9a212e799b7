"""Suggestions: ranking them, showing them, and taking the owner's verdict."""

from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

import msgspec

from p2pagent.documents.urls import url_key
from p2pagent.errors import UserError
from p2pagent.folders.community import shunned, trust
from p2pagent.folders.document import Document, FolderPath, path_text
from p2pagent.formats.bookmarks.tree import folder_path
from p2pagent.network.wire import encode
from p2pagent.peers.node import Node
from p2pagent.personal.cases import judged_cases
from p2pagent.personal.collection import Collection
from p2pagent.personal.journal import Journal
from p2pagent.personal.messages import can_travel, digest
from p2pagent.personal.mirror import Mirror
from p2pagent.personal.models import measure
from p2pagent.personal.wording import named
from p2pagent.settings.personal import Personal
from p2pagent.storage.personal.exchange import Correlated, ExchangeStore
from p2pagent.storage.personal.rows import Link, Origin

SPARE = 2  # times as many are ranked as shown, so that a list refills at once after a verdict
RECENT_NEGATIVES = 50  # for each folder
MOST_HOLDERS = 10


class Holder(msgspec.Struct, frozen=True, array_like=True):
    member: str
    path: FolderPath | None  # None for a library
    shared: int  # links that its folder has in common with the local one
    page: bytes
    open: bool


class Ranked(msgspec.Struct, frozen=True, array_like=True):
    document: Document
    score: float
    holders: list[Holder]


class Outcome(NamedTuple):
    basis: bytes
    ranked: dict[int, bytes]
    correlations: list[Correlated]


class Suggesting:
    def __init__(
        self, node: Node, collection: Collection, mirror: Mirror, journal: Journal, settings: Personal
    ) -> None:
        self._node, self._collection, self._mirror, self._journal = node, collection, mirror, journal
        self._settings = settings
        self._store = ExchangeStore(node.database)
        self._loaded: tuple[bytes | None, dict[int, list[Ranked]]] = None, {}

    def refresh(self) -> None:
        if work := self.prepare():
            self.save(work())

    def prepare(self) -> Callable[[], Outcome] | None:
        """The work of ranking, if anything has changed. It touches nothing shared, so any thread may do it."""
        collection, settings = self._collection.current(), self._settings
        with self._node.database.transaction(write=False):
            pages = self._live_pages()
            basis = digest([pages and collection.revision, pages, settings])
            if basis == (self.basis() or digest([[], [], settings])):
                return None
            live, cases, topics = set(pages), judged_cases(collection), collection.topics()
            wanted = {None, *topics}
            junk = shunned(cases.values())
            live = {(member, page) for member, page in live if member not in junk}
            held = [x for x in self._mirror.pages() if (x.member, x.digest) in live and x.about in wanted]
        from p2pagent.folders.ranking import Local, Remote, rank  # loads numpy, which most commands do without

        unwanted: dict[int, list[Document]] = {}
        for link in collection.negatives():
            unwanted.setdefault(link.folder, []).append(link.document)
        local = [
            Local(
                folder,
                collection.paths[folder],
                [link.document for link in collection.links_in(folder)],
                unwanted.get(folder, [])[-RECENT_NEGATIVES:],
                {member: trust(cases[folder], member, settings.trust_smoothing) for member in cases[folder].records},
            )
            for folder in topics
        ]
        barred = collection.unwanted_keys()

        def work() -> Outcome:
            remote, page_of = [], []
            for (member, path, about), group in groupby(held, key=lambda x: (x.member, x.page.path, x.about)):
                found = [(document, x) for x in group for document in x.page.documents if can_travel(document)]
                remote.append(Remote(member, path, [document for document, _ in found], about))
                page_of.append({document.key: x for document, x in found})

            def holder(at: int, shared: int, document: Document) -> Holder:
                member, page, about, content = page_of[at][document.key]
                return Holder(member, content.path if about is None else None, shared, page, content.open)

            count, similarity = SPARE * settings.suggestions, measure(settings, self._node.database)
            ranking = rank(local, remote, barred, count, similarity, settings.least_correlation)
            ranked = {
                folder: encode(
                    [Ranked(d, s, [holder(*x, d) for x in holders[:MOST_HOLDERS]]) for d, s, holders in picks]
                )
                for folder, picks in ranking.picks.items()
            }
            entries = [
                Correlated(each.folder, folder.member, False, folder.path, each.degree, each.fit)
                for folder, found in zip(remote, ranking.correlations, strict=True)
                for each in found
            ]
            return Outcome(basis, ranked, entries)

        return work

    def save(self, outcome: Outcome) -> None:
        with self._node.database.transaction():
            self._store.save_ranking(outcome.ranked, outcome.correlations)
            self._node.database.set_fact("bookmarks_ranked", outcome.basis)
            self._node.database.set_fact("bookmarks_ranked_at", self._node.world.clock())

    def basis(self) -> bytes | None:
        """A digest of all that the last ranking was made from."""
        basis: bytes | None = self._node.database.fact("bookmarks_ranked")
        return basis

    def waiting(self) -> dict[int, list[Ranked]]:
        """By folder, best first."""
        return {folder: list(islice(offers, self._settings.suggestions)) for folder, offers in self._standing().items()}

    def _standing(self, key: str | None = None) -> dict[int, Iterator[Ranked]]:
        """As last ranked, less all that has since been judged, bookmarked or withdrawn. Of all documents, or one."""
        collection, live = self._collection.current(), set(self._live_pages())

        def standing(ranked: list[Ranked]) -> Iterator[Ranked]:
            for each in ranked:
                if key in (None, each.document.key) and not collection.has_seen(each.document.key):
                    holders = [holder for holder in each.holders if (holder.member, holder.page) in live]
                    if holders[:1] == each.holders[:1]:  # the words are the first holder's, and go with it
                        yield Ranked(each.document, each.score, holders)

        return {folder: standing(ranked) for folder, ranked in self._ranked().items() if folder in collection.paths}

    def judge(self, url: str, accept: bool, folder: int | None = None, into: FolderPath | None = None) -> str:
        """Accept or reject a suggestion: the one in a folder, or else where it scores best."""

        def offers() -> list[tuple[int, Ranked]]:
            standing = self._standing(url_key(url)).items()
            return [(place, each) for place, ranked in standing if folder in (None, place) for each in ranked]

        if not (found := offers()):
            self.refresh()
            found = offers()
        with self._journal.editing() as edit:
            collection = edit.collection
            if not found or collection.has_seen(url_key(url)):
                raise UserError(f"{url} is not among the suggestions{'' if folder is None else ' for that folder'}.")
            folder, offer = max(found, key=lambda pair: pair[1].score)
            document, path = offer.document, collection.paths[folder] if into is None else folder_path(into)
            members = tuple(dict.fromkeys(holder.member for holder in offer.holders))
            origin = Origin(members, tuple(dict.fromkeys(holder.member for holder in offer.holders if holder.open)))
            edit.create(
                Link, edit.folder(path), document, int(edit.time), origin, state="kept" if accept else "rejected"
            )
            if path != collection.paths[folder]:
                edit.create(Link, folder, document, int(edit.time), Origin(), state="moved")
            edit.label = (
                f"Accepted {named(document)} into {path_text(path)}" if accept else f"Rejected {named(document)}"
            )
        return edit.label

    def _ranked(self) -> dict[int, list[Ranked]]:
        with self._node.database.transaction(write=False):
            if (basis := self.basis()) != self._loaded[0]:
                decode = msgspec.msgpack.Decoder(list[Ranked]).decode
                self._loaded = basis, {folder: decode(ranked) for folder, ranked in self._store.ranked().items()}
        return self._loaded[1]

    def _live_pages(self) -> list[tuple[str, bytes]]:
        peers = self._node.directory.peers()
        return [(member, page) for member, page, _ in self._store.page_digests() if member in peers]
