"""Visits in a data frame, which is how every reader of files hands them on."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from p2pagent.documents.ids import token_in
from p2pagent.documents.visits import Batch, Fate

SCHEMA = pl.Schema(
    {
        "reader": pl.String,
        "time": pl.Float64,
        "document": pl.String,
        "url": pl.String,
        "action": pl.UInt8,
        "rating": pl.Float32,
        "handoff": pl.String,  # the request, if it may hold a token
    }
)


class Parsed(NamedTuple):
    visits: pl.DataFrame
    dropped: Counter[Fate]


class Reader(Protocol):
    def parse(self, block: bytes) -> Parsed: ...


def as_visits(frame: pl.LazyFrame, **columns: pl.Expr) -> pl.LazyFrame:
    return frame.select(columns.get(name, pl.lit(None)).cast(kind).alias(name) for name, kind in SCHEMA.items())


def batch_of(frames: Sequence[pl.DataFrame]) -> Batch:
    visits = pl.concat([SCHEMA.to_frame(), *frames], rechunk=True).with_row_index("row")
    # Each row's first row with the same name stands for the name.
    firsts = visits.select(pl.col("row").first().over(name).alias(name) for name in ("reader", "document"))
    (readers, reader), (documents, document) = (_numbered(column.to_numpy()) for column in firsts)
    handed_off = visits.select("row", "handoff").drop_nulls().iter_rows()
    return Batch(
        visits["reader"].gather(readers).to_list(),
        visits["document"].gather(documents).to_list(),
        visits["url"].gather(documents).fill_null("").to_list(),
        reader,
        document,
        visits["time"].to_numpy(),
        visits["action"].fill_null(0).to_numpy(),
        visits["rating"].to_numpy(),
        {row: token for row, request in handed_off if (token := token_in(request))},
    )


def _numbered(first_rows: "np.typing.NDArray[np.uint32]") -> "tuple[np.typing.NDArray[np.intp], ...]":
    is_first = first_rows == np.arange(len(first_rows))
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[first_rows]
