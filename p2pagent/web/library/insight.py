"""Under `serve`: text neighbours and tuning in the background, and the routes for top, similar and clusters."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np
from aiohttp import web

from p2pagent.associations.arrays import Flags
from p2pagent.library.authority import MAX_TOP, Authorities
from p2pagent.library.building import LARGE_HOME_BYTES
from p2pagent.library.snapshot import PublicResult, Result
from p2pagent.library.texts import new_texts, refresh_text_links
from p2pagent.parallel import return_freed_memory
from p2pagent.settings.section import HOUR, MINUTE
from p2pagent.storage.database import Database
from p2pagent.web.library.answers import bad_request, count_in, documents_in, json_answer
from p2pagent.web.library.background import run_command
from p2pagent.web.library.service import LibraryService
from p2pagent.web.library.tuning import tune_if_due
from p2pagent.web.server import Server

if TYPE_CHECKING:
    from p2pagent.library.structure import Structure


# However often the public asks, these are worked out no oftener than this.
_STALE_SECONDS = {"likeness": MINUTE, "library": MINUTE, "clusters": 10 * MINUTE, "group": 6 * HOUR}

T = TypeVar("T")


def attach(server: Server, library: LibraryService) -> None:
    insight = _Insight(server, library)
    server.public.add_routes(
        [
            web.get("/v1/top", insight.top),
            web.get("/v1/similar", insight.similar),
            web.get("/v1/clusters", insight.clusters),
        ]
    )
    server.tasks.every("text neighbours", 1, insight.refresh_texts)
    server.tasks.every("tuning", 10 * MINUTE, partial(tune_if_due, server))


class _Insight:
    def __init__(self, server: Server, library: LibraryService) -> None:
        self._server, self._library = server, library
        self._authorities = Authorities(library.agent)
        self._database = Database(server.home.database.path)
        server.on_close(self._database.close)
        self._thread = ThreadPoolExecutor(1, "insight")
        server.on_close(self._thread.shutdown)
        self._results: dict[str, tuple[float, Any]] = {}
        self._locks = {name: asyncio.Lock() for name in _STALE_SECONDS}

    async def refresh_texts(self) -> None:
        started, home = time.monotonic(), self._server.home
        if await self._aside(self._database.size) < LARGE_HOME_BYTES:
            await self._aside(lambda: refresh_text_links(self._database, home.settings.personal.text_model))
        elif await self._aside(lambda: new_texts(self._database, home.settings.personal.text_model)):
            await run_command(home, "prepare", "--only", "texts")
        await asyncio.sleep(9 * (time.monotonic() - started))

    async def top(self, request: web.Request) -> web.Response:
        scope, count = request.query.get("scope", "library"), count_in(request)
        if scope == "library":
            top = await self._recent(scope, lambda: self._server.world.run(self._authorities.of_library, MAX_TOP))
        elif scope == "group":
            top = await self._recent(scope, lambda: self._authorities.of_group(MAX_TOP))
        else:
            raise bad_request("scope must be library or group.")
        return json_answer({"results": self._still_shown(top.results)[:count]})

    async def similar(self, request: web.Request) -> web.Response:
        document, count = documents_in(request)[0], count_in(request)
        structure = await self._recent("likeness", lambda: self._aside(self._with_likeness))
        results = structure.snapshot.results(structure.similar(document, count))
        return json_answer({"results": self._still_shown(results)})

    async def clusters(self, _: web.Request) -> web.Response:
        # Labels come from texts, so they cannot outlast the withdrawal of a document.
        while True:
            listed_then, found = await self._recent("clusters", lambda: self._aside(self._clusters))
            listed_now = self._library.snapshot.shelf.listed
            if np.count_nonzero(listed_then[: len(listed_now)] & listed_now[: len(listed_then)]) == listed_then.sum():
                break
            self._results.pop("clusters", None)
        listed = [
            {"labels": labels, "size": size, "authorities": self._still_shown(authorities)}
            for labels, size, authorities in found
        ]
        return json_answer({"clusters": listed})

    def _structure(self) -> "Structure":
        from p2pagent.library.structure import Structure  # scipy is slow to import

        return Structure(self._database, self._library.snapshot)

    def _clusters(self) -> tuple[Flags, list[tuple[list[str], int, list[Result]]]]:
        structure = self._structure()
        found = [(each.labels, len(each.documents), each.authorities) for each in structure.clusters()]
        return structure.snapshot.shelf.listed.copy(), found  # a view would keep all of the snapshot in memory

    def _with_likeness(self) -> "Structure":
        structure = self._structure()
        structure.likeness  # noqa: B018 (built here, off the event loop)
        return structure

    def _still_shown(self, results: list[Result]) -> list[PublicResult]:
        """A document may have been withdrawn since the results were worked out."""
        shelf = self._library.snapshot.shelf
        numbers = [shelf.find(result.url if result.peer and result.url else result.document) for result in results]
        shown = (result for result, number in zip(results, numbers, strict=True) if number and shelf.listed[number])
        return [PublicResult(*msgspec.structs.astuple(result)[:-1]) for result in shown]

    async def _recent(self, name: str, work: Callable[[], Awaitable[T]]) -> T:
        """While one caller waits for a fresh result, the others get the last one."""
        if not (name in self._results and self._locks[name].locked()):
            async with self._locks[name]:
                if name not in self._results or time.monotonic() > self._results[name][0] + _STALE_SECONDS[name]:
                    fresh = await work()
                    self._results[name] = (time.monotonic(), fresh)
                    self._thread.submit(return_freed_memory)
        result: T = self._results[name][1]
        return result

    async def _aside(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))
