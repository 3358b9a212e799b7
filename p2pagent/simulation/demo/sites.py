"""The demo's repository sites: plain pages with the widget's script tag, and an access log."""

import time
from contextlib import AsyncExitStack
from pathlib import Path

import jinja2
from aiohttp import web

from p2pagent.simulation.demo.agents import free_port
from p2pagent.simulation.demo.collection import PAPERS, REPOSITORIES, UNREAD_PAPERS, Paper

_PAGES = jinja2.Environment(loader=jinja2.PackageLoader("p2pagent.simulation.demo", "."), autoescape=True)


class Site:
    def __init__(self, number: int, folder: Path, neighbours: list["Site"]) -> None:
        self.name = REPOSITORIES[number]
        self.papers = [paper for paper in (*PAPERS, *UNREAD_PAPERS) if paper.repository == number]
        self.log = folder / f"access-{number}.log"
        self.agent_address = ""
        self._number, self._neighbours, self._port = number, neighbours, free_port()
        self.address = f"http://127.0.0.1:{self._port}"

    async def start(self, stack: AsyncExitStack) -> None:
        self.log.touch()
        app = web.Application()
        app.add_routes([web.get(path, self._page) for path in ("/", *(paper.path for paper in self.papers))])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", self._port).start()

    async def _page(self, request: web.Request) -> web.Response:
        self._write_log(request)
        paper = next((paper for paper in self.papers if paper.path == request.path), None)
        text = _PAGES.get_template("site.html").render(
            site=self,
            hue=200 - 85 * self._number,
            sites=self._neighbours,
            paper=paper,
            shown=request.query.get("document"),
            elsewhere=self._elsewhere(paper),
        )
        return web.Response(text=text, content_type="text/html", headers={"Cache-Control": "no-store"})

    def _elsewhere(self, paper: Paper | None) -> list[tuple["Site", Paper]]:
        """For each other site, a paper that no reader has yet read with this one."""
        if paper is None:
            return []
        others = [site for site in self._neighbours if site is not self]
        unrelated = [[other for other in site.papers if other.topic != paper.topic] for site in others]
        return [(site, own[self.papers.index(paper) % len(own)]) for site, own in zip(others, unrelated, strict=True)]

    def _write_log(self, request: web.Request) -> None:
        stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime())
        user_agent = request.headers.get("User-Agent", "-").replace('"', "%22")
        with self.log.open("a", encoding="utf-8", errors="replace") as log:
            log.write(f'{request.remote} - - [{stamp}] "GET {request.rel_url} HTTP/1.1" 200 - "-" "{user_agent}"\n')
