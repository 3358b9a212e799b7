"""The OpenAPI description. Its schemas are made from the types that the routes use."""

from typing import Any

import msgspec
from aiohttp import web

from p2pagent.associations.spreading import MAX_STEPS
from p2pagent.library.live import Beacon
from p2pagent.library.snapshot import PublicResult
from p2pagent.network.transport import CONTENT_TYPE
from p2pagent.web.library.answers import MAX_RESULTS, json_answer
from p2pagent.web.library.reports import Events
from p2pagent.web.library.widget import WidgetAnswer


class Results(msgspec.Struct):
    """Best first. Empty for an unknown document."""

    results: list[PublicResult]


_OWNER = {
    "servers": [{"url": "http://127.0.0.1:{port}", "variables": {"port": {"default": "8471"}}}],
    "security": [{"token": []}],
}


def _parameter(name: str, meaning: str, **schema: Any) -> dict[str, Any]:
    return {
        "name": name,
        "in": "query",
        "description": meaning,
        "required": name in ("document", "q"),
        "schema": schema,
    }


def _json(schema: Any) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _call(summary: str, responses: dict[int, str], answer: Any = None, **more: Any) -> dict[str, Any]:
    described = {str(status): {"description": meaning} for status, meaning in responses.items()}
    if answer:
        described["200"] |= _json(answer)
    return {"summary": summary, "responses": described, **more}


def description() -> dict[str, Any]:
    (results, widget, beacon, events), schemas = msgspec.json.schema_components(
        [Results, WidgetAnswer, Beacon, Events], ref_template="#/components/schemas/{name}"
    )
    document = _parameter("document", "An id, path, URL, handle or DOI.", type="string")
    trail = _parameter("document", "What was read, oldest first.", type="array", items={"type": "string"})
    count = _parameter("n", "How many.", type="integer", minimum=1, maximum=MAX_RESULTS, default=5)
    steps = _parameter("steps", "How far activation spreads.", type="integer", minimum=1, maximum=MAX_STEPS)
    scope = _parameter("scope", "Of this library, or of all in its groups.", enum=["library", "group"])
    words = _parameter("q", "The words to look for.", type="string")
    view = [
        _parameter("of", "Whose map. By default, the map of maps.", type="string"),
        _parameter("cell", "A cell's number, then those of finer cells, with dots between.", type="string"),
        *(parameter | {"required": False} for parameter in (document, words)),
    ]
    listed = {200: "The list.", 400: "A parameter is missing or wrong."}
    limited = {400: "Malformed.", 403: "Refused.", 408: "Too slow.", 413: "Too long.", 429: "Too many.", 503: "Busy."}
    mapped = {400: "A parameter is missing or wrong.", 404: "There is no such map.", 503: "Busy."}
    gets = {
        "/v1/related": _call("The documents that belong with one", listed, results, parameters=[document, count]),
        "/v1/recommend": _call("What to read after a trail", listed, results, parameters=[trail, count, steps]),
        "/v1/widget": _call(
            "All that the widget shows",
            listed,
            widget,
            parameters=[document, count, trail | {"name": "trail", "required": False}],
        ),
        "/v1/similar": _call(
            "Documents that are read with the same others", listed, results, parameters=[document, count]
        ),
        "/v1/top": _call("The most authoritative documents", listed, results, parameters=[count, scope]),
        "/v1/clusters": _call("Groups of documents that are read together", {200: "The groups."}),
        "/v1/search": _call("Search the group's maps", listed | mapped, parameters=[words, count]),
        "/v1/map": _call("The cells of the map", {200: "The cells."} | mapped, parameters=view),
        "/map": _call("The map's page", {200: "The page."} | mapped, parameters=view),
        "/map.svg": _call("The map as a picture", {200: "The picture."} | mapped, parameters=view),
        **{f"/map.{kind}": _call("A part of that page", {200: "The file."}) for kind in ("css", "js")},
        "/widget.js": _call("The widget", {200: "The script."}),
        "/health": _call("Whether the agent answers", {200: "It does."}),
        "/ready": _call("Whether it also keeps up", {200: "It does.", 503: "A log or the lists have stalled."}),
        "/openapi.json": _call("This description", {200: "The description."}),
        "/metrics": _call("Prometheus metrics", {200: "The metrics.", 401: "No token."}, **_OWNER),
    }
    posts = {
        "/v1/beacon": _call("A widget reports", {204: "Taken.", **limited}, requestBody=_json(beacon)),
        "/v1/peer": _call(
            "A member's signed call",
            {200: "The reply.", 409: "Replayed.", **limited},
            requestBody={"content": {CONTENT_TYPE: {"schema": {"type": "string", "format": "binary"}}}},
        ),
        "/v1/visits": _call(
            "The site reports visits",
            {200: "Stored.", 400: "Malformed.", 401: "No token.", 413: "Too long.", 503: "Busy."},
            requestBody=_json(events),
            **_OWNER,
        ),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "p2pagent", "version": "1"},
        "servers": [{"url": "."}],
        "paths": {
            path: {method: call} for method, calls in (("get", gets), ("post", posts)) for path, call in calls.items()
        },
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


async def describe(_: web.Request) -> web.Response:
    return json_answer(description())
