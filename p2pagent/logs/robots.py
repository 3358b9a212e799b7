"""Robots by name, from two public lists: each misses some that the other has."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import crawleruseragents
import polars as pl

_LONGEST_AGENT = 1000  # browsers send a fifth of this


@cache
def _pattern() -> str:
    counter = files("counter_robots") / "data"
    names = [line for name in ("robot.txt", "machine.txt") for line in (counter / name).read_text("utf-8").splitlines()]
    names += [crawler["pattern"] for crawler in crawleruseragents.CRAWLER_USER_AGENTS_DATA]
    return "|".join(filter(None, names))


def robots_among(user_agents: pl.Series) -> pl.Series:
    """One regular expression in polars does in a microsecond what the lists' own functions do in a millisecond."""
    distinct = user_agents.drop_nulls().unique()
    return distinct.filter(distinct.str.contains(_pattern()) | (distinct.str.len_bytes() > _LONGEST_AGENT))


def robots_in(user_agents: Sequence[str]) -> set[str]:
    return set(robots_among(pl.Series(user_agents, dtype=pl.String)))
