"""Caddy's and Traefik's JSON logs."""

from contextlib import suppress
from typing import Any

import msgspec
import polars as pl
from msgspec import Struct, field

from p2pagent.logs.requests import LOG_TIME, REQUEST, as_requests, iso_seconds, seconds


class _Headers(Struct, gc=False):
    agent: tuple[str, ...] = field(name="User-Agent", default=())
    referrer: tuple[str, ...] = field(name="Referer", default=())
    forwarded_for: tuple[str, ...] = field(name="X-Forwarded-For", default=())


class _CaddyRequest(Struct, gc=False):
    uri: str
    method: str = "GET"
    client_ip: str = ""
    remote_ip: str = ""
    remote_addr: str = ""
    host: str | None = None
    headers: _Headers | None = None


class _Caddy(Struct, gc=False):
    ts: float | str
    status: int
    request: _CaddyRequest
    user_id: str | None = None

    def row(self) -> tuple[Any, ...]:
        asked, agent, referrer, forwarded_for = self.request, None, None, None
        if headers := asked.headers:
            agent, referrer, forwarded_for = map(",".join, (headers.agent, headers.referrer, headers.forwarded_for))
        address = asked.client_ip or asked.remote_ip or asked.remote_addr.rpartition(":")[0].strip("[]")
        rest = asked.host, str(self.ts), str(self.status)
        return address, self.user_id, asked.method, asked.uri, agent, referrer, forwarded_for, *rest


class _Traefik(Struct, gc=False):
    """Its fields are in the order of a request's columns."""

    address: str = field(name="ClientHost")
    login: str | None = field(name="ClientUsername", default=None)
    method: str = field(name="RequestMethod", default="GET")
    target: str | None = field(name="RequestPath", default=None)
    agent: str | None = field(name="request_User-Agent", default=None)
    referrer: str | None = field(name="request_Referer", default=None)
    forwarded_for: str | None = field(name="request_X-Forwarded-For", default=None)
    host: str | None = field(name="RequestHost", default=None)
    time: str | None = field(name="StartUTC", default=None)
    status: int | None = field(name="DownstreamStatus", default=None)

    def row(self) -> tuple[Any, ...]:
        return *msgspec.structs.astuple(self)[:-1], str(self.status)


def read_json(block: bytes, sample: bytes) -> pl.LazyFrame:
    kind: type[_Caddy | _Traefik] = _Traefik if b'"ClientHost":' in sample else _Caddy
    decode, rows = msgspec.json.Decoder(kind).decode, []
    for line in block.splitlines():
        with suppress(msgspec.DecodeError, RecursionError, UnicodeDecodeError):
            rows.append(decode(line).row())
    columns = dict(zip(REQUEST, zip(*rows, strict=True), strict=True)) if rows else None
    time = pl.col("time")
    number = time.cast(pl.Float64, strict=False)
    times = [pl.when(number < 1e11).then(number).otherwise(number / 1000), iso_seconds(time), seconds(time, LOG_TIME)]
    frame = pl.LazyFrame(columns, dict.fromkeys(REQUEST, pl.String))
    return as_requests(frame, **{name: pl.col(name) for name in REQUEST} | {"time": pl.coalesce(times)})
