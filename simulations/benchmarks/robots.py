"""How well behaviour alone finds the robots in a log: python simulations/benchmarks/robots.py LOG...

Each user agent is replaced by a hash, so that it still tells clients apart but names nobody. The robot lists'
verdicts on the real user agents are the truth. A robot that poses as a browser therefore counts against precision.
"""

import hashlib
import re
import sys

import polars as pl

from p2pagent.formats.files import open_input
from p2pagent.logs.access import AccessLog
from p2pagent.logs.conduct import Conduct
from p2pagent.logs.robots import robots_among
from p2pagent.settings import Settings


def measure(path):
    agents = {}

    def hide(match):
        agents[alias := hashlib.sha256(match[1]).hexdigest()] = match[1].decode(errors="replace")
        return f'"{alias}"'.encode()

    with open_input(path) as file:
        hidden = re.sub(rb'"([^"\n]*)"$', hide, file.content.read(), flags=re.M)
    parsed = AccessLog(Settings().updated({"robot_rules": ["behaviour"]})).parse(hidden)
    named = robots_among(agents.values())
    visits = parsed.visits.drop_nulls("document").join(parsed.readers, "reader")
    judged = visits.select(
        "reader",
        robot=pl.col("name").str.tail(64).is_in([alias for alias, agent in agents.items() if agent in named]),
        caught=pl.col("client").is_in(Conduct().robots([parsed.deeds]).implode()),
    )
    for unit, rows in (("visits", judged), ("clients", judged.group_by("reader").agg(pl.all().any()))):
        both = (rows["robot"] & rows["caught"]).sum()
        precision, recall = both / max(rows["caught"].sum(), 1), both / max(rows["robot"].sum(), 1)
        print(f"{path}: {len(rows):,} {unit}, precision {precision:.3f}, recall {recall:.3f}")
    return judged, agents


if __name__ == "__main__":
    for path in sys.argv[1:]:
        measure(path)
