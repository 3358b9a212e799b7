import asyncio
import weakref
from contextlib import AsyncExitStack

import aiohttp
import pytest

from p2pagent.formats.catalog import Record
from p2pagent.library.catalog import import_records
from p2pagent.network.messages import AskRelated, Related
from p2pagent.network.wire import MAX_MESSAGE_BYTES, Unreachable
from p2pagent.simulation.demo.agents import form_group, start_agent
from p2pagent.storage.ledger import LedgerStore
from p2pagent.web import library
from p2pagent.web.library import insight
from p2pagent.web.owner import feed_key
from tests.support.network import dump, read
from tests.support.processes import BROWSER

SITE = "https://r.example"


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
async def server(stack, tmp_path):
    def attach(server):
        import_records(server.home.database, [Record(f"/{name}", name.upper()) for name in "ab"])
        library.attach(server)

    return await start_agent(stack, tmp_path / "a", [attach], site_url=SITE, writes_per_minute=8, min_readers=1)


@pytest.fixture
async def public(stack, server):
    address = server.home.settings.serving.reached_at
    return await stack.enter_async_context(aiohttp.ClientSession(address, headers={"User-Agent": BROWSER}))


@pytest.fixture
async def owner(stack, server):
    return await stack.enter_async_context(aiohttp.ClientSession(server.owner_address))


async def results(public, path, waiting=False):
    async with asyncio.timeout(30):
        while not (found := (await (await public.get(path)).json())["results"]) and waiting:
            await asyncio.sleep(0.05)
    return found


async def test_a_site_reports_visits_and_the_public_reads_lists(server, public, owner):
    assert (await public.get("/health")).status == 200
    visits = [
        {"reader": "r", "url": f"{SITE}/a?x=1", "time": "2024-02-04T14:15:00Z"},
        {"reader": "r", "document": "/b", "time": 1_707_056_160, "action": "rate", "rating": 5},
    ]
    for lines in ({"learned": 2}, {"already_learned": 2}):
        reply = await owner.post(
            "/v1/visits", json={"visits": visits}, headers={"Authorization": f"Bearer {server.token}"}
        )
        assert await reply.json() == {"lines": lines}
    expected = [{"document": "/b", "url": f"{SITE}/b", "title": "B", "peer": None, "reason": "readers"}]
    assert await results(public, "/v1/related?document=/a", waiting=True) == expected
    assert await results(public, f"/v1/recommend?document=/x&document={SITE}/a&n=1") == expected
    assert await results(public, "/v1/related?document=/x") == await results(public, "/v1/recommend?document=/x") == []


@pytest.mark.parametrize("query", ["", "?document=/a&n=0", "?document=/a&n=101", "?document=/a&n=²"])
async def test_a_bad_question_is_told_why(public, query):
    reply = await public.get(f"/v1/related{query}")
    assert reply.status == 400
    assert ("n must" if query else "document") in (await reply.json())["error"]


async def test_the_owners_port_needs_its_token_host_and_origin(server, public, owner):
    token = {"Authorization": f"Bearer {server.token}"}
    for headers, visits, status in [
        ({}, [], 401),
        ({"Authorization": "Bearer wrong"}, [], 401),
        (token | {"Host": "rebound.example"}, [], 403),
        (token | {"Origin": "https://other.example"}, [], 403),
        (token, [{"reader": "r"}], 400),
        (token, [], 200),
    ]:
        assert (await owner.post("/v1/visits", json={"visits": visits}, headers=headers)).status == status
    assert (await public.post("/v1/visits", json={"visits": []}, headers=token)).status == 404


async def test_the_feed_key_opens_nothing_but_feeds(server, owner):
    key = feed_key(server.token)
    paths = (f"/none.atom?key={key}", "/none.atom?key=wrong", f"/library?key={key}", f"/library?token={key}")
    assert [(await owner.get(path)).status for path in paths] == [404, 401, 401, 401]


async def test_beacons_are_guarded(server, public):
    for body, headers, status in [
        ({"url": "/b"}, {"Sec-GPC": "1"}, 204),
        ({"url": "/b"}, {"Origin": "https://other.example"}, 403),
        ({"url": "/b"}, {"User-Agent": "Googlebot"}, 204),
        ({"url": "/invented"}, {}, 204),
        ({"url": "x" * 9000}, {}, 413),
        ([], {}, 400),
        ({"url": "/a"}, {"Origin": SITE}, 204),
        ({"url": "/a"}, {}, 204),
        ({"url": "/b"}, {}, 429),
    ]:
        assert (await public.post("/v1/beacon", json=body, headers=headers)).status == status
    async with asyncio.timeout(30):
        while (tally := LedgerStore(server.home.database).tally()).total() < 4:
            await asyncio.sleep(0.05)
    assert tally == {"learned": 1, "double_click": 1, "robot": 1, "not_a_document": 1}


async def test_bad_peer_calls_are_refused_and_change_nothing(server, public):
    async def endless():
        for _ in range(5):
            yield bytes(1 << 20)

    await server.tasks.close()  # they write too
    before = await server.world.run(dump, server.home.database)
    for body, status in [(b"unsigned", 400), (bytes(MAX_MESSAGE_BYTES + 1), 413), (endless(), 413)]:
        reply = await public.post("/v1/peer", data=body)
        assert (reply.status, reply.headers["P2PAgent-Refusal"]) == (
            status,
            {400: "malformed", 413: "oversized"}[status],
        )
    assert dump(server.home.database) == before


async def test_a_self_signed_certificate_is_trusted_only_by_its_pin(stack, tmp_path):
    servers = [await start_agent(stack, tmp_path / name, [library.attach], self_signed=True) for name in "ab"]
    await form_group("Lab", servers, "library")
    a, b = (server.membership for server in servers)
    peer = a.node.directory.peer(b.node.id)
    assert peer.card.address.startswith("https://")
    assert await a.node.ask(peer, AskRelated(()), Related) == Related()
    b.groups.announce(certificate=bytes(32))
    await b.flush()
    with pytest.raises(Unreachable, match="another certificate"):
        await a.node.ask(a.node.directory.peer(b.node.id), AskRelated(()), Related)


@pytest.mark.slow
async def test_answering_keeps_no_old_lists_in_memory(stack, tmp_path):
    def attach(server):
        services.append(library.attach(server))
        insight.attach(server, services[0])

    async def learn(*documents):
        await server.world.run(read, services[0].agent, "r", documents, server.world.clock() - 1000)
        await services[0].rebuild()

    services = []
    server = await start_agent(stack, tmp_path / "a", [attach], min_readers=1)
    public = await stack.enter_async_context(aiohttp.ClientSession(server.home.settings.serving.reached_at))
    await learn("/a", "/b", "/c")
    old = [weakref.ref(each) for each in (services[0].snapshot, services[0].snapshot.shelf.listed)]
    for path in ("/v1/related?document=/a", "/v1/top", "/v1/clusters"):
        assert all((await (await public.get(path)).json()).values()), path
    await learn("/d", "/e")
    async with asyncio.timeout(30):
        while any(each() is not None for each in old):
            await asyncio.sleep(0.05)
