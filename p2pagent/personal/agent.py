"""The personal agent, put together."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from p2pagent.network.wire import Unreachable
from p2pagent.peers.membership import Membership
from p2pagent.peers.tasks import Tasks
from p2pagent.peers.world import inline
from p2pagent.personal.agenda import Agenda, Plan
from p2pagent.personal.answering import Answering
from p2pagent.personal.asking import Asking
from p2pagent.personal.collection import Collection
from p2pagent.personal.editor import Editor
from p2pagent.personal.journal import Journal
from p2pagent.personal.meanings import Meanings
from p2pagent.personal.mirror import Mirror
from p2pagent.personal.models import Models
from p2pagent.personal.organising import Organising
from p2pagent.personal.posting import Posting
from p2pagent.personal.sharing import Sharing
from p2pagent.personal.sources import Sources
from p2pagent.personal.suggesting import Suggesting
from p2pagent.personal.views import Views
from p2pagent.settings.personal import Personal
from p2pagent.storage.personal.collection import CollectionStore
from p2pagent.storage.personal.exchange import ExchangeStore

TICK_SECONDS = 0.5
WATCH_SECONDS = 1
POST_SECONDS = 5  # so that a run of edits makes one parcel
PRUNE_SECONDS = 60


class PersonalAgent:
    """Plain methods, here and in the parts, touch the store: a coroutine calls them through `world.run`."""

    def __init__(self, membership: Membership, settings: Personal) -> None:
        self.membership = membership
        self.node = node = membership.node
        self.settings = settings
        self.store = ExchangeStore(node.database)
        self.collection = Collection(CollectionStore(node.database))
        self.journal = Journal(self.collection, node.world.clock)
        self.sources = Sources(node.database, self.journal)
        self.editor = Editor(self.journal)
        self.sharing = Sharing(self.collection, self.editor, node.directory)
        self.views = Views(self.collection, node.directory)
        self.models = Models(self.collection, settings)
        self.mirror = Mirror(node.database)
        self.meanings = Meanings(self.collection, self.views, self.mirror, settings.text_model)
        self.agenda = Agenda(node, self.collection, self.views, settings)
        self.asking = Asking(node, self.views, self.mirror, self.agenda, settings)
        self.posting = Posting(membership, self.views, self.mirror, settings)
        self.answering = Answering(node, self.views, self.models, self.journal, settings)
        self.suggesting = Suggesting(node, self.collection, self.mirror, self.journal, settings)
        self.organising = Organising(self.collection, self.journal, settings)
        self._announced: object = None
        self._busy: set[str] = set()

    def learn(self) -> None:
        """Bring every classifier up to date now, rather than when it is next needed."""
        self.models.own()
        for view in self.views.of_all().values():
            if view.folders:
                self.models.of(view)

    def announce(self) -> None:
        """After a change to the collection or the group: tell those it concerns, and forget those who left."""
        state, peers = self.views.state(), self.node.directory.peers()
        if state != self._announced and self.collection.revision:
            with self.node.database.transaction():
                self.store.keep_members(peers)
                views = self.views.of_all()
                for member, view in views.items():
                    if self.answering.notify(peers[member], view):
                        self.agenda.hasten(member)  # what it may now read, it may now be asked about
                self.models.keep_only(views.values())
        self._announced = state

    async def sync(self, *, at_once: bool = True) -> dict[str, str | None]:
        """One round, with all members or with those due. Gives each member's problem, or None."""
        run = self.node.world.run
        await self.membership.mailboxes.collect()
        await run(self.announce)
        plans = await run(partial(self.agenda.plans, at_once=at_once))
        _, *problems = await asyncio.gather(self.membership.flush(), *map(self.contact, plans))
        await self.posting.send_changes(at_once)
        return {plan.peer.id: problem for plan, problem in zip(plans, problems, strict=True)}

    async def contact(self, plan: Plan) -> str | None:
        """A member who is away is asked by post instead. Gives what went wrong, if anything did."""
        run, peer = self.node.world.run, plan.peer
        if peer.card.address:
            problem = await self.asking.contact(plan)
            is_away = problem is not None and await run(self.membership.mailboxes.is_away, peer)
            if is_away and await self.posting.subscribe(peer):
                return f"{problem}; its folders will come through a mailbox"
            return problem
        problem = None if await self.posting.subscribe(peer) else "it has no open port, and no member took its mail"
        if problem:
            await run(self.node.note_failure, peer.id, Unreachable(problem))
        await run(self.agenda.set_next_date, plan, problem)
        return problem

    def keep_up(self, tasks: Tasks, think: Callable[[Callable[[], Any]], Awaitable[Any]] = inline) -> None:
        """Follow the agenda and keep suggestions ranked. `think` runs long calculations."""
        run = self.node.world.run

        async def contact(plan: Plan) -> None:
            try:
                await self.contact(plan)
            finally:
                self._busy.discard(plan.peer.id)

        async def follow_agenda() -> None:
            await run(self.announce)
            for plan in await run(self.agenda.plans, frozenset(self._busy)):
                self._busy.add(plan.peer.id)
                tasks.once(f"contact {plan.peer.id}", partial(contact, plan))

        async def rank() -> None:
            if work := await run(self.suggesting.prepare):
                await run(self.suggesting.save, await think(work))

        async def follow_sources() -> None:
            for look in await think(await run(self.sources.look)):
                await run(self.sources.take, look)

        async def learn_views() -> None:
            if self.models.is_behind:
                await think(self.models.learn_put_off)

        self.models.in_background = True
        tasks.every("views", TICK_SECONDS, learn_views)
        tasks.every("pages by post", POST_SECONDS, self.posting.send_changes)
        tasks.every("sources", WATCH_SECONDS, follow_sources)
        tasks.every("agenda", TICK_SECONDS, follow_agenda)
        tasks.every("suggestions", TICK_SECONDS, rank)
        tasks.every("embeddings", PRUNE_SECONDS, partial(run, self.meanings.prune))
