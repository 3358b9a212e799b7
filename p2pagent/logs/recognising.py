"""Telling a log's format from its lines."""

import polars as pl

from p2pagent.logs.common import read_common, without_unfinished_line
from p2pagent.logs.custom import CustomFormat
from p2pagent.logs.json_lines import read_json
from p2pagent.logs.w3c import FIELDS, read_w3c

_SAMPLE_BYTES = 1 << 14


def requests_in(block: bytes, custom: CustomFormat | None = None) -> pl.DataFrame:
    """The good lines of a block. Each block is judged anew, since a site may change its format at any time."""
    if custom and len(requests := _good(custom.read(block))):
        return requests
    sample = block[:_SAMPLE_BYTES]
    if sample.startswith(b"#") and b"\n" + FIELDS in b"\n" + sample:
        return _good(read_w3c(block))
    if 2 * (b"\n" + sample).count(b'\n{"') > sample.count(b'] "'):
        return _good(read_json(block, sample))
    return _good(read_common(without_unfinished_line(block), sample))


def _good(requests: pl.LazyFrame) -> pl.DataFrame:
    return requests.collect().filter(pl.col("status").is_not_null(), pl.col("time") >= 0)
