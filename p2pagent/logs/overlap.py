"""Files that are learned together may hold the same visits, as a log and an earlier copy of it do."""

import numpy as np
import polars as pl

from p2pagent.associations.arrays import Flags, Ints, changes, runs

_VISIT = ("reader", "time", "document", "action", "rating")


def in_an_earlier_file(rows: pl.DataFrame, file: Ints) -> Flags:
    """Which rows repeat a visit of another file. One that repeats a visit of its own file is a double click."""
    repeats, time = np.zeros(len(rows), bool), rows["time"].to_numpy()
    starts, lengths = runs(changes(file))
    # Rotated logs share a second or two at most, so only a few of their rows need comparing.
    latest_before = np.maximum.accumulate(np.append(-np.inf, np.maximum.reduceat(time, starts)[:-1]))
    earliest_after = np.minimum.accumulate(np.append(np.inf, np.minimum.reduceat(time, starts)[:0:-1]))[::-1]
    shared = (time <= latest_before.repeat(lengths)) | (time >= earliest_after.repeat(lengths))
    # Those of servers behind one balancer share all their time, but seldom a reader's second.
    moments = rows.select(pl.col("reader") ^ pl.col("time").hash()).to_series().filter(shared)
    shared[shared.nonzero()] = moments.is_duplicated().to_numpy()
    compared = rows.select(_VISIT).filter(shared).with_columns(file=file[shared])
    is_repeat = pl.col("document").is_not_null() & (pl.col("file") != pl.col("file").first().over(_VISIT))
    repeats[shared] = compared.select(is_repeat).to_series().to_numpy()
    return repeats
