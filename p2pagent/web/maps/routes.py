"""The map's page, picture and search. Each port gets the same routes, over what its audience may see."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from importlib.resources import files

import msgspec
from aiohttp import web

from p2pagent.errors import UserError
from p2pagent.mapping.messages import MOST_RESULTS, PAGE_SIZE
from p2pagent.mapping.reading import Reading, link_to
from p2pagent.web.clients import Clients
from p2pagent.web.maps.asking import PublicAsking
from p2pagent.web.maps.drawing import TEMPLATES, as_svg
from p2pagent.web.maps.scene import ALL, Scene, scene_of
from p2pagent.web.maps.service import MapService

_ASSETS = {"/map.css": "text/css", "/map.js": "text/javascript"}
# Any site may frame the public page: it changes nothing, and has no cookies.
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "strict-origin",
    "Cache-Control": "no-cache",
}


class MapRoutes:
    def __init__(self, service: MapService, clients: Clients, public: bool) -> None:
        self._service, self._public = service, public
        self._asking = PublicAsking(service.agent.node, clients, service.agent.settings.maps.map_questions_per_minute)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/map", self._page),
            web.get("/map.svg", partial(self._explaining, self._picture)),
            web.get("/v1/map", partial(self._explaining, self._cells)),
            web.get("/v1/search", partial(self._explaining, self._search)),
            *(web.get(path, self._asset) for path in _ASSETS),
            *([] if self._public else [web.post("/map", self._build)]),
        ]

    async def _reading(self, request: web.Request) -> Reading:
        reading = await self._service.reading(self._public)
        if not reading.names:
            raise _NoMap("There is no map here yet.")
        if not self._public:
            return reading
        return replace(reading, asker=partial(self._asking.ask, request))

    async def _scene(self, request: web.Request) -> Scene:
        return await scene_of(await self._reading(request), request.query, self._service.library.snapshot.shelf)

    async def _page(self, request: web.Request) -> web.Response:
        shared = {"owner": not self._public, "embedded": bool(request.query.get("embed"))}
        try:
            scene = await self._scene(request)
        except UserError as error:
            return self._missing(shared, error, 404, no_map=isinstance(error, _NoMap))
        values = {"scene": scene, "picture": scene.picture, "by_library": _by_library(scene), "link_to": link_to}
        render = partial(TEMPLATES.get_template("page.html").render, shared | values, ALL=ALL, PAGE_SIZE=PAGE_SIZE)
        return web.Response(
            text=await self._service.think(render), content_type="text/html", headers=self._page_headers()
        )

    def _missing(self, shared: dict[str, bool], cause: UserError, status: int, no_map: bool) -> web.Response:
        text = TEMPLATES.get_template("missing.html").render(shared, cause=cause, no_map=no_map)
        return web.Response(text=text, status=status, content_type="text/html", headers=self._page_headers())

    def _page_headers(self) -> dict[str, str]:
        return _PAGE_HEADERS if self._public else {}

    async def _picture(self, request: web.Request) -> web.Response:
        scene = await self._scene(request)
        text = await self._service.think(partial(as_svg, scene.picture, _by_library(scene)))
        return web.Response(text=text, content_type="image/svg+xml", headers=self._page_headers())

    async def _cells(self, request: web.Request) -> web.Response:
        scene = await self._scene(request)
        picture = scene.picture
        cells = [
            {"row": dot.cell // picture.columns, "column": dot.cell % picture.columns}
            | {"labels": dot.labels, "count": dot.size}
            for dot in picture.dots
        ]
        opened = [(scene.of, scene.cell), *((part.holder.key, cell) for part, cell in scene.parts)]
        documents = [
            {"document": entry.document, "url": link_to(entry.url, key in scene.reading.charts)}
            | {"title": entry.title, "map": key}
            for key, cell in opened
            for entry in (cell.documents if cell else ())
        ]
        found = {"of": scene.of, "maps": scene.reading.names, "cells": cells, "cell": scene.selected}
        return self._json(found | {"documents": documents, "notice": scene.notice or None})

    async def _search(self, request: web.Request) -> web.Response:
        count = request.query.get("n", "10")
        if count not in map(str, range(1, MOST_RESULTS + 1)):
            raise UserError(f"n must be a whole number from 1 to {MOST_RESULTS}.")
        if "q" not in request.query:
            raise UserError("The parameter q is missing.")
        return self._json((await (await self._reading(request)).search(request.query["q"], int(count))).report())

    async def _explaining(
        self, handler: Callable[[web.Request], Awaitable[web.Response]], request: web.Request
    ) -> web.Response:
        try:
            return await handler(request)
        except UserError as error:
            return self._json({"error": str(error)}, 404 if isinstance(error, _NoMap) else 400)

    def _json(self, value: object, status: int = 200) -> web.Response:
        headers = {"Access-Control-Allow-Origin": "*", "X-Content-Type-Options": "nosniff"} if self._public else {}
        return web.Response(
            body=msgspec.json.encode(value), status=status, content_type="application/json", headers=headers
        )

    async def _asset(self, request: web.Request) -> web.Response:
        text = (files(__package__) / "static" / request.path[1:]).read_text("utf-8")
        return web.Response(text=text, content_type=_ASSETS[request.path], headers={"Cache-Control": "max-age=3600"})

    async def _build(self, request: web.Request) -> web.Response:
        agent = self._service.agent
        try:
            await self._service.think(lambda: agent.keepers[agent.usual_source()].build())
        except UserError as error:
            return self._missing({"owner": True, "embedded": False}, error, 400, no_map=True)
        raise web.HTTPSeeOther("/map")


class _NoMap(UserError):
    pass


def _by_library(scene: Scene) -> bool:
    return scene.of is None and scene.parameters.get("colour") == "library"
