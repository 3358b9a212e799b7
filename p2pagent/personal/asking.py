"""The conversation with one member: folders first, then documents."""

import asyncio
from collections.abc import Sequence, Set

from p2pagent.documents.urls import web_address
from p2pagent.errors import UserError
from p2pagent.folders.document import Document, FolderPath, path_text
from p2pagent.formats.bookmarks.tree import folder_path
from p2pagent.network.messages import AskRelated, Related
from p2pagent.network.wire import PeerError, Reason, Refused, Unreachable
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.personal import messages as m
from p2pagent.personal.agenda import Agenda, Plan
from p2pagent.personal.cases import follow_up
from p2pagent.personal.mirror import QUOTA_BYTES, Mirror
from p2pagent.personal.views import Views
from p2pagent.personal.wording import named
from p2pagent.settings.personal import Personal
from p2pagent.storage.personal.exchange import Correlated, ExchangeStore

LATER_SECONDS = 2  # before asking again a member that is still learning its folders
_MOST_ASKINGS = 60  # which lets it learn some 200,000 links
_MOST_FETCHES = 2 * QUOTA_BYTES // m.MESSAGE_BUDGET  # in one contact; a member that always has more is given up on


class Asking:
    def __init__(self, node: Node, views: Views, mirror: Mirror, agenda: Agenda, settings: Personal) -> None:
        self._node, self._views, self._mirror, self._agenda, self._settings = node, views, mirror, agenda, settings
        self._store = ExchangeStore(node.database)

    async def contact(self, plan: Plan) -> str | None:
        """Carry out a plan and set the next date. Gives what went wrong, if anything did."""
        problem = None
        try:
            if is_library := plan.peer.card.kind == "library":
                await self._ask_library(plan)
            if not is_library or plan.peer.id in await self._node.world.run(self._store.keeping_folders):
                await self._ask_person(plan)
        except PeerError as error:
            problem = str(error)
            if isinstance(error, Refused) and error.reason == Reason.DENIED:  # it has stopped sharing with us
                await self._node.world.run(self._mirror.forget, plan.peer.id)
        await self._node.world.run(self._agenda.set_next_date, plan, problem)
        return problem

    async def _ask_person(self, plan: Plan) -> None:
        peer, run, waiting = plan.peer, self._node.world.run, plan.folders
        wanted: set[FolderPath] = set()
        put_off = 0
        while waiting:
            folders, questions, waiting = await run(self._next_questions, peer.id, waiting)
            if questions:
                reply = await self._node.ask(peer, m.AskFolders(questions), m.Answers)
                if reply.later:
                    if (put_off := put_off + 1) == _MOST_ASKINGS:
                        raise Unreachable("it is still learning its folders")
                    waiting = folders + waiting
                    await asyncio.sleep(LATER_SECONDS)
                    continue
                if len(reply.answers) != len(questions):
                    raise Unreachable("its reply makes no sense")
                await run(self._note_answers, peer.id, folders, reply.answers)
                wanted |= await run(self._worth_fetching, plan, dict(zip(folders, reply.answers, strict=True)))
        if plan.pull or plan.refresh or wanted:
            await self.fetch(peer, wanted, plan.pull)

    def _worth_fetching(self, plan: Plan, answers: dict[int, m.Answer]) -> set[FolderPath]:
        """The matching folders of which there is no copy yet."""
        if not any(answer.matches for answer in answers.values()):
            return set()
        held = {each.page.path for each in self._mirror.folders(plan.peer.id)}
        new = {folder: {match.path for match in answer.matches} - held for folder, answer in answers.items()}
        if plan.selective and any(new.values()):
            followed = self._agenda.routing.followed({folder for folder, paths in new.items() if paths})
            new = {folder: paths for folder, paths in new.items() if plan.peer.id in followed.get(folder, ())}
        return set().union(*new.values())

    def _next_questions(self, member: str, waiting: list[int]) -> tuple[list[int], tuple[m.Question, ...], list[int]]:
        """The view is taken anew for each message, in case a rule has changed since the plan was made."""
        view = self._views.of(member)
        folders = [folder for folder in waiting if folder in view.readable]
        questions = m.first_batch([view.folders[f].question for f in folders[: m.MOST_QUESTIONS]], m.MOST_QUESTIONS)
        with self._node.database.transaction():  # noted first: a question whose answer is lost was still sent
            for question in questions:
                urls = [document.url for document in question.documents]
                self._store.note_sent(member, "question", question.path, self._node.world.clock(), urls)
        return folders[: len(questions)], questions, folders[len(questions) :]

    def _note_answers(self, member: str, folders: list[int], answers: Sequence[m.Answer]) -> None:
        with self._node.database.transaction():
            for folder, answer in zip(folders, answers, strict=True):
                entries = [Correlated(folder, member, True, x.path, x.correlation, x.fit) for x in answer.matches]
                self._store.save_answer(folder, member, entries)
                self._agenda.routing.note_answer(folder, member)
                affinity = max((entry.degree * entry.fit for entry in entries), default=0)
                follow_up(self._store, folder, affinity, filter(self._node.directory.peer, answer.referrals))

    async def browse(self, peer: Peer) -> None:
        """Fetch all that a member shares."""
        try:
            if peer.card.address:  # otherwise what came by post is all there is
                await self.fetch(peer, set(), everything=True)
        except PeerError as error:
            raise UserError(f"Cannot browse {peer.card.name}: {error}.") from None

    async def fetch(self, peer: Peer, paths: Set[FolderPath], everything: bool) -> None:
        """Bring the copy of a member's folders up to date: those held, and `paths` or everything."""
        run = self._node.world.run
        for _ in range(_MOST_FETCHES):
            held = await run(self._mirror.folders, peer.id)
            paths = {*paths, *(each.page.path for each in held)}
            if not (paths or everything):
                return
            want = () if everything else tuple(m.digest(path) for path in sorted(paths))[: m.MOST_PAGES]
            reply = await self._node.ask(peer, m.Fetch(tuple(each.digest for each in held), want, everything), m.Pages)
            await run(self._mirror.apply, peer.id, reply)
            if not reply.more:
                return
        raise Unreachable("its pages never end")

    async def _ask_library(self, plan: Plan) -> None:
        run, answers = self._node.world.run, []
        for folder in plan.folders:
            if urls := await run(self._addresses, plan.peer.id, folder):
                related = await self._node.ask(
                    plan.peer, AskRelated(urls, min(50, 2 * self._settings.suggestions)), Related
                )
                if found := [m.Shared.of(Document(each.url, each.title)) for each in related.documents if each.url]:
                    answers.append((folder, m.Page((), tuple(found), open=True)))
        await run(self._mirror.replace_related, plan.peer.id, answers)

    def _addresses(self, member: str, folder: int) -> tuple[str, ...]:
        view = self._views.of(member)
        if folder not in view.readable:
            return ()
        addresses = (web_address(document.url) for document in view.folders[folder].question.documents)
        urls = tuple(url for url in addresses if url and len(url) <= m.LONGEST_URL)
        if urls:
            self._store.note_sent(member, "question", view.folders[folder].path, self._node.world.clock(), urls)
        return urls

    async def add_link(self, peer: Peer, path: FolderPath, document: Document) -> str:
        """Add a link to a member's folder, now or through the outbox, and say which."""
        if not m.can_travel(document):
            raise UserError("Only a web address or a DOI can be added to a member's folder.")
        request, run = m.AddLink(folder_path(path), m.Shared.of(document)), self._node.world.run
        await run(self._store.note_sent, peer.id, "addition", path, self._node.world.clock(), [request.document.url])
        try:
            accepted = (await self._node.ask(peer, request, m.Added)).accepted
        except Unreachable:
            await run(self._node.post, peer, request)
            return f"{peer.card.name} is away, so the link waits in the outbox"
        except Refused:
            accepted = False
        if not accepted:
            raise UserError(f"{peer.card.name} has no folder {path_text(path)} that you may add to, or none today.")
        return f"Added {named(document)} to {path_text(path)} at {peer.card.name}"
