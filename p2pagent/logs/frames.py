"""Visits in a data frame, which is how every reader of files hands them on."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from p2pagent.associations.arrays import Ints
from p2pagent.documents.ids import token_in
from p2pagent.documents.visits import Arrival, Batch, Fate
from p2pagent.logs.conduct import Conduct
from p2pagent.logs.overlap import in_an_earlier_file

SCHEMA = pl.Schema(
    {
        "reader": pl.UInt64,  # a hash that holds within one batch
        "client": pl.UInt64,  # whose conduct decides if this is a robot's visit
        "time": pl.Float64,
        "document": pl.String,  # null for a request that only brought a token
        "url": pl.String,
        "action": pl.UInt8,
        "rating": pl.Float32,
        "handoff": pl.String,  # the request, if it may hold a token
    }
)


_NAMES = pl.Schema(
    {
        "reader": pl.UInt64,
        "name": pl.String,
        "browser": pl.String,  # what a beacon would call a reader who has a login
    }
)


class Parsed(NamedTuple):
    visits: pl.DataFrame
    readers: pl.DataFrame
    dropped: Counter[Fate]
    deeds: pl.DataFrame | None = None
    file: int = 0  # which of those that are learned together


class Reader(Protocol):
    def parse(self, block: bytes) -> Parsed: ...


def visits_and_readers(frame: pl.DataFrame, **columns: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A name is long, so it is made only once for each reader."""

    def chosen(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
        made = (columns.get(name, pl.lit(None)).cast(kind).alias(name) for name, kind in schema.items())
        return rows.with_columns(made).select(schema.names())

    visits = chosen(frame, SCHEMA)
    return visits, chosen(frame.filter(visits["reader"].is_first_distinct()), _NAMES)


def browser_name(address: pl.Expr, agent: pl.Expr) -> pl.Expr:
    """As `passing_reader` gives it."""
    return pl.concat_str(address.str.strip_prefix("::ffff:").fill_null(""), agent.fill_null(""), separator=" ")


def batch_of(blocks: Sequence[Parsed], conduct: Conduct) -> tuple[Batch, Counter[Fate]]:
    """The visits that no robot made, and all the lines that were dropped on the way to them."""
    dropped = sum((block.dropped for block in blocks), Counter[Fate]())
    rows = pl.concat([SCHEMA.to_frame(), *(block.visits for block in blocks)])
    repeated = None
    if len(rows) and len({block.file for block in blocks}) > 1:
        file = np.repeat([block.file for block in blocks], [len(block.visits) for block in blocks])
        if (repeats := in_an_earlier_file(rows, file)).any():
            rows, repeated = rows.filter(~repeats), rows["client"].filter(repeats)
            dropped[Fate.KNOWN] = len(repeated)
    deeds = [block.deeds for block in blocks if block.deeds is not None]
    if deeds and len(robots := conduct.robots(deeds, repeated)):
        before = rows["document"].count()
        rows = rows.remove(pl.col("client").is_in(robots.implode()))
        dropped[Fate.BEHAVIOUR] = before - rows["document"].count()

    # Each row's first row with the same name stands for the name.
    first, is_visit = pl.col("row").first(), rows["document"].is_not_null()
    rows = rows.with_row_index("row")
    readers, reader = _numbered(rows.select(first.over("reader")))
    names = pl.concat([_NAMES.to_frame(), *(block.readers for block in blocks)]).unique("reader")
    names = rows["reader"].gather(readers).to_frame().join(names, "reader", "left", maintain_order="left")
    visits = rows if is_visit.all() else rows.filter(is_visit).drop("row").with_row_index("row")
    documents, document = _numbered(visits.select(first.over("document")))
    handed_off = rows.select("row", "time", "handoff").drop_nulls().iter_rows()
    batch = Batch(
        names["name"].to_list(),
        visits["document"].gather(documents).to_list(),
        visits["url"].gather(documents).fill_null("").to_list(),
        reader[is_visit.to_numpy()],
        document,
        visits["time"].to_numpy(),
        visits["action"].fill_null(0).to_numpy(),
        visits["rating"].to_numpy(),
        [Arrival(int(reader[row]), time, token) for row, time, request in handed_off if (token := token_in(request))],
        dict(names.select("browser").with_row_index().drop_nulls().iter_rows()),
    )
    return batch, dropped


def _numbered(firsts: pl.DataFrame) -> tuple[Ints, Ints]:
    first_rows = firsts.to_series().to_numpy()
    is_first = first_rows == np.arange(len(first_rows))
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[first_rows]
