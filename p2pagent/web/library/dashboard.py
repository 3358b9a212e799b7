"""The operator's pages, under /library on the owner's port."""

import asyncio
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any, NamedTuple

from aiohttp import web
from yarl import URL

from p2pagent.documents.visits import Fate
from p2pagent.library import curating
from p2pagent.library.sending import SENT
from p2pagent.settings.section import DAY
from p2pagent.storage.exposure import ExposureStore
from p2pagent.web.library.service import LibraryService
from p2pagent.web.pages import templates_of

BASE = "/library"
_PLOTTED_DAYS = 60
_LISTED = 20


class Plot(NamedTuple):
    days: list[tuple[str, int]]
    highest: int


class Dashboard:
    def __init__(self, service: LibraryService) -> None:
        self._service = service
        self._templates = templates_of(__package__)
        self._templates.globals.update(base=BASE, sent=SENT, settings=service.agent.settings)
        self._templates.filters.update(number="{:,}".format, percent="{:.1%}".format, when=_when, plot=_plot)
        self._templates.filters.update(explained=lambda fate: Fate(fate).explanation)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get(BASE, self._overview),
            web.get(f"{BASE}/document", self._document),
            web.post(f"{BASE}/curate", self._curate),
            web.get(f"{BASE}/dashboard.css", self._style),
        ]

    async def _overview(self, _: web.Request) -> web.Response:
        snapshot, report = self._service.snapshot, await self._service.report()
        return self._page("overview", report=report, logs=self._service.logs, popular=snapshot.spreader.popular(8))

    async def _document(self, request: web.Request) -> web.Response:
        service, name = self._service, request.query.get("document", "").strip()
        snapshot = service.snapshot
        if not (number := snapshot.shelf.find(name)):
            return self._page("search", query=name, found=await asyncio.to_thread(snapshot.shelf.search, name, _LISTED))
        exposure = await service.world.run(ExposureStore(service.agent.database).of_source, number)
        results = list(zip(*snapshot.related(name, _LISTED), strict=True))
        return self._page("document", query=name, number=number, results=results, exposure=exposure)

    async def _curate(self, request: web.Request) -> web.Response:
        form, service = await request.post(), self._service
        action, document, result = (str(form.get(name, "")).strip() for name in ("action", "document", "result"))
        agent, shelf = service.agent, service.snapshot.shelf
        if action in ("hide", "show"):
            await service.world.run(curating.hide, agent, shelf, result, action == "hide")
        else:
            await service.world.run(curating.pin, agent, shelf, document, result, action == "pin")
        await service.rebuild()
        raise web.HTTPSeeOther(URL(f"{BASE}/document").with_query(document=document) if document else BASE)

    async def _style(self, _: web.Request) -> web.Response:
        return web.Response(body=(files(__package__) / "dashboard.css").read_bytes(), content_type="text/css")

    def _page(self, template: str, **values: Any) -> web.Response:
        values = {"shelf": self._service.snapshot.shelf, "query": ""} | values
        return web.Response(
            text=self._templates.get_template(f"{template}.html").render(values), content_type="text/html"
        )


def _when(seconds: float | None, form: str = "%Y-%m-%d %H:%M UTC") -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(form) if seconds else "never"


def _plot(by_day: dict[int, int]) -> Plot:
    """The days up to the last that has a count, so that an old log shows too."""
    last = max(by_day)
    days = [(_when(day * DAY, "%Y-%m-%d"), by_day.get(day, 0)) for day in range(last - _PLOTTED_DAYS + 1, last + 1)]
    return Plot(days, max(1, *(count for _, count in days)))
