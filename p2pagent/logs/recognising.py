"""Telling a log's format from its lines."""

import polars as pl

from p2pagent.logs.common import read_common, without_unfinished_line
from p2pagent.logs.custom import CustomFormat
from p2pagent.logs.json_lines import read_json
from p2pagent.logs.requests import count_lines
from p2pagent.logs.w3c import FIELDS, read_w3c

_SAMPLE_BYTES = 1 << 14
_GOOD = pl.col("status").is_not_null() & pl.col("time").is_between(0, 1e12)


def requests_in(block: bytes, custom: CustomFormat | None = None) -> tuple[pl.DataFrame, int]:
    """A block's good lines, and how many are bad. Each block is judged anew, since a site may change its format."""
    sample = block[:_SAMPLE_BYTES]
    if custom and len(requests := custom.read(block).filter(_GOOD).collect()):
        pass
    elif sample.startswith(b"#") and b"\n" + FIELDS in b"\n" + sample:
        requests = read_w3c(block).collect()
    elif 2 * (b"\n" + sample).count(b'\n{"') > sample.count(b'] "'):
        requests = read_json(block, sample).collect()
    else:
        requests = read_common(finished := without_unfinished_line(block), sample).collect()
        if len(finished) == len(block) and requests.select(_GOOD.all(ignore_nulls=False)).item():
            return requests, 0  # it has a row for each line, so they need no counting
    requests = requests.filter(_GOOD)
    return requests, count_lines(block) - len(requests)
