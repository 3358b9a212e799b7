"""Robots by name, from two public lists: each misses some that the other has."""

import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import polars as pl

_LONGEST_AGENT = 1000  # browsers send a fifth of this
# For those on neither list: no browser gives a web or mail address, or calls itself a monitor.
_TELLTALE = r"(?i:https?://|\w@[\w.-]+\.[a-z]{2}|health.?check|monitor|probe|uptime)"
_REMEMBERED = 100_000
_verdicts: dict[int, bool] = {}  # by hash, so that no user agent is kept


@cache
def _pattern() -> str:
    counter = files("counter_robots") / "data"
    names = [line for name in ("robot.txt", "machine.txt") for line in (counter / name).read_text("utf-8").splitlines()]
    # Found, not imported: that package reads its list in the locale's encoding, and fails where that is not UTF-8.
    package = find_spec("crawleruseragents")
    assert package is not None
    crawlers = Path(str(package.origin)).with_name("crawler-user-agents.json")
    names += [crawler["pattern"] for crawler in json.loads(crawlers.read_bytes())]
    return "|".join(filter(None, [*names, _TELLTALE]))


def robots_among(user_agents: Iterable[str]) -> set[str]:
    """One regular expression in polars does in a microsecond what the lists' own functions do in a millisecond."""
    verdicts = {agent: _verdicts.get(hash(agent)) for agent in user_agents}
    if new := [agent for agent, verdict in verdicts.items() if verdict is None]:
        if len(_verdicts) > _REMEMBERED:
            _verdicts.clear()
        for agent, listed in zip(new, pl.Series(new).str.contains(_pattern()), strict=True):
            verdicts[agent] = _verdicts[hash(agent)] = listed or len(agent) > _LONGEST_AGENT
    return {agent for agent, is_robot in verdicts.items() if is_robot}


def by_name(agents: pl.Series) -> pl.Expr:
    """True for the rows of that column that name a robot."""
    robots = robots_among(agents.drop_nulls().unique().to_list())
    return pl.col(agents.name).is_in(pl.Series(list(robots), dtype=pl.String).implode())
