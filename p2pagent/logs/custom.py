"""Logs in a format of the site's own, given as nginx's log_format or Apache's LogFormat."""

import re

import polars as pl

from p2pagent.errors import UserError
from p2pagent.logs.requests import LOG_TIME, REQUEST, as_requests, iso_seconds, lines_of, seconds

_VARIABLE = re.compile(r"(\$\{\w+\}|\$\w+|%[<>!,\d]*(?:\{[^}]*\})?\^?[a-zA-Z%])")
_SPELLINGS = {
    "address": "$remote_addr %h %a %{c}a",
    "login": "$remote_user %u",
    "request": "$request %r",
    "method": "$request_method %m",
    "target": "$request_uri",
    "path": "$uri %U",
    "query": "$args $query_string %q",
    "status": "$status %s",
    "agent": "$http_user_agent %{user-agent}i",
    "referrer": "$http_referer %{referer}i",
    "forwarded_for": "$http_x_forwarded_for %{x-forwarded-for}i",
    "host": "$host $http_host $server_name %v %V %{host}i",
    "log_time": "$time_local %t",
    "iso_time": "$time_iso8601",
    "epoch": "$msec %{sec}t",
    "epoch_ms": "%{msec}t",
}
_MEANINGS = {spelling: meaning for meaning, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_SHAPES = {
    "log_time": r"\[?\d\d/\w{3}/[\d:]+ [+-]\d{4}\]?",
    "status": r"\d{3}",
    "address": r"\S+",
    "path": r"[^?\s]*",
    "forwarded_for": r"(?:[^\s,]+, )*\S*?",
}
_ANYTHING = r"(?:[^\\]|\\.)*?"


class CustomFormat:
    def __init__(self, log_format: str) -> None:
        self._pattern, self._has, self._strftime = "^", set[str](), ""
        for position, part in enumerate(_VARIABLE.split(log_format.strip().replace('\\"', '"').replace("\\t", "\t"))):
            self._pattern += self._variable(part) if position % 2 and part != "%%" else _literal(part)
        self._pattern += "$"
        needs = {
            "the client's address": {"address", "forwarded_for"},
            "the request": {"request", "target", "path"},
            "the status": {"status"},
            "the time": {"log_time", "iso_time", "epoch", "epoch_ms", "strftime"},
        }
        if missing := [need for need, meanings in needs.items() if not meanings & self._has]:
            raise UserError(f"The setting log_format has no variable for {' or '.join(missing)}.")
        try:
            self.read(b"\n").collect()
        except pl.exceptions.PolarsError as error:
            raise UserError(
                f"The setting log_format cannot be used: {str(error).splitlines()[0].rstrip('.')}."
            ) from None

    def _variable(self, variable: str) -> str:
        variable = re.sub(r"^%[<>!,\d]*", "%", re.sub(r"^\$\{(\w+)\}$", r"$\1", variable))
        meaning = _MEANINGS.get(variable) or _MEANINGS.get(variable.lower() if "{" in variable else "")
        if not meaning and not self._strftime and (form := re.fullmatch(r"%\{(?:begin:|end:)?(%.+)\}t", variable)):
            meaning, self._strftime = "strftime", form[1]
        shape = _SHAPES.get(meaning or "", _ANYTHING)
        if meaning == "strftime":
            shape = " +".join([r"\S+?"] * len(self._strftime.split()))
        if not meaning or meaning in self._has:
            return shape
        self._has.add(meaning)
        return f"(?P<{meaning}>{shape})"

    def read(self, block: bytes) -> pl.LazyFrame:
        has, column = self._has, pl.col
        columns = {"method": pl.lit("GET")} | {name: column(name) for name in has & REQUEST.keys()}
        if "request" in has:
            request = column("request").str.splitn(" ", 3)
            columns |= {"method": request.struct[0], "target": request.struct[1]}
        elif "target" not in has:
            query = "?" + column("query").str.strip_prefix("?") if "query" in has else ""
            columns["target"] = column("path") + query
        if "address" not in has:
            columns["address"] = column("forwarded_for").str.extract(r"([^\s,]+)$")
            columns["forwarded_for"] = column("forwarded_for").str.extract(r"^(.*),")
        times = {
            "epoch": column("epoch"),
            "epoch_ms": column("epoch_ms").cast(pl.Float64, strict=False) / 1000,
            "iso_time": iso_seconds(column("iso_time")),
            "log_time": seconds(column("log_time").str.strip_chars("[]"), LOG_TIME),
            "strftime": seconds(column("strftime"), self._strftime),
        }
        columns["time"] = next(time for meaning, time in times.items() if meaning in has)
        groups = lines_of(block).select(column("line").str.extract_groups(self._pattern)).unnest("line")
        return as_requests(groups, **columns)


def _literal(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text.replace("%%", "%"))
