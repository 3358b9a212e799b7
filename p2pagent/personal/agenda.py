"""When each member is next contacted, and which folders ask it then."""

from collections.abc import Set
from typing import NamedTuple

from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.personal import messages as m
from p2pagent.personal.collection import Collection
from p2pagent.personal.routing import Routing
from p2pagent.personal.views import Views
from p2pagent.settings.personal import Personal
from p2pagent.settings.section import DAY, MINUTE
from p2pagent.storage.personal.exchange import Appointment, ExchangeStore

SHORTEST_PAUSE = 2  # seconds between contacts with one member, however many notices it sends


class Plan(NamedTuple):
    """One contact with one member."""

    peer: Peer
    folders: list[int]  # to ask about
    pull: bool
    refresh: bool  # fetch changes even if nothing new is wanted
    notices: int  # that this contact answers
    selective: bool  # fetch a matching folder only if the member is among the best for it


class Agenda:
    def __init__(self, node: Node, collection: Collection, views: Views, settings: Personal) -> None:
        self._node, self._collection, self._views, self._settings = node, collection, views, settings
        self._store = ExchangeStore(node.database)
        self._contacted: dict[str, float] = {}
        self.routing = Routing(node, collection, settings)
        node.handle(m.Changed, self._take_notice)

    def hasten(self, member: str, notices: int = 0) -> None:
        before = self._store.appointment(member)
        soonest = self._contacted.get(member, -SHORTEST_PAUSE) + SHORTEST_PAUSE
        self._store.appoint(member, Appointment(min(before.due, soonest), before.notices + notices))

    def hasten_all(self) -> None:
        with self._node.database.transaction():
            for member in self._node.directory.peers():
                self.hasten(member, notices=1)

    def _take_notice(self, peer: Peer, notice: m.Changed) -> None:
        self.hasten(peer.id, notices=1)
        if notice.new_folders:
            if peer.card.kind == "library":
                self._store.note_keeps_folders(peer.id)
            self._store.mark_untried(peer.id)
            for folder in sorted({folder for folder, _, asked in self._store.leads() if asked}):
                self._store.refer(folder, peer.id)  # or a folder with a full community would seldom try it

    def plans(self, busy: Set[str] = frozenset(), *, at_once: bool = False) -> list[Plan]:
        """Contacts with the members who are due, or `at_once` with all. Those not needed get their next date."""
        if not (topics := self._collection.current().topics()):
            return []
        agenda, now, peers = self._store.agenda(), self._node.world.clock(), self._node.directory.peers()
        due = {each for each in peers.keys() - busy if at_once or agenda.get(each, Appointment()).due <= now}
        if not due:
            return []
        views = self._views.of_all()
        people = {member: view.topics for member, view in views.items() if peers[member].card.kind == "personal"}
        plans, passed_over, selective = [], [], self.routing.is_selective(len(people))
        with self._node.database.transaction():
            routes = self.routing.routes(people, due, at_once)
            held = {member for member, _, _ in self._store.page_digests()}
            noticed = any(agenda.get(member, Appointment()).notices for member in due & held)
            followed = set().union(*self.routing.followed().values()) if selective and noticed else held
            for member in sorted(due):
                folders = [f for f in sorted(views[member].topics) if member not in people or member in routes[f]]
                has_private = not views[member].readable.issuperset(topics)
                pull = self._settings.pull == "always" or (self._settings.pull == "private" and has_private)
                notices = agenda.get(member, Appointment()).notices
                if notices and member in held - followed and member in people and not (pull or at_once):
                    # The copy is out of date, and may hold what was withdrawn. Dropping it also ends the notices.
                    self._store.drop_pages(member, [p for who, p, _ in self._store.page_digests() if who == member])
                    held.remove(member)
                if at_once or folders or pull or (notices and member in held):
                    # A notice that waited too long has expired, so a long silence is not taken for no change.
                    refresh = at_once or notices > 0 or now > self._contacted.get(member, 0) + DAY
                    plans.append(Plan(peers[member], folders, pull, refresh, notices, selective))
                else:
                    passed_over.append(member)
            self._store.appoint_all(passed_over, Appointment(now + self._settings.sync_seconds))
        return plans

    def set_next_date(self, plan: Plan, problem: str | None) -> None:
        member, now = plan.peer.id, self._node.world.clock()
        self._contacted[member] = now
        with self._node.database.transaction():
            notices = self._store.appointment(member).notices
            if problem:
                retry_at = self._node.store.contact(member).retry_at
                was_away = retry_at > now - MINUTE  # otherwise it answered, and would only answer the same again
                due = max(retry_at, now + SHORTEST_PAUSE) if was_away else now + self._settings.sync_seconds
            else:
                notices = max(0, notices - plan.notices)
                due = now + (SHORTEST_PAUSE if notices else self._settings.sync_seconds)
            self._store.appoint(member, Appointment(due, notices))
