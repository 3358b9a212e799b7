"""The widget's script, and the one answer from which it builds its lists."""

import gzip
from importlib.resources import files

import msgspec
from aiohttp import web

from p2pagent.library.snapshot import NOTHING
from p2pagent.library.trials import Entry, Listing, mixed_in
from p2pagent.web.library.answers import HEADERS, count_in, documents_in, json_answer
from p2pagent.web.library.service import LibraryService

MAX_TRAIL = 20


class Link(msgspec.Struct, gc=False):
    """Without a reason, so that the live test is blind."""

    document: str
    url: str | None
    title: str
    peer: str | None


class WidgetAnswer(msgspec.Struct):
    document: str | None  # the page's own id, if it is a public document
    results: list[Link]
    for_you: list[Link]
    ticket: str | None
    rating_bar: bool
    agent: str
    sites: list[str]  # the members', to which trails are handed on


class Widget:
    def __init__(self, service: LibraryService) -> None:
        self._service = service
        self._settings = service.agent.settings.repository
        self._script = (files(__package__) / "widget.js").read_bytes()
        self._packed = gzip.compress(self._script)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/v1/widget", self._lists), web.get("/widget.js", self._script_file)]

    async def _lists(self, request: web.Request) -> web.Response:
        snapshot, random = self._service.snapshot, self._service.world.random
        shelf, name, count = snapshot.shelf, documents_in(request)[0], count_in(request)
        source, trail = shelf.find(name) or 0, request.query.getall("trail", [])[-MAX_TRAIL:]
        entries = [
            entry
            for entry in map(Entry._make, zip(*snapshot.related(name, count), strict=True))
            if shelf.label(entry.target)[1]
        ]
        if mixed := bool(entries) and random.random() < self._settings.live_test:
            entries = mixed_in(snapshot, source, entries, count, random)
        listed = {entry.target for entry in entries}
        ranked = snapshot.recommend([*trail, name], 2 * count) if trail else NOTHING
        for_you = [n for n, _, reason in zip(*ranked, strict=True) if n not in listed and reason != "popular"]
        answer = WidgetAnswer(
            document=shelf.label(source)[0] if shelf.listed[source] and shelf.owner[source] == 0 else None,
            results=[Link(*shelf.label(entry.target)) for entry in entries],
            for_you=[Link(*shelf.label(number)) for number in for_you[:count]],
            ticket=self._service.tickets.seal(Listing(source, mixed, entries)) if entries else None,
            rating_bar=self._settings.rating_bar,
            agent=self._service.agent.node.id,
            sites=[card.site for card in shelf.peers.values() if card.site],
        )
        return json_answer(answer)

    async def _script_file(self, request: web.Request) -> web.Response:
        headers = {
            "Content-Type": "text/javascript; charset=utf-8",
            "Cache-Control": "max-age=3600",
            "Vary": "Accept-Encoding",
        }
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return web.Response(body=self._packed, headers=HEADERS | headers | {"Content-Encoding": "gzip"})
        return web.Response(body=self._script, headers=HEADERS | headers)
