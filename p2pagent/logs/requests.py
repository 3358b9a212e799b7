"""Requests in a data frame, which is what every log format is read into."""

import re

import polars as pl

# `time` or `status` is null where a line is bad. The others are null where the format lacks them.
REQUEST = pl.Schema(
    dict.fromkeys(("address", "login", "method", "target", "agent", "referrer", "forwarded_for", "host"), pl.String)
    | {"time": pl.Float64, "status": pl.UInt16}
)
LOG_TIME = "%d/%b/%Y:%H:%M:%S %z"
_NO_REQUEST = re.compile(rb"\n(?=[ \t\r]*(?:\n|\Z)|#)")


def as_requests(frame: pl.LazyFrame, **columns: pl.Expr) -> pl.LazyFrame:
    return frame.select(
        (columns[name].cast(kind, strict=False) if name in columns else pl.lit(None, kind)).alias(name)
        for name, kind in REQUEST.items()
    )


def lines_of(block: bytes) -> pl.LazyFrame:
    return pl.LazyFrame({"line": block.decode(errors="replace").replace("\r", "").split("\n")})


def count_lines(block: bytes) -> int:
    """Blank lines and comments do not count."""
    return block.count(b"\n") + 1 - len(_NO_REQUEST.findall(b"\n" + block))


def seconds(text: pl.Expr, form: str) -> pl.Expr:
    return text.str.to_datetime(form, strict=False, time_unit="ms").dt.epoch("ms") / 1000


def iso_seconds(text: pl.Expr) -> pl.Expr:
    return seconds(text, "%Y-%m-%dT%H:%M:%S%.f%#z")
