"""Every route and every peer message, against every kind of caller."""

from contextlib import AsyncExitStack

import aiohttp
import pytest
from yarl import URL

from p2pagent.folders.document import Document
from p2pagent.formats.catalog import Record
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.catalog import import_records
from p2pagent.mapping.agent import MapAgent
from p2pagent.network import envelope
from p2pagent.network.messages import Join, RosterNews
from p2pagent.network.transport import REASON_HEADER
from p2pagent.network.wire import encode
from p2pagent.peers.holding import Deposit
from p2pagent.personal.agent import PersonalAgent
from p2pagent.simulation.demo.agents import form_group, start_agent
from p2pagent.web import agents
from tests.guards.samples import NONCE, QUESTIONS, RECORD
from tests.support.network import dump

pytestmark = pytest.mark.slow

SITE, SECRET = "https://r.example", "Privately kept"
CALLERS = ("stranger", "reader", "member", "removed", "owner")


def everyone(status):
    return dict.fromkeys(CALLERS, status)


def only_owner(status):
    """A reader's browser is on the site's page, so it is refused for its Origin before its token is looked at."""
    return everyone(401) | {"reader": 403, "owner": status}


PUBLIC = {
    **dict.fromkeys(["GET /health", "GET /ready", "GET /openapi.json", "GET /widget.js"], everyone(200)),
    **{f"GET /v1/{name}": everyone(200) for name in ("related", "recommend", "widget", "similar", "top", "clusters")},
    **{f"GET {path}": everyone(200) for path in ("/map", "/map.svg", "/map.css", "/map.js", "/v1/map", "/v1/search")},
    "POST /v1/beacon": everyone(204) | {"stranger": 403},  # from another site's page
    "POST /v1/peer": everyone(403) | {"member": 200},  # the owner's token is no key
}
_FORMS = "accept reject add move rename add-folder move-folder accept-proposal reject-proposal unwatch share unshare"
_FORMS += " undo import organise watch trust sync browse give delete delete-folder"
_PAGES = "folders/{id} links/{id} members members/{id} sent history files organise save folders/{id}.atom stamp"
OWNER = {
    "GET /": only_owner(303),
    "GET /metrics": only_owner(200),
    "POST /v1/visits": only_owner(200),
    **dict.fromkeys(["GET /library", "GET /library/document", "GET /bookmarks"], only_owner(200)),
    **{f"GET /bookmarks/{page}": only_owner(200) for page in [*_PAGES.split(), "export.{format}"]},
    **{f"GET {path}": only_owner(200) for path in ("/map", "/map.svg", "/map.css", "/map.js", "/v1/map", "/v1/search")},
    **dict.fromkeys(["GET /static", "GET /bookmarks/static", "GET /library/dashboard.css"], only_owner(200)),
    **dict.fromkeys(["POST /map", "POST /library/curate"], only_owner(303)),
    **{f"POST /bookmarks/{form}": only_owner(303) for form in _FORMS.split()},
}
OUTSIDERS = {"stranger": "stranger", "reader": "stranger", "owner": "stranger", "removed": "removed"}
_KINDS = "ask-related ask-authority ask-rows redeem handles trace collect deposit roster ask-map ask-cell search"
_KINDS += " ask-folders fetch-pages subscribe-pages posted-pages folders-changed add-link map-shrank"
MESSAGES = dict.fromkeys(_KINDS.split(), OUTSIDERS | {"member": None}) | {"join": everyone("denied")}


