"""A made-up collection, spread over three made-up repositories, and made-up readers of it."""

from collections.abc import Iterator
from itertools import count, permutations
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


# Papers that no one has read yet, which give the map more to show: a topic, its things, and who mostly holds it.
_UNREAD = (
    ("fisheries and stocks", ("herring", "oysters", "lobsters", "eels", "cod"), 0),
    ("shipwrecks and archaeology", ("anchors", "amphorae", "cannon", "hulls", "ballast"), 0),
    ("beaches and erosion", ("cliffs", "shingle", "groynes", "sandbars", "spits"), 0),
    ("railways and signalling", ("sleepers", "points", "tunnels", "timetables", "brakes"), 1),
    ("concrete and buildings", ("cement", "columns", "foundations", "slabs", "mortar"), 1),
    ("robots and control", ("grippers", "drones", "actuators", "gyroscopes", "cameras"), 1),
    ("forests and trees", ("oaks", "beeches", "lichens", "saplings", "canopies"), 2),
    ("glaciers and ice", ("moraines", "crevasses", "meltwater", "snowfall", "permafrost"), 2),
    ("volcanoes and rocks", ("basalt", "lava", "craters", "ash", "geysers"), 2),
)
_FORMS = ("{0}: {1} and {2}", "On {1} and {2} in {0}", "{0}, from {1} to {2}")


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


def _unread_papers() -> Iterator[Paper]:
    numbers = count(len(PAPERS) + 1)
    for topic, things, holder in _UNREAD:
        for at, pair in enumerate(permutations(things, 2)):
            title = _FORMS[at % len(_FORMS)].format(topic.split()[0], *pair).capitalize()
            yield Paper((holder + (at % 4 == 3)) % len(REPOSITORIES), f"/papers/{next(numbers)}", title, topic)


UNREAD_PAPERS = list(_unread_papers())


def readers_trails(random: Random) -> Iterator[list[Paper]]:
    """Each reader keeps to one topic, which leaves room in every list for what the visitor teaches."""
    for topic in _TITLES:
        for _ in range(8):
            yield random.sample([paper for paper in PAPERS if paper.topic == topic], 3)
