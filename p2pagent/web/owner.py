"""The guard on the owner's port: loopback, a token, and no other site's pages."""

import hmac
import secrets
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from p2pagent.errors import UserError
from p2pagent.settings.serving import is_loopback
from p2pagent.storage.database import Database, StorageError
from p2pagent.web.pages import STATIC

MAX_UPLOAD_BYTES = 64 << 20  # a bookmark file with its icons
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def owner_token(database: Database) -> str:
    with database.transaction():
        if database.fact("owner_token") is None:
            database.set_fact("owner_token", secrets.token_urlsafe(24))
        return str(database.fact("owner_token"))


def feed_key(token: str) -> str:
    """Opens only Atom feeds. Feed readers keep no cookies, and should not hold the token."""
    return hmac.new(token.encode(), b"feeds", "sha256").hexdigest()[:32]


def owner_application(token: str, agent_id: str) -> web.Application:
    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")

    # Cookies ignore ports, so agents on one machine each need a cookie of their own.
    app = web.Application(middlewares=[_guard(token, f"p2pagent-{agent_id}")], client_max_size=MAX_UPLOAD_BYTES)
    app.on_response_prepare.append(add_headers)
    app.router.add_static("/static", STATIC)
    return app


def _guard(token: str, cookie: str) -> Middleware:
    def is_token(offered: str, secret: str = token) -> bool:
        return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())

    def reads_a_feed(request: web.Request) -> bool:
        is_feed = request.method == "GET" and request.path.endswith(".atom")
        return is_feed and is_token(request.query.get("key", ""), feed_key(token))

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not _names_loopback(request.host):  # defeats DNS rebinding
            raise web.HTTPForbidden(text="This port answers only to a loopback address.")
        if request.headers.get("Origin", f"http://{request.host}") != f"http://{request.host}":
            raise web.HTTPForbidden(text="This port does not answer other sites' pages.")
        if request.method == "GET" and is_token(request.query.get("token", "")):
            # The link that `serve` prints: swap the token for a cookie, and take it out of the address bar.
            redirect = web.HTTPSeeOther("/" + str(request.rel_url.without_query_params("token")).lstrip("/"))
            redirect.set_cookie(cookie, token, httponly=True, samesite="Lax", max_age=365 * 86400)
            raise redirect
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not (is_token(bearer) or is_token(request.cookies.get(cookie, "")) or reads_a_feed(request)):
            raise web.HTTPUnauthorized(text="Open the link that `p2pagent serve` printed, or send its token.")
        try:
            return await handler(request)
        except UserError as error:
            return web.json_response({"error": str(error)}, status=503 if isinstance(error, StorageError) else 400)

    return guard


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        return False
