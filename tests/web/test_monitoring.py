import asyncio
from contextlib import AsyncExitStack
from functools import partial

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from p2pagent import Library
from p2pagent.formats.catalog import Record
from p2pagent.library.catalog import import_records
from p2pagent.simulation.demo.agents import start_agent
from p2pagent.web import agents
from tests.support.logs import trails
from tests.support.processes import BROWSER


async def started(stack, folder, *follow):
    server = await start_agent(stack, folder / "home", [partial(agents.attach, follow=follow)])
    headers = {"Authorization": f"Bearer {server.token}", "User-Agent": BROWSER}
    return (
        server,
        server.home.settings.serving.reached_at,
        await stack.enter_async_context(aiohttp.ClientSession(headers=headers)),
    )


async def test_the_description_names_exactly_the_routes(tmp_path):
    async with AsyncExitStack() as stack:
        server, public, session = await started(stack, tmp_path)
        paths = (await (await session.get(f"{public}/openapi.json")).json())["paths"]
        described = {
            (m.upper(), path, "security" in call) for path, calls in paths.items() for m, call in calls.items()
        }
        routes = {(route.method, route.resource.canonical, False) for route in server.public.router.routes()}
        owners = {(route.method, route.resource.canonical) for route in server.owner.router.routes()}
        routes |= {
            (m, path, True)
            for m, path in owners
            if path.startswith(("/v1/", "/metrics")) and (m, path, False) not in routes
        }
        assert described == {route for route in routes if route[0] != "HEAD"}


@pytest.mark.slow
async def test_metrics_and_readiness_follow_the_log(tmp_path):
    async def until(status, name, value):
        async with asyncio.timeout(30):
            while True:
                text = await (await session.get(f"{server.owner_address}/metrics")).text()
                samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
                if sum(s.value for s in samples if s.name == name) == value:
                    break
                await asyncio.sleep(0.05)
        assert (await session.get(f"{public}/ready")).status == status

    (log := tmp_path / "access.log").write_text("".join(trails(range(3), "/a", "/b")))
    async with AsyncExitStack() as stack:
        server, public, session = await started(stack, tmp_path, log)
        await until(200, "p2pagent_lines_total", 6)
        assert (await session.get(f"{public}/metrics")).status == 404
        log.write_text("another format\n" * 200)
        await until(503, "p2pagent_log_up", 0)
        assert "stalled" in await (await session.get(f"{server.owner_address}/library")).text()
        log.write_text("".join(trails(range(3), "/c")))
        await until(200, "p2pagent_log_up", 1)


async def test_shutdown_keeps_the_beacons_that_wait(tmp_path):
    (log := tmp_path / "access.log").touch()
    with Library(tmp_path / "home") as library:
        import_records(library.home.database, [Record("/a", "A")])
        async with AsyncExitStack() as stack:
            _, public, session = await started(stack, tmp_path, log)
            assert (await session.post(f"{public}/v1/beacon", json={"url": "/a"})).status == 204
        assert library.status().lines == {"learned": 1}
