"""The public's reading routes. They touch nothing but the snapshot."""

import msgspec
from aiohttp import web
from multidict import CIMultiDict

from p2pagent.associations.spreading import MAX_STEPS
from p2pagent.web.library.service import LibraryService

MAX_RESULTS = 100
_CACHED_ANSWERS = 200_000  # about 150 MB at most
HEADERS = {
    "Content-Type": "application/json",
    "Access-Control-Allow-Origin": "*",
    "X-Content-Type-Options": "nosniff",
}
_READY_HEADERS = CIMultiDict(HEADERS)  # which a response copies faster than it converts a dict
_encode = msgspec.json.Encoder().encode


class Answers:
    def __init__(self, service: LibraryService) -> None:
        self._service = service
        self._cached_for = service.snapshot.version  # not the snapshot, which would then stay in memory
        self._cache: dict[str, bytes] = {}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/v1/related", self._related),
            web.get("/v1/recommend", self._recommend),
        ]

    async def _related(self, request: web.Request) -> web.Response:
        snapshot, question = self._service.snapshot, request.raw_path
        if snapshot.version is not self._cached_for or len(self._cache) >= _CACHED_ANSWERS:
            self._cached_for, self._cache = snapshot.version, {}
        if (body := self._cache.get(question)) is None:
            ranked = snapshot.related(documents_in(request)[0], count_in(request))
            body = _encode({"results": snapshot.public_results(ranked)})
            if len(question) + len(body) < 2000:
                self._cache[question] = body
        return web.Response(body=body, headers=_READY_HEADERS)

    async def _recommend(self, request: web.Request) -> web.Response:
        snapshot = self._service.snapshot
        steps = _whole_number(request, "steps", MAX_STEPS) if "steps" in request.query else None
        ranked = snapshot.recommend(documents_in(request), count_in(request), steps)
        return json_answer({"results": snapshot.public_results(ranked)})


def json_answer(value: object) -> web.Response:
    return web.Response(body=_encode(value), headers=_READY_HEADERS)


def bad_request(cause: str) -> web.HTTPBadRequest:
    return web.HTTPBadRequest(text=_encode({"error": cause}).decode(), headers=HEADERS)


def documents_in(request: web.Request) -> list[str]:
    if documents := request.query.getall("document", []):
        return documents
    raise bad_request("The parameter document is missing.")


def count_in(request: web.Request) -> int:
    return _whole_number(request, "n", MAX_RESULTS) if "n" in request.query else 5


def _whole_number(request: web.Request, name: str, highest: int) -> int:
    text = request.query[name]
    if text.isascii() and text.isdigit() and len(text) < 4 and 1 <= int(text) <= highest:
        return int(text)
    raise bad_request(f"{name} must be a whole number from 1 to {highest}.")
