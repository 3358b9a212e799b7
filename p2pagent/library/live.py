"""Visits reported as they happen: by the site, which is trusted, and by readers' widgets, which are not."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from p2pagent.documents.ids import Located, token_in
from p2pagent.documents.visits import Batch, Fate, Visit, passing_reader, stable_reader
from p2pagent.formats.presets import document_ids
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.messages import DocumentName, Rating, Time
from p2pagent.library.shelf import Shelf
from p2pagent.library.trials import Outcomes, Tickets

Text = Annotated[str, Meta(min_length=1, max_length=4000)]


class Event(msgspec.Struct, forbid_unknown_fields=True):
    """One visit, or with `leaving` one click, as a site reports it."""

    reader: Text
    document: DocumentName | None = None
    url: Text | None = None  # in place of the id, or beside it; it may hold a hand-off's token
    time: Time | Annotated[datetime, Meta(tz=True)] | None = None
    action: Annotated[str, Meta(max_length=100)] = ""  # by default, what the URL says
    rating: Rating | None = None
    leaving: Text | None = None  # the link to a member's site, with a token on it

    def __post_init__(self) -> None:
        if not (self.document or self.url or self.leaving):
            raise ValueError("A visit needs a document or a url")
        if isinstance(self.time, datetime) and self.time.timestamp() < 0:
            raise ValueError("A visit cannot be older than 1970")


class Beacon(msgspec.Struct):
    """A view; or with `leaving`, a hand-off; with `stars`, a rating; else with `ticket`, a list seen or clicked."""

    url: Text
    document: DocumentName | None = None
    leaving: Text | None = None
    ticket: Text | None = None
    clicked: Annotated[int, Meta(ge=0)] | None = None  # a position in the ticket's list
    stars: Annotated[int, Meta(ge=1, le=5)] | None = None


class Sighting(NamedTuple):
    beacon: Beacon
    address: str
    user_agent: str
    time: float


def learn_events(agent: LibraryAgent, events: Sequence[Event]) -> dict[str, int]:
    ids, now = document_ids(agent.settings), agent.node.world.clock()
    visits: list[Visit] = []
    dropped: Counter[Fate] = Counter()
    with agent.database.transaction():
        for event in events:
            reader = stable_reader(event.reader)
            time = event.time.timestamp() if isinstance(event.time, datetime) else event.time
            time = now if time is None else time
            if event.leaving:
                _depart(agent, reader, time, event.leaving)
                continue
            place, token = ids.locate(event.url or ""), token_in(event.url or "")
            if event.document:
                place = Located(event.document, "", place.action if isinstance(place, Located) else "view")
            if isinstance(place, Located) and place.id:
                action = event.action or place.action
                visits.append(Visit(reader, time, place.id, action, event.rating, place.url, token))
            else:
                visits.append(Visit(reader, time, "", token=token))
                dropped[Fate.UNMATCHED] += 1
        return {fate.value: lines for fate, lines in agent.learn(Batch.of(visits), dropped).items()}


class BeaconLearner:
    """Anyone can send a beacon, so one never introduces a document: the catalogue, a log or the site must."""

    def __init__(self, agent: LibraryAgent, tickets: Tickets) -> None:
        self._agent = agent
        self._tickets = tickets
        self._outcomes = Outcomes(agent.database)
        lowest, neutral, highest = agent.settings.rule.rating_scale
        self._ratings = np.interp(range(1, 6), (1, 2, 5), (lowest, neutral, highest)).tolist()

    def learn(self, shelf: Shelf, sightings: Sequence[Sighting]) -> None:
        from p2pagent.logs.robots import robots_among  # polars is slow to import

        agent, visits, dropped = self._agent, list[Visit](), Counter[Fate]()
        by_name = "name" in agent.settings.logs.robot_rules
        robots = robots_among(sighting.user_agent for sighting in sightings if by_name)
        with agent.database.transaction():
            for beacon, address, user_agent, time in sightings:
                reader, number = passing_reader(address, user_agent), shelf.find(beacon.document or beacon.url)
                document = shelf.label(number)[0] if number and shelf.owner[number] == 0 else ""
                if user_agent in robots:
                    dropped[Fate.ROBOT] += 1
                elif beacon.leaving:
                    _depart(agent, reader, time, beacon.leaving)
                elif beacon.stars and document and agent.settings.repository.rating_bar:
                    visits.append(Visit(reader, time, document, "rate", self._ratings[beacon.stars - 1]))
                    self._note_outcome(reader, time, beacon, number)
                elif beacon.ticket and not beacon.stars:
                    self._note_outcome(reader, time, beacon, number)
                elif not beacon.stars:
                    dropped[Fate.UNMATCHED] += not document  # its token still counts: a link may lead to a front page
                    visits.append(Visit(reader, time, document, token=token_in(beacon.url)))
            agent.learn(Batch.of(visits, from_beacons=True), dropped)

    def _note_outcome(self, reader: str, time: float, beacon: Beacon, page: int | None) -> None:
        if not (listing := self._tickets.open(beacon.ticket or "")):
            return
        if beacon.clicked is None:
            self._outcomes.shown(reader, time, listing)
        elif beacon.clicked < len(listing.entries):
            entry = listing.entries[beacon.clicked]
            if not beacon.stars:
                self._outcomes.clicked(reader, time, listing, entry)
            elif entry.target == page:
                self._outcomes.rated(reader, time, listing, entry, beacon.stars)


def _depart(agent: LibraryAgent, reader: str, time: float, link: str) -> None:
    token = token_in(link)
    sites = [(peer.card.site, peer.id) for peer in agent.libraries().values() if peer.card.site]
    within = [(len(site), member) for site, member in sites if link.startswith((f"{site}/", f"{site}?"))]
    if token and token.issuer == agent.node.id and within:
        agent.depart(reader, time, max(within)[1], token.value)
