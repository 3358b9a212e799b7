"""What the owner's buttons do. Each leads back to a page, which says what happened."""

import shutil
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from aiohttp import web
from yarl import URL

from p2pagent.errors import UserError
from p2pagent.folders.access import Audience, Grant
from p2pagent.folders.document import Document, parse_path
from p2pagent.formats.bookmarks import read_file
from p2pagent.formats.bookmarks.tree import Tree
from p2pagent.peers.directory import Peer
from p2pagent.personal.sharing import Target
from p2pagent.personal.wording import counted
from p2pagent.web.personal.site import BASE, Notice, Site
from p2pagent.web.personal.thinking import think

Number = Annotated[int, msgspec.Meta(ge=-1, le=1 << 62)]


class _Form(msgspec.Struct):
    back: str = BASE
    folder: Number = -1
    link: Number = -1
    action: Number | None = None
    url: str = ""
    title: str = ""
    description: str = ""
    proposal: str = ""
    source: str = ""
    path: str | None = None
    member: str = ""
    audience: str = ""
    may: Literal["read", "modify", "not read", "not modify"] = "read"
    file: object = None

    @property
    def target(self) -> Target:
        return Target(links=[self.link]) if self.link >= 0 else Target(self.folder)

    @property
    def document(self) -> Document:
        return Document(self.url.strip(), self.title.strip(), self.description.strip())

    @property
    def whom(self) -> Audience:
        return msgspec.json.decode(self.audience, type=Audience)

    @property
    def grant(self) -> Grant:
        return Grant(self.whom, "modify" if self.may.endswith("modify") else "read", not self.may.startswith("not"))


class Forms:
    def __init__(self, site: Site) -> None:
        self._site, self._agent = site, site.agent
        self._run = site.agent.node.world.run

    def routes(self) -> list[web.RouteDef]:
        agent, editor, judge = self._agent, self._agent.editor, self._agent.suggesting.judge
        edits: dict[str, Callable[[_Form], str]] = {
            "accept": lambda f: judge(f.url, True, f.folder, None if f.path is None else parse_path(f.path)),
            "reject": lambda f: judge(f.url, False, f.folder),
            "add": lambda f: editor.add(parse_path(f.path or ""), f.document),
            "move": lambda f: editor.move(f.link, parse_path(f.path or "")),
            "rename": lambda f: editor.retitle([f.link], f.title),
            "delete": lambda f: editor.delete([f.link]),
            "add-folder": lambda f: editor.add_folder(parse_path(f.path or "")),
            "move-folder": lambda f: editor.move_folder(f.folder, parse_path(f.path or "")),
            "delete-folder": lambda f: editor.delete_folder(f.folder),
            "accept-proposal": lambda f: agent.organising.judge(f.proposal, True, f.path),
            "reject-proposal": lambda f: agent.organising.judge(f.proposal, False),
            "unwatch": lambda f: agent.sources.unfollow(f.source),
            "share": lambda f: agent.sharing.set(f.target, f.grant),
            "unshare": lambda f: agent.sharing.clear(f.target, f.whom),
        }
        return [
            *(self._route(name, self._undoable(edit)) for name, edit in edits.items()),
            self._route("undo", self._undo),
            self._route("import", self._import),
            self._route("organise", self._organise),
            self._route("watch", self._watch),
            self._route("trust", self._trust),
            self._route("sync", self._sync),
            self._route("browse", self._browse),
            self._route("give", self._give),
        ]

    def _route(self, name: str, act: Callable[[_Form], Awaitable[Notice]]) -> web.RouteDef:
        async def handler(request: web.Request) -> web.Response:
            back = BASE
            try:
                form = msgspec.convert(dict(await request.post()), _Form, strict=False)
                back = form.back if form.back.startswith(BASE) else BASE
                notice = await act(form)
            except UserError as error:
                notice = Notice(str(error), failed=True)
            except web.HTTPRequestEntityTooLarge:
                notice = Notice("That file is too large for this page; use `bookmarks import`.", failed=True)
            except (msgspec.DecodeError, ValueError):
                raise web.HTTPBadRequest(text="That is not what this form sends.") from None
            raise web.HTTPSeeOther(URL(back).update_query(notice=self._site.leave_notice(notice)))

        return web.post(f"{BASE}/{name}", handler)

    def _undoable(self, edit: Callable[[_Form], str]) -> Callable[[_Form], Awaitable[Notice]]:
        def apply(form: _Form) -> Notice:
            before, text = self._agent.journal.history()[:1], edit(form)
            after = self._agent.journal.history()[:1]
            return Notice(text, after[0].id if after != before else None)

        return lambda form: self._run(apply, form)

    async def _undo(self, form: _Form) -> Notice:
        return Notice(f"Undid: {await self._run(self._agent.journal.undo, form.action)}")

    async def _import(self, form: _Form) -> Notice:
        if not isinstance(upload := form.file, web.FileField):
            raise UserError("Choose a file to import.")
        tree = await think(lambda: _read_upload(upload))
        return await self._undoable(lambda _: str(self._agent.editor.import_tree(tree, upload.filename)))(form)

    async def _organise(self, form: _Form) -> Notice:
        organising = self._agent.organising
        proposals = await think(await self._run(organising.prepare, None if form.folder < 0 else form.folder))
        await self._run(organising.save, proposals)
        return Notice(f"{counted(len(proposals), 'proposal')}.")

    async def _watch(self, form: _Form) -> Notice:
        sources, path = self._agent.sources, Path(form.source.strip()) if form.source.strip() else None
        found = await think(await self._run(sources.find, path))
        return Notice(" ".join(await self._run(sources.follow, found)) or "That is already being followed.")

    async def _trust(self, form: _Form) -> Notice:
        sources = self._agent.sources
        looks = [x for x in await think(await self._run(sources.look, True)) if x.source.name == form.source]
        return await self._undoable(lambda _: " ".join(sources.take(look, True, True) for look in looks))(form)

    async def _sync(self, _: _Form) -> Notice:
        await self._run(self._agent.agenda.hasten_all)
        return Notice("Asking the members now. New suggestions appear as they answer.")

    async def _browse(self, form: _Form) -> Notice:
        peer = await self._peer(form)
        await self._agent.asking.browse(peer)
        return Notice(f"This is all that {peer.card.name} shares with you.")

    async def _give(self, form: _Form) -> Notice:
        return Notice(
            await self._agent.asking.add_link(await self._peer(form), parse_path(form.path or ""), form.document)
        )

    async def _peer(self, form: _Form) -> Peer:
        if (peer := await self._run(self._agent.node.directory.peer, form.member)) is None:
            raise UserError("That is not a member with whom you share.")
        return peer


def _read_upload(upload: web.FileField) -> Tree:
    with tempfile.TemporaryDirectory() as folder:
        with (copy := Path(folder, "upload")).open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        return read_file(copy, upload.filename)
