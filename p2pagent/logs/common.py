"""The common and combined log formats, as requests."""

import polars as pl

_PIECES = ("head", "request", "outcome", "referrer", "gap", "agent", "tail", "forwarded_for")
_STAMP_LENGTH = len("[10/Oct/2000:13:55:36 -0700] ")


def requests_in(block: bytes) -> pl.LazyFrame:
    """A row for each line. `agent` is null where the format has none; `status` or `time`, where the line is bad."""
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
    head, request = pl.col("head"), pl.col("request").str.splitn(" ", 3)
    caller = head.str.head(-_STAMP_LENGTH - 1).str.splitn(" ", 3)
    stamp = head.str.tail(_STAMP_LENGTH).str.to_datetime("[%d/%b/%Y:%H:%M:%S %z] ", strict=False, time_unit="ms")
    return pieces.select(
        address=caller.struct[0],
        login=caller.struct[2],
        time=stamp.dt.epoch("s"),
        method=request.struct[0],
        target=request.struct[1],
        status=pl.col("outcome").str.slice(1, 3).cast(pl.UInt16, strict=False),
        agent=pl.when(pl.col("gap").is_not_null()).then(pl.col("agent").fill_null("")),
        forwarded_for=pl.col("forwarded_for"),
    )


def without_unfinished_line(block: bytes) -> bytes:
    """A last line with fewer fields than the one before it is still being written, and would be misread."""
    last = block.rfind(b"\n") + 1
    previous = block.rfind(b"\n", 0, max(last - 1, 0)) + 1
    return block[:last] if block.count(b'"', last) < block.count(b'"', previous, last) else block
