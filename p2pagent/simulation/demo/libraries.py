"""Three sites with their library agents, in one group, after the made-up readers have been through them."""

import asyncio
import time
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random
from typing import NamedTuple

from p2pagent.documents.ids import TOKEN_PARAMETER
from p2pagent.errors import UserError
from p2pagent.formats.catalog import Record
from p2pagent.library.catalog import import_records
from p2pagent.library.live import Event, learn_events
from p2pagent.library.snapshot import Result
from p2pagent.maps.grid import Grid
from p2pagent.simulation.demo.agents import form_group, start_agent
from p2pagent.simulation.demo.collection import PAPERS, REPOSITORIES, readers_trails
from p2pagent.simulation.demo.sites import Site
from p2pagent.web import library, maps
from p2pagent.web.library.service import LibraryService
from p2pagent.web.maps.service import MapService
from p2pagent.web.server import Server

# One visitor must be enough to teach the demo; a real agent waits for two readers.
_SETTINGS = {"min_readers": 1, "refresh_seconds": 2.0, "document_pattern": "^/papers/"}
_PATIENCE_SECONDS = 60


class DemoLibrary(NamedTuple):
    site: Site
    server: Server
    service: LibraryService
    maps: MapService

    def related(self, path: str) -> list[Result]:
        snapshot = self.service.snapshot
        return snapshot.results(snapshot.related(path, 5))


async def start(stack: AsyncExitStack, folder: Path) -> list[DemoLibrary]:
    sites: list[Site] = []
    sites += [Site(number, folder, sites) for number in range(len(REPOSITORIES))]
    libraries = [await _start_library(stack, site, folder / site.log.stem) for site in sites]
    await form_group("Demo federation", [each.server for each in libraries], "library")
    for each, events in zip(libraries, _readership(libraries), strict=True):
        await each.server.world.run(learn_events, each.service.agent, events)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while any(len(libraries[paper.repository].related(paper.path)) < 3 for paper in PAPERS):
        if time.monotonic() > deadline:
            raise UserError("The demo's agents could not reach each other on 127.0.0.1.")
        await asyncio.sleep(0.1)
    for each in libraries:
        await each.maps.agent.gathering.refresh(at_once=True)
    return libraries


async def _start_library(stack: AsyncExitStack, site: Site, home: Path) -> DemoLibrary:
    await site.start(stack)
    services: list[tuple[LibraryService, MapService]] = []

    def attach(server: Server) -> None:
        import_records(server.home.database, (Record(p.path, p.title, p.abstract, [p.topic]) for p in site.papers))
        service = library.attach(server, [site.log])
        mapping = maps.attach(server, service)
        mapping.agent.keepers["catalog"].build(Grid(5, 5))
        services.append((service, mapping))

    server = await start_agent(stack, home, [attach], name=site.name, site_url=site.address, **_SETTINGS)
    site.agent_address = server.home.settings.serving.reached_at
    return DemoLibrary(site, server, *services[0])


def _readership(libraries: list[DemoLibrary]) -> list[list[Event]]:
    """What each site would have reported, hand-offs included."""
    random, events = Random(1), [list[Event]() for _ in libraries]
    for number, trail in enumerate(readers_trails(random)):
        reader, now, here = f"made-up reader {number}", time.time() - random.uniform(3600, 86_400), trail[0].repository
        for paper in trail:
            now += random.uniform(40, 300)
            url = libraries[paper.repository].site.address + paper.path
            if paper.repository != here:
                url += f"?{TOKEN_PARAMETER}={libraries[here].server.membership.node.id}.{random.randbytes(16).hex()}"
                events[here].append(Event(reader, time=now, leaving=url))
            here = paper.repository
            events[here].append(Event(reader, url=url, time=now))
    return events
