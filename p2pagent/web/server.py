"""A serving agent: its two ports, its storage thread and its background tasks."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial

from aiohttp import web

from p2pagent.network.certificate import server_context
from p2pagent.network.transport import CONTENT_TYPE, PEER_PATH, REASON_HEADER, HttpTransport
from p2pagent.network.wire import MAX_MESSAGE_BYTES, Reason, Refused
from p2pagent.peers.membership import Membership
from p2pagent.peers.tasks import Tasks
from p2pagent.peers.world import World
from p2pagent.storage.database import StorageError
from p2pagent.storage.home import Home
from p2pagent.storage.lock import serving_lock
from p2pagent.web.clients import Clients
from p2pagent.web.connections import listen
from p2pagent.web.owner import owner_application, owner_token

_RESTORE_SECONDS = 0.5
_BYTES_A_CHARGE = 16 << 10  # a long call that is refused may have had thousands of signatures checked
_REFUSAL_STATUS = {Reason.OVERSIZED: 413, Reason.REPLAYED: 409, Reason.MALFORMED: 400, Reason.VERSION: 400}


class Server:
    """Each agent's `attach(server)` adds its routes to `public` and `owner`, and its jobs to `tasks`."""

    def __init__(self, home: Home, world: World, on_close: Callable[[Callable[[], object]], object]) -> None:
        self.on_close = on_close  # registers what to do once the tasks and their threads have ended
        self.home = home
        self.world = world
        self.membership = Membership(home.database, home.settings, world)
        self.tasks = Tasks()
        self.clients = Clients(home.settings.serving)
        self.token = owner_token(home.database)
        self.public = web.Application(client_max_size=MAX_MESSAGE_BYTES)
        self.owner = owner_application(self.token, self.membership.node.id)
        self.owner_address = ""  # known once listening
        self.restored = asyncio.Event()  # all that is held in memory is then out of date
        self.tasks.every("restores", _RESTORE_SECONDS, partial(self._notice_restore, home.database.fact("restored")))
        self.public.router.add_get("/health", self._health)
        self.public.router.add_post(PEER_PATH, self._peer_call)

    @property
    def owner_link(self) -> str:
        return f"{self.owner_address}/?token={self.token}"

    async def _notice_restore(self, known: str | None) -> None:
        if await self.world.run(self.home.database.fact, "restored") != known:
            self.restored.set()

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _peer_call(self, request: web.Request) -> web.Response:
        self.clients.check(request)
        data = b""
        try:
            try:
                async with self.clients.body(request, MAX_MESSAGE_BYTES) as data:
                    reply = await self.world.run(self.membership.node.receive, data)
            except web.HTTPRequestEntityTooLarge:
                raise Refused(Reason.OVERSIZED) from None
        except Refused as refusal:
            self.clients.charge(request, 1 + len(data) // _BYTES_A_CHARGE)
            status = _REFUSAL_STATUS.get(refusal.reason, 403)
            return web.Response(status=status, text=str(refusal), headers={REASON_HEADER: refusal.reason})
        except StorageError:
            raise web.HTTPServiceUnavailable(text="Busy; try again later.") from None
        return web.Response(body=reply, content_type=CONTENT_TYPE)

    async def listen(self, stack: AsyncExitStack) -> None:
        serving, database = self.home.settings.serving, self.home.database
        tls = server_context(self.membership.groups.certificate()) if serving.self_signed else None
        if self.home.settings.personal.open_port:
            await listen(stack, self.public, serving.host, [serving.port], tls)
        ports = [serving.owner_port] if serving.owner_port else [database.fact("owner_port", 0), 0]
        port = await listen(stack, self.owner, "127.0.0.1", ports, None)
        self.owner_address = f"http://127.0.0.1:{port}"
        await self.world.run(database.set_fact, "owner_port", port)
        await self.world.run(database.set_fact, "served_port", serving.port)
        await self.world.run(self.membership.groups.announce)


@asynccontextmanager
async def serving(home: Home, agents: Sequence[Callable[[Server], object]]) -> AsyncIterator[Server]:
    async with AsyncExitStack() as stack:
        stack.callback(home.close)
        home.database  # noqa: B018 (creates the folder that the lock is in)
        stack.enter_context(serving_lock(home.path))
        closing = stack.enter_context(ExitStack())
        storage_thread = stack.enter_context(ThreadPoolExecutor(1, "storage"))
        transport = HttpTransport()
        stack.push_async_callback(transport.close)
        offload = partial(asyncio.get_running_loop().run_in_executor, storage_thread)
        server = Server(home, World(transport, offload=offload), closing.callback)
        stack.push_async_callback(server.tasks.close)
        for attach in agents:
            attach(server)
        await server.listen(stack)
        server.membership.keep_in_touch(server.tasks)
        yield server
