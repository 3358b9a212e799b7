"""A made-up collection, spread over three made-up repositories, and made-up readers of it."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

REPOSITORIES = ("Coastal Studies Archive", "Open Engineering Reports", "Field Science Papers")

_TITLES = {
    "tides and salt marshes": (
        "How salt marshes keep pace with rising tides",
        "Sea walls set back: ten years of managed flooding",
        "Counting wading birds on restored mudflats",
        "Sediment traps for tidal creeks",
    ),
    "bridges and fatigue": (
        "Hearing cracks in steel bridges",
        "Rust, salt spray and the life of a cable",
        "A history of harbour swing bridges",
        "Weighing lorries as they cross",
    ),
    "bees and meadows": (
        "Wild bees along mown and unmown verges",
        "Dune flowers and their pollinators",
        "A cheap sensor for the weight of a hive",
        "Seed mixes that flower from March to October",
    ),
    "old charts and surveys": (
        "Reading depths from eighteenth-century charts",
        "Aligning scanned maps without control points",
        "Lost rivers in parish surveys",
        "Lighthouse logbooks as weather records",
    ),
    "wind and storage": (
        "Storing wind power as heat in sand",
        "Where bats fly near turbines",
        "Forecasting gusts for island grids",
        "Repairing blades in place",
    ),
    "soil and fungi": (
        "Fungal networks under old orchards",
        "Seaweed as a soil dressing",
        "Measuring soil moisture from orbit",
        "Earthworms after the plough is retired",
    ),
}


class Paper(NamedTuple):
    repository: int
    path: str
    title: str
    topic: str

    @property
    def abstract(self) -> str:
        return f"A made-up paper on {self.topic}."


PAPERS = [
    Paper((row + column) % len(REPOSITORIES), f"/papers/{4 * row + column + 1}", title, topic)
    for row, (topic, titles) in enumerate(_TITLES.items())
    for column, title in enumerate(titles)
]


def readers_trails(random: Random) -> Iterator[list[Paper]]:
    """Each reader keeps to one topic, which leaves room in every list for what the visitor teaches."""
    for topic in _TITLES:
        for _ in range(8):
            yield random.sample([paper for paper in PAPERS if paper.topic == topic], 3)
