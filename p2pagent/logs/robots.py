"""Robots by name, from two public lists: each misses some that the other has."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import crawleruseragents
import polars as pl

_LONGEST_AGENT = 1000  # browsers send a fifth of this
_REMEMBERED = 100_000
_verdicts: dict[int, bool] = {}  # by hash, so that no user agent is kept


@cache
def _pattern() -> str:
    counter = files("counter_robots") / "data"
    names = [line for name in ("robot.txt", "machine.txt") for line in (counter / name).read_text("utf-8").splitlines()]
    names += [crawler["pattern"] for crawler in crawleruseragents.CRAWLER_USER_AGENTS_DATA]
    return "|".join(filter(None, names))


def robots_among(user_agents: Iterable[str]) -> set[str]:
    """One regular expression in polars does in a microsecond what the lists' own functions do in a millisecond."""
    verdicts = {agent: _verdicts.get(hash(agent)) for agent in user_agents}
    if new := [agent for agent, verdict in verdicts.items() if verdict is None]:
        if len(_verdicts) > _REMEMBERED:
            _verdicts.clear()
        for agent, listed in zip(new, pl.Series(new).str.contains(_pattern()), strict=True):
            verdicts[agent] = _verdicts[hash(agent)] = listed or len(agent) > _LONGEST_AGENT
    return {agent for agent, is_robot in verdicts.items() if is_robot}
