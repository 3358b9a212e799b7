"""The two ways in which visits are reported: by a reader's widget, and by the site itself."""

import math
from collections import deque
from itertools import takewhile
from typing import Annotated

import msgspec
from aiohttp import web
from msgspec import Meta

from p2pagent.errors import UserError
from p2pagent.library.live import Beacon, BeaconLearner, Event, Sighting, learn_events
from p2pagent.library.shelving import origin_of
from p2pagent.web.library.answers import bad_request
from p2pagent.web.library.service import POLL_SECONDS, LibraryService
from p2pagent.web.server import Server

MAX_BEACON_BYTES = 8192  # two long URLs
MAX_WAITING_BYTES = 32 << 20  # held while the database is busy: about 50,000 beacons of the usual size
_OVERHEAD = 400  # bytes that Python adds to each
MAX_EVENTS = 10_000
_LOG_FIRST_SECONDS = 1.5  # so that a reader who has a login is known by it before her beacon is learned


class Beacons:
    """Answered at once, and learned a moment later."""

    def __init__(self, service: LibraryService, server: Server) -> None:
        self._service = service
        self._clients = server.clients
        self._learner = BeaconLearner(service.agent, service.tickets)
        self._origin = origin_of(service.agent.settings.serving.site_url)
        self._waiting: list[Sighting] = []
        self._sizes: deque[int] = deque()
        self._waiting_bytes = 0
        service.tasks.every("beacons", POLL_SECONDS, self.learn_waiting)
        server.on_close(self._learn_the_rest)

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/v1/beacon", self._receive)]

    async def _receive(self, request: web.Request) -> web.Response:
        self._clients.check(request)
        self._clients.charge(request)
        # Otherwise any page on the web could have its visitors send beacons here.
        origin = request.headers.get("Origin")
        if origin and origin != self._origin and request.headers.get("Sec-Fetch-Site") != "same-origin":
            raise web.HTTPForbidden(text="Beacons are taken only from the pages of site_url.")
        try:
            async with self._clients.body(request, MAX_BEACON_BYTES) as body:
                beacon = msgspec.json.decode(body, type=Beacon)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            raise bad_request(f"That is not a beacon: {error}.") from None
        if self._waiting_bytes >= MAX_WAITING_BYTES:
            raise web.HTTPServiceUnavailable(text="Busy; try again later.")
        if request.headers.get("Sec-GPC") != "1":
            user_agent = request.headers.get("User-Agent", "").encode(errors="replace").decode()
            now = self._service.world.clock()
            self._waiting.append(Sighting(beacon, self._clients.address(request), user_agent, now))
            self._sizes.append(len(body) + len(user_agent) + _OVERHEAD)
            self._waiting_bytes += self._sizes[-1]
        return web.Response(status=204)

    async def learn_waiting(self) -> None:
        delay = max((_LOG_FIRST_SECONDS + log.rest for log in self._service.logs), default=0)
        until = self._service.world.clock() - delay
        if self._waiting and self._waiting[0].time <= until:
            await self._service.world.run(self._learn, until)
            while len(self._sizes) > len(self._waiting):
                self._waiting_bytes -= self._sizes.popleft()

    def _learn_the_rest(self) -> None:
        if self._waiting:
            self._learn(math.inf)

    def _learn(self, until: float) -> None:
        taken = list(takewhile(lambda sighting: sighting.time <= until, self._waiting[:]))
        self._learner.learn(self._service.snapshot.shelf, taken)
        del self._waiting[: len(taken)]


class Events(msgspec.Struct, forbid_unknown_fields=True):
    visits: Annotated[list[Event], Meta(max_length=MAX_EVENTS)]


class SiteReports:
    """Answered once they are stored. Sending the same visits again changes nothing."""

    def __init__(self, service: LibraryService) -> None:
        self._service = service

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/v1/visits", self._receive)]

    async def _receive(self, request: web.Request) -> web.Response:
        try:
            events = msgspec.json.decode(await request.read(), type=Events).visits
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            raise UserError(f"That is not a list of visits: {error}.") from None
        report = await self._service.world.run(learn_events, self._service.agent, events)
        return web.json_response({"lines": report})
