"""Searching and opening cells, on this agent's maps and on its members'."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import Struct, structs

from p2pagent.documents.terms import terms_in
from p2pagent.errors import UserError
from p2pagent.mapping.atlas import Atlas, Holder
from p2pagent.mapping.chart import Chart
from p2pagent.mapping.messages import AskCell, AskSearch, Cell, Entry, Hit, Hits
from p2pagent.maps.arrays import Floats
from p2pagent.maps.sketch import Sketch, query_of
from p2pagent.network.wire import Message, PeerError
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.peers.world import inline
from p2pagent.settings.maps import Maps
from p2pagent.settings.serving import is_web_url

LONGEST_QUERY = 5000  # characters: a whole abstract
PATIENCE_SECONDS = 5  # with a member, while a reader waits

M = TypeVar("M", bound=Message)


class Match(Struct, frozen=True):
    document: str
    url: str | None
    title: str
    peer: str | None  # the member's name, or None for one of this agent's own
    map: str  # whose map it is on: `catalog`, `bookmarks` or a member's id
    cell: int
    score: float


class Found(NamedTuple):
    results: list[Match]
    asked: list[str]  # members' names
    unanswered: list[str]
    glow: Mapping[str | None, Floats]  # how well each cell matches, by map; the map of maps is under None

    def report(self) -> dict[str, object]:
        """As the command line and the public port give it: without scores."""
        shown = ("document", "url", "title", "peer", "map", "cell")
        results = [{name: getattr(match, name) for name in shown} for match in self.results]
        return {"results": results, "asked": self.asked, "unanswered": self.unanswered}


class _Plan(NamedTuple):
    question: AskSearch
    holders: list[Holder]
    passed_over: list[Holder]  # which would have been asked, had they answered lately
    glow: dict[str | None, Floats]


@dataclass(frozen=True)
class Reading:
    """The maps that one audience may see, at one moment."""

    node: Node
    settings: Maps
    charts: Mapping[str, Chart]
    own_names: Mapping[str, str]
    atlas: Atlas | None  # None if there is at most one map, and that one is this agent's
    hidden: frozenset[tuple[str, str]]  # members' documents, by the operator here
    think: Callable[[Callable[[], Any]], Awaitable[Any]] = inline  # runs calculations
    asker: Callable[[Peer, Message, Any], Awaitable[Any]] | None = None  # in place of `node.ask`

    @property
    def names(self) -> dict[str, str]:
        if self.atlas:
            return {holder.key: holder.name for holder in self.atlas.holders}
        return {key: self.own_names[key] for key in self.charts}

    def sketch(self, key: str | None) -> Sketch:
        if key and key in self.charts:
            return self.charts[key].layout.sketch
        assert self.atlas
        return self.atlas.higher.sketch if key is None else self._holder(key).published.sketch

    async def search(self, text: str, count: int, within: str | None = None) -> Found:
        """This agent's own maps are always searched, and the most promising members'. Or only the map `within`."""
        if len(text) > LONGEST_QUERY:
            raise UserError(f"A query has at most {LONGEST_QUERY:,} characters.")
        if not (terms := terms_in(text)):
            raise UserError("A query needs at least one word.")
        question, holders, passed_over, glow = await self.think(lambda: self._plan(terms, count, within))
        answers = await asyncio.gather(*(self._ask(holder, question, Hits) for holder in holders))
        matches = []
        for key, chart in self.charts.items():
            if within in (None, key):
                own = await self.think(lambda chart=chart: chart.search(question))  # type: ignore[misc]
                matches += [_match(hit, key, None) for hit in own.hits]
        highest = sum(question.terms.values())  # no honest score is above this
        for holder, answer in zip(holders, answers, strict=True):
            hits = [hit for hit in answer.hits[:count] if hit.score <= highest] if answer else []
            matches += [_match(hit, holder.key, holder.name) for hit in hits if self._shows(holder, hit.entry)]
        once: dict[object, Match] = {}
        for match in sorted(matches, key=lambda match: -match.score):
            once.setdefault(match.url if is_web_url(match.url or "") else (match.map, match.document), match)
        unanswered = [holder.name for holder, answer in zip(holders, answers, strict=True) if answer is None]
        unanswered += [holder.name for holder in passed_over]
        return Found(list(once.values())[:count], [holder.name for holder in holders], unanswered, glow)

    def _plan(self, terms: list[str], count: int, within: str | None) -> _Plan:
        glow: dict[str | None, Floats] = {}
        holders, best = list[Holder](), list[Holder]()
        if self.atlas is None:
            index = next(iter(self.charts.values())).layout.index
            known = [index.frequencies[index.columns[term]] if term in index.columns else 0 for term in terms]
            query = query_of(terms, np.array(known), len(index), float(index.lengths.mean()))
        else:
            query = self.atlas.higher.query(terms)
            promise = self.atlas.higher.promise(query, max(count, 10))
            glow[None], expected = promise.sum(axis=1), promise.sum(axis=0)
            ranked = [(expected[at], self.atlas.holders[at]) for at in np.argsort(-expected, kind="stable")]
            if within is None:
                worth = [each for hits, each in ranked if each.peer and (hits > 0 or not each.published.complete)]
                best = worth[: self.settings.search_peers]
                holders = sorted(worth, key=self._is_away)[: self.settings.search_peers]
            else:
                holders = [each for _, each in ranked if each.peer and each.key == within]
        question = AskSearch(dict(query.weights), min(query.length, 1e6), count)
        glow |= {key: chart.glow(question) for key, chart in self.charts.items() if key == within}
        return _Plan(question, holders, [holder for holder in best if holder not in holders], glow)

    def _is_away(self, holder: Holder) -> bool:
        return self.node.store.contact(holder.key).retry_at > self.node.world.clock()

    async def cell(self, key: str, question: AskCell) -> Cell | None:
        """None if the member does not answer."""
        if key in self.charts:
            found: Cell = await self.think(lambda: self.charts[key].cell(question))
            return found
        holder = self._holder(key)
        cell = await self._ask(holder, question, Cell)
        if cell is None:
            return None
        if cell.path and cell.path[0] >= holder.published.sketch.grid.size:  # it has been rebuilt larger
            return Cell()
        return structs.replace(cell, documents=tuple(each for each in cell.documents if self._shows(holder, each)))

    def _shows(self, holder: Holder, entry: Entry) -> bool:
        return (holder.key, entry.document) not in self.hidden

    def _holder(self, key: str) -> Holder:
        assert self.atlas
        return self.atlas.holders[self.atlas.positions[key]]

    async def _ask(self, holder: Holder, question: Message, answer: type[M]) -> M | None:
        assert holder.peer
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await (self.asker or self.node.ask)(holder.peer, question, answer)
        except TimeoutError:
            await self.node.world.run(self.node.note_failure, holder.key, PeerError("it is too slow to answer"))
        except PeerError:
            pass
        return None


def link_to(url: str, local: bool) -> str | None:
    """A bookmark or a member may give any kind of address, and only the web's are safe to offer."""
    return url if is_web_url(url) or (local and url.startswith("/") and url[1:2] not in ("/", "\\")) else None


def _match(hit: Hit, key: str, peer: str | None) -> Match:
    entry = hit.entry
    return Match(entry.document, link_to(entry.url, peer is None), entry.title, peer, key, hit.cell, hit.score)