class Scene:
    """A serving agent with a catalogue, a map and a private bookmark. Each caller has keys of its own."""

    async def open(self, stack, folder):
        def furnish(server):
            import_records(server.home.database, [Record(**RECORD), Record("/b", "Bees", "honey and salt")])
            personal = PersonalAgent(server.membership, server.home.settings.personal)
            personal.editor.add((SECRET,), Document("https://private.example", SECRET))
            snapshot = LibraryAgent(server.membership, server.home.settings).snapshot
            MapAgent(server.membership.node, server.home.settings, snapshot).keepers["catalog"].build()

        self.server = await start_agent(stack, folder / "agent", [furnish, agents.attach], site_url=SITE)
        await self.server.tasks.close()  # so that whatever changes is a caller's doing
        self.callers = {name: await start_agent(stack, folder / name, []) for name in CALLERS}
        for server in self.callers.values():
            await server.tasks.close()
        await form_group("Lab", [self.server, self.callers["member"], self.callers["removed"]], "personal")
        self.node = self.server.membership.node
        self.group, self.card = (
            self.node.directory.find_group(None).group,
            self.server.membership.groups.card("library"),
        )
        await self.server.world.run(self.server.membership.groups.remove, self.group, self.id_of("removed"))
        self.session = await stack.enter_async_context(aiohttp.ClientSession())
        return self

    def id_of(self, caller):
        return self.callers[caller].membership.node.id

    def wrapped(self, caller, message):
        node = self.callers[caller].membership.node
        expires = int(node.world.clock()) + 60
        header = envelope.Header(self.group, node.id, self.node.id, node.world.random.randbytes(16), expires)
        return node.wrap(header, encode(message), self.card)

    def messages_of(self, caller):
        membership = self.callers[caller].membership
        roster = membership.node.directory.rosters.get(self.group)  # the removed member's still lists it
        more = [
            Join(NONCE, membership.groups.card("personal")),
            RosterNews(bytes(32), roster.changes if roster else ()),
        ]
        messages = [*QUESTIONS, *more, Deposit(self.wrapped(caller, QUESTIONS[0]))]
        return {message.__struct_config__.tag: message for message in messages}

    async def call(self, caller, address, route, body=None):
        method, path = route.split()
        path = path.replace("members/{id}", f"members/{self.id_of('member')}").format(id=1, format="html")
        path += {"/static": "/base.css", "/bookmarks/static": "/page.js"}.get(path, "")
        form = {"audience": f'["group", "{self.group}"]', "source": "/no/such/file", "action": "0", "result": "/b"}
        bodies = {
            "/v1/beacon": '{"url": "/a"}',
            "/v1/visits": '{"visits": []}',
            "/v1/peer": self.wrapped(caller, QUESTIONS[0]),
        }
        headers = {"Authorization": f"Bearer {(self.server if caller == 'owner' else self.callers[caller]).token}"}
        if caller == "reader" or (caller == "stranger" and address != self.server.owner_address):
            headers["Origin"] = SITE if caller == "reader" else "https://other.example"
        data = (body or bodies.get(path, form | {"document": "/a"})) if method == "POST" else None
        url = URL(address + path).with_query(document="/a", q="salt")
        async with self.session.request(method, url, data=data, headers=headers, allow_redirects=False) as reply:
            return reply, await reply.read()

    async def state(self):
        return await self.server.world.run(dump, self.server.home.database)


@pytest.fixture
async def scene(tmp_path):
    async with AsyncExitStack() as stack:
        yield await Scene().open(stack, tmp_path)


def routes_of(app):
    return {f"{route.method.replace('HEAD', 'GET')} {route.resource.canonical}" for route in app.router.routes()}


async def test_routes(scene):
    public, owner = scene.server.home.settings.serving.reached_at, scene.server.owner_address
    assert (routes_of(scene.server.public), routes_of(scene.server.owner)) == (PUBLIC.keys(), OWNER.keys())
    for caller in CALLERS:
        for route, expected in PUBLIC.items():
            reply, body = await scene.call(caller, public, route)
            assert reply.status == expected[caller], (caller, route, body)
            assert SECRET.encode() not in body and "Set-Cookie" not in reply.headers
        before = await scene.state()
        for route, expected in OWNER.items():
            reply, body = await scene.call(caller, owner, route)
            assert reply.status == expected[caller], (caller, route, body)
            assert caller == "owner" or SECRET.encode() not in body
            if route not in PUBLIC:
                assert (await scene.call(caller, public, route))[0].status in (404, 405), (caller, route)
        assert (await scene.state() == before) == (caller != "owner")


async def test_messages(scene):
    public = scene.server.home.settings.serving.reached_at
    assert scene.node._routes.keys() == MESSAGES.keys()
    for caller in CALLERS:
        for kind, message in scene.messages_of(caller).items():
            before = await scene.state()
            reply, body = await scene.call(caller, public, "POST /v1/peer", scene.wrapped(caller, message))
            assert reply.headers.get(REASON_HEADER) == MESSAGES[kind][caller], (caller, kind)
            if MESSAGES[kind][caller]:
                assert reply.status == 403 and await scene.state() == before
            else:
                opened = envelope.parse(body).open(scene.callers[caller].membership.node.directory.identity)
                assert SECRET.encode() not in opened
        assert scene.messages_of(caller).keys() == MESSAGES.keys()
