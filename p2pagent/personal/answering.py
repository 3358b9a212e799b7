"""Answering other members, each from its own view, and telling them when that view changes."""

from collections import Counter
from itertools import islice

import msgspec

from p2pagent.folders.community import SIMILAR_CASE
from p2pagent.folders.correlation import Correlation, correlations
from p2pagent.folders.document import Document, name_document, path_text
from p2pagent.folders.summaries import jaccard
from p2pagent.network.wire import encode
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.personal import messages as m
from p2pagent.personal.cases import follow_up
from p2pagent.personal.journal import Journal
from p2pagent.personal.models import Models
from p2pagent.personal.views import View, Views
from p2pagent.personal.wording import named
from p2pagent.settings.personal import Personal
from p2pagent.settings.section import DAY
from p2pagent.storage.personal.exchange import ExchangeStore
from p2pagent.storage.personal.rows import Link, Origin

ADDITIONS_A_DAY = 100  # by one member: more than a person adds, and few enough to undo
_SILENT, _TOLD_OF_CHANGE, _TOLD_OF_FOLDERS = range(3)


class _Follower(msgspec.Struct):
    want: tuple[bytes, ...] = ()
    everything: bool = False
    state: bytes = m.digest([])  # of the pages that it follows
    folders: tuple[bytes, ...] = ()  # that it has been told of
    told: int = _SILENT  # since it last called; one notice is enough for any number of changes

    def pages(self, view: View) -> list[m.Page]:
        return view.pages(self.want, self.everything)


class Answering:
    def __init__(self, node: Node, views: Views, models: Models, journal: Journal, settings: Personal) -> None:
        self._node, self._views, self._models, self._journal, self._settings = node, views, models, journal, settings
        self._store = ExchangeStore(node.database)
        self._last_correlated: dict[str, tuple[bytes, list[list[Correlation]]]] = {}
        node.handle(m.AskFolders, self._match_folders)
        node.handle(m.Fetch, self._send_pages)
        node.handle(m.AddLink, self._add_link)

    def notify(self, peer: Peer, view: View) -> bool:
        """Post a notice if a member's view has changed in a way that concerns it. True if it has new folders."""
        follower, folders = self._follower(peer.id), view.offered
        state = m.digest([page.digest for page in follower.pages(view)])
        if (state, folders) == (follower.state, follower.folders):
            return False
        new_folders = not set(folders) <= set(follower.folders)
        news = _TOLD_OF_FOLDERS if new_folders else _TOLD_OF_CHANGE if state != follower.state else _SILENT
        if news > follower.told:
            self._node.post(peer, m.Changed(new_folders))
        follower.state, follower.folders, follower.told = state, folders, max(news, follower.told)
        self._store.save_follower(peer.id, encode(follower))
        return new_folders

    def _match_folders(self, peer: Peer, request: m.AskFolders) -> m.Answers:
        view = self._views.of(peer.id)
        follower = self._follower(peer.id)
        if follower.told > (most := _TOLD_OF_CHANGE if follower.want or follower.everything else _SILENT):
            follower.told = most
            self._store.save_follower(peer.id, encode(follower))
        if not view.folders:
            return m.Answers((m.Answer(),) * len(request.questions))
        if (correlated := self._correlated(peer, view, request)) is None:
            return m.Answers((), later=True)
        answers = []
        for question, found in zip(request.questions, correlated, strict=True):
            matches = []
            for folder, degree, fit in found[: m.MOST_MATCHES]:
                matches.append(m.Match(view.folders[folder].path, round(degree, 3), min(1.0, round(fit, 3))))
                follow_up(self._store, folder, degree * fit, [peer.id])  # whoever asks about its like is asked back
            referrals = _referrals(view, question, [each.folder for each in found[:1]])
            others = (x for x in referrals if x != peer.id and self._node.directory.share_a_group(x, peer.id))
            answers.append(m.Answer(tuple(matches), tuple(islice(others, m.MOST_REFERRALS))))
        for path in dict.fromkeys(match.path for answer in answers for match in answer.matches):
            self._store.note_sent(peer.id, "name", path, self._node.world.clock(), ())
        return m.Answers(tuple(answers))

    def _correlated(self, peer: Peer, view: View, request: m.AskFolders) -> list[list[Correlation]] | None:
        """A member who repeats its last questions costs no more classifying, until the view changes."""
        key = m.digest([view.name, view.revision, request])
        if (last := self._last_correlated.get(peer.id)) and last[0] == key:
            return last[1]
        if (model := self._models.ready(view)) is None:
            return None
        # An empty folder is asked about by its name.
        asked: list[tuple[Document, ...]] = [q.documents or (name_document(q.path),) for q in request.questions]
        placements = iter(model.sort([document for each in asked for document in each]))
        found = [correlations([next(placements) for _ in each], self._settings.least_correlation) for each in asked]
        self._last_correlated[peer.id] = key, found
        return found

    def _send_pages(self, peer: Peer, fetch: m.Fetch) -> m.Pages:
        view, follower, have = self._views.of(peer.id), self._follower(peer.id), set(fetch.have)
        follower.want, follower.everything, follower.told = fetch.want, fetch.everything, _SILENT
        followed = follower.pages(view)
        follower.state = m.digest([page.digest for page in followed])
        self._store.save_follower(peer.id, encode(follower))
        self._store.end_subscription(peer.id, outgoing=True)
        current = {page.digest for folder in view.folders.values() for page in folder.pages}
        lacking = [page for page in followed if page.digest not in have]
        pages = m.first_batch(lacking, m.MOST_PAGES)
        for page in pages:
            urls = [document.url for document in page.documents]
            self._store.note_sent(peer.id, "links", page.path, self._node.world.clock(), urls)
        return m.Pages(pages, tuple(each for each in fetch.have if each not in current), len(pages) < len(lacking))

    def _add_link(self, peer: Peer, request: m.AddLink) -> m.Added:
        """A folder that is missing and one that is forbidden get the same answer."""
        view, document = self._views.of(peer.id), request.document
        folder = next((key for key, each in view.folders.items() if each.path == request.path and each.writable), None)
        if folder is None or not m.can_travel(document):
            return m.Added(False)
        # Only what the member can see counts as being there already, or this would reveal hidden bookmarks.
        if all(link.document.key != document.key for link in view.folders[folder].links):
            with self._journal.editing(peer.id) as edit:
                links = edit.collection.links.values()
                if sum(x.origin.added_by == peer.id and x.added > edit.time - DAY for x in links) >= ADDITIONS_A_DAY:
                    return m.Added(False)
                edit.create(Link, folder, document, int(edit.time), Origin(added_by=peer.id))
                edit.label = f"{peer.card.name} added {named(document)} to {path_text(edit.collection.paths[folder])}"
        return m.Added(True)

    def _follower(self, member: str) -> _Follower:
        stored = self._store.follower(member)
        return msgspec.msgpack.decode(stored, type=_Follower) if stored else _Follower()


def _referrals(view: View, question: m.Question, matching: list[int]) -> list[str]:
    """Who openly supplied the links accepted in folders like the one asked about, the most helpful first."""
    asked, credits = set(question.summary), Counter[str]()
    for key, folder in view.folders.items():
        if folder.suppliers and (key in matching or jaccard(asked, set(folder.summary)) >= SIMILAR_CASE):
            credits.update(folder.suppliers)
    return [member for member, _ in credits.most_common()]
