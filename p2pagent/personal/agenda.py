"""When each member is next contacted, and which folders ask it then."""

from collections.abc import Set
from typing import NamedTuple

from p2pagent.folders.community import community, whom_to_ask
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.personal import messages as m
from p2pagent.personal.cases import full_cases, summarise
from p2pagent.personal.collection import Collection
from p2pagent.personal.views import Views
from p2pagent.settings.personal import Personal
from p2pagent.settings.section import MINUTE
from p2pagent.storage.personal.exchange import Appointment, ExchangeStore

SHORTEST_PAUSE = 2  # seconds between contacts with one member, however many notices it sends


class Plan(NamedTuple):
    """One contact with one member."""

    peer: Peer
    folders: list[int]  # to ask about
    pull: bool
    refresh: bool  # fetch changes even if nothing new is wanted
    notices: int  # that this contact answers


class Agenda:
    def __init__(self, node: Node, collection: Collection, views: Views, settings: Personal) -> None:
        self._node, self._collection, self._views, self._settings = node, collection, views, settings
        self._store = ExchangeStore(node.database)
        self._contacted: dict[str, float] = {}
        node.handle(m.Changed, self._take_notice)

    def hasten(self, member: str, notices: int = 0) -> None:
        before = self._store.agenda().get(member, Appointment())
        soonest = self._contacted.get(member, -SHORTEST_PAUSE) + SHORTEST_PAUSE
        self._store.appoint(member, Appointment(min(before.due, soonest), before.notices + notices))

    def hasten_all(self) -> None:
        with self._node.database.transaction():
            for member in self._node.directory.peers():
                self.hasten(member, notices=1)

    def _take_notice(self, peer: Peer, notice: m.Changed) -> None:
        self.hasten(peer.id, notices=1)
        if notice.new_folders:
            self._store.mark_untried(peer.id)

    def plans(self, busy: Set[str] = frozenset(), *, at_once: bool = False) -> list[Plan]:
        """Contacts with the members who are due, or `at_once` with all."""
        if not (topics := self._collection.current().topics()):
            return []
        agenda, now, peers = self._store.agenda(), self._node.world.clock(), self._node.directory.peers()
        due = {each for each in peers.keys() - busy if at_once or agenda.get(each, Appointment()).due <= now}
        if not due:
            return []
        views = {member: self._views.of(member) for member in peers}
        people = {member: view.topics for member, view in views.items() if peers[member].card.kind == "personal"}
        routes, plans = self._routes(people, due), []
        for member in sorted(due):
            folders = [f for f in sorted(views[member].topics) if member not in people or member in routes[f]]
            has_private = not views[member].readable.issuperset(topics)
            pull = self._settings.pull == "always" or (self._settings.pull == "private" and has_private)
            notices = agenda.get(member, Appointment()).notices
            plans.append(Plan(peers[member], folders, pull, at_once or notices > 0, notices))
        return plans

    def _routes(self, askable: dict[str, frozenset[int]], due: Set[str]) -> dict[int, set[str]]:
        """Whom each folder asks. What was worked out at home from private folders has no say in it."""
        settings, answered = self._settings, [entry for entry in self._store.correlations() if entry.answered]
        cases = full_cases(self._collection, self._store, answered)
        readers = {folder: {member for member, seen in askable.items() if folder in seen} for folder in cases}
        if settings.ask == "everyone":
            return readers
        shared = {folder: case for folder, case in cases.items() if readers[folder]}
        for folder, case in shared.items():
            case.summary = summarise(self._collection, folder)
        routes, random = {}, self._node.world.random
        for folder, case in shared.items():
            chosen = community(
                case, shared.values(), readers[folder], settings.community_size, settings.trust_smoothing
            )
            routes[folder] = whom_to_ask(case, chosen, readers[folder] & due, settings.explore_share, random)
        return routes

    def set_next_date(self, plan: Plan, problem: str | None) -> None:
        member, now = plan.peer.id, self._node.world.clock()
        self._contacted[member] = now
        with self._node.database.transaction():
            notices = self._store.agenda().get(member, Appointment()).notices
            if problem:
                retry_at = self._node.store.contact(member).retry_at
                was_away = retry_at > now - MINUTE  # otherwise it answered, and would only answer the same again
                due = max(retry_at, now + SHORTEST_PAUSE) if was_away else now + self._settings.sync_seconds
            else:
                notices = max(0, notices - plan.notices)
                due = now + (SHORTEST_PAUSE if notices else self._settings.sync_seconds)
            self._store.appoint(member, Appointment(due, notices))
