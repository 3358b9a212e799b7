"""The common log format and its kin: combined, vhost_combined, EZproxy's and Traefik's."""

import re

import polars as pl

from p2pagent.logs.requests import LOG_TIME, as_requests, seconds

_PIECES = ("head", "request", "outcome", "referrer", "gap", "agent", "tail", "forwarded_for")
_STAMP_LENGTH = len("[10/Oct/2000:13:55:36 -0700] ")
_VIRTUAL_HOST = re.compile(rb'^[^\s"]+ (?:[\d.]+|[\da-f]*:[\da-f:.]+|[\w-]+\.[\w.-]+) - [^\[]+\[', re.M)
_TRAEFIK = re.compile(rb'" \d+ "?[^"]*"? "?[^"]*"? \d+ms\r?$', re.M)


def read_common(block: bytes, sample: bytes) -> pl.LazyFrame:
    if b"\\" in block:  # Apache writes a quote inside a field as \", and a backslash as \\
        block = block.replace(b"\\\\", b"%5C").replace(b'\\"', b"%22")
    # Cutting at the quotes is several times faster than a regular expression.
    pieces = pl.scan_csv(
        block,
        has_header=False,
        separator='"',
        quote_char=None,
        schema=dict.fromkeys(_PIECES, pl.String),
        encoding="utf8-lossy",
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
    )
    most = sample.count(b'] "') / 2  # a reader can shape a line or two, with a login or a user agent
    hosted = int(len(_VIRTUAL_HOST.findall(sample)) > most)
    head, request = pl.col("head"), pl.col("request").str.splitn(" ", 3)
    caller = head.str.head(-_STAMP_LENGTH - 1).str.splitn(" ", 3 + hosted)
    agent: pl.Expr = pl.when(pl.col("gap").is_not_null()).then(pl.col("agent").fill_null(""))
    if len(_TRAEFIK.findall(sample)) > most:  # which leaves out all headers unless told otherwise
        agent = agent.replace("-", None)
    return as_requests(
        pieces,
        host=caller.struct[0] if hosted else pl.lit(None),
        address=caller.struct[hosted],
        login=caller.struct[2 + hosted],
        time=seconds(head.str.tail(_STAMP_LENGTH), f"[{LOG_TIME}] "),
        method=request.struct[0],
        target=request.struct[1],
        status=pl.col("outcome").str.slice(1, 3),
        referrer=pl.col("referrer"),
        agent=agent,
        forwarded_for=pl.coalesce("forwarded_for", "tail"),
    )


def without_unfinished_line(block: bytes) -> bytes:
    """A last line with fewer fields than the one before it is still being written, and would be misread."""
    last = block.rfind(b"\n") + 1
    previous = block.rfind(b"\n", 0, max(last - 1, 0)) + 1
    return block[:last] if block.count(b'"', last) < block.count(b'"', previous, last) else block
