"""The owner's pages. Each method gives what its template needs."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from aiohttp import web

from p2pagent.errors import UserError
from p2pagent.folders.document import Document
from p2pagent.formats.bookmarks import WRITERS
from p2pagent.personal import reports
from p2pagent.personal.editor import export_tree, kept_link
from p2pagent.personal.feeds import feed
from p2pagent.personal.sharing import Target
from p2pagent.web.personal.site import BASE, Site

LINKS_A_PAGE = 200

Asked = Mapping[str, str]
Values = dict[str, Any]


class Pages:
    def __init__(self, site: Site) -> None:
        self._site, self._agent = site, site.agent
        self._run = site.agent.node.world.run

    def routes(self) -> list[web.RouteDef]:
        return [
            self._page("", "overview", self._overview),
            self._page(r"/folders/{id:\d{1,18}}", "folder", self._folder),
            self._page(r"/links/{id:\d{1,18}}", "link", self._link),
            self._page("/members", "members", self._members),
            self._page("/members/{id}", "member", self._member),
            self._page("/sent", "sent", lambda _: {"sent": reports.disclosures(self._agent)}),
            self._page("/history", "history", lambda _: {"actions": self._agent.journal.history()}),
            self._page("/files", "files", lambda _: {"sources": reports.source_lines(self._agent)}),
            self._page("/organise", "organise", lambda _: {"proposals": reports.proposal_lines(self._agent)}),
            self._page("/save", "save", self._save),
            web.get(rf"{BASE}/folders/{{id:\d{{1,18}}}}.atom", self._feed),
            web.get(f"{BASE}/export.{{format:{'|'.join(WRITERS)}}}", self._export),
            web.get(f"{BASE}/stamp", self._stamp),
        ]

    def _page(self, path: str, template: str, values: Callable[[Asked], Values]) -> web.RouteDef:
        def respond(asked: Asked, here: str) -> web.Response:
            try:
                shown, status, found = template, 200, values(asked)
            except UserError as error:
                shown, status, found = "missing", 404, {"cause": str(error)}
            html = self._site.render(shown, here, asked.get("notice", ""), found)
            return web.Response(text=html, status=status, content_type="text/html")

        async def handler(request: web.Request) -> web.Response:
            here = str(request.rel_url.without_query_params("notice"))
            return await self._run(respond, {**request.query, **request.match_info}, here)

        return web.get(BASE + path, handler)

    def _overview(self, asked: Asked) -> Values:
        document = Document(asked.get("url", "").strip(), asked.get("title", ""))
        return {"document": document, "guesses": reports.guesses(self._agent, document)[:5] if document.url else []}

    def _save(self, asked: Asked) -> Values:
        """Where the bookmarklet leads. Any site can open this, so it only fills in a form."""
        document = Document(asked.get("url", "").strip(), asked.get("title", ""), asked.get("description", ""))
        guesses, collection = reports.guesses(self._agent, document)[:5], self._agent.collection
        return {"document": document, "guesses": guesses, "copies": collection.holders(document.key)}

    def _folder(self, asked: Asked) -> Values:
        agent, collection, folder = self._agent, self._agent.collection.current(), int(asked["id"])
        if folder not in collection.paths:
            raise UserError("That folder is gone.")
        links = collection.links_in(folder)[::-1]
        skipped = int(asked["skip"]) if asked.get("skip", "").isdecimal() and len(asked["skip"]) < 10 else 0
        return {
            "folder": folder,
            "links": links[skipped : skipped + LINKS_A_PAGE],
            "total": len(links),
            "next": skipped + LINKS_A_PAGE,
            "suggestions": reports.suggestions(agent, [folder]),
            "colleagues": reports.colleagues(agent, [folder]),
            "names": reports.member_names(agent),
            "readers": reports.readers(agent, Target(folder)),
        }

    def _link(self, asked: Asked) -> Values:
        link = kept_link(self._agent.collection.current(), int(asked["id"]))
        return {"folder": link.folder, "link": link, "readers": reports.readers(self._agent, Target(links=[link.id]))}

    def _members(self, _: Asked) -> Values:
        node = self._agent.node
        peers = sorted(node.directory.peers().values(), key=lambda peer: peer.card.name.casefold())
        return {"members": [(p, node.store.contact(p.id), len(self._agent.views.of(p.id).folders)) for p in peers]}

    def _member(self, asked: Asked) -> Values:
        if (peer := self._agent.node.directory.peer(asked["id"])) is None:
            raise UserError("That is not a member with whom you share.")
        return {
            "peer": peer,
            "seen": reports.seen_by(self._agent, peer.id),
            "received": reports.received_from(self._agent, peer.id),
        }

    async def _export(self, request: web.Request) -> web.Response:
        kind = request.match_info["format"]
        accepted = "accepted" in request.query
        tree = await self._run(lambda: export_tree(self._agent.collection.current(), accepted=accepted))
        text = await asyncio.to_thread(WRITERS[kind], tree)
        return web.Response(text=text, headers={"Content-Disposition": f'attachment; filename="bookmarks.{kind}"'})

    async def _feed(self, request: web.Request) -> web.Response:
        def written(folder: int) -> str:
            if folder not in self._agent.collection.current().paths:
                raise web.HTTPNotFound(text="That folder is gone.")
            return feed(self._agent, folder)

        text = await self._run(written, int(request.match_info["id"]))
        return web.Response(text=text, content_type="application/atom+xml")

    async def _stamp(self, _: web.Request) -> web.Response:
        return web.Response(text=await self._run(self._site.stamp))
