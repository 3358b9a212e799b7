"""People's collections, made up or read from a file, and the links that each owner lacks and would accept."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks import read_collections
from p2pagent.formats.bookmarks.tree import Entry, Tree
from p2pagent.simulation.scenario import Scenario

TOPICS_PER_FIELD = 5
TITLE_WORDS = 8
# Where a title's words come from, and how many there are to choose from. Within each, the choice follows Zipf's law.
_SOURCES = {"topic": (0.4, 25), "field": (0.25, 50), "common": (0.35, 500)}
_SERVERS = 40  # shared by all topics, so that an address gives nothing away
_SMALLEST_FOLDER = 3  # withholding leaves at least this many links


@dataclass
class Owner:
    tree: Tree = field(default_factory=Tree)
    wanted: set[str] = field(default_factory=set)  # keys
    topics: dict[FolderPath, int] = field(default_factory=dict)  # of made-up folders


class Topics:
    """Made-up links. Topics come in fields, which share a vocabulary."""

    def __init__(self, count: int, links_each: int, random: Random) -> None:
        self._random = random
        self._vocabularies: dict[tuple[str, int], list[str]] = {}
        self.links = [[self.new_link(topic) for _ in range(links_each)] for topic in range(count)]

    def _word(self) -> str:
        choice = self._random.choice
        return "".join(choice("bdfgklmnprstvz") + choice("aeiou") for _ in range(self._random.randint(2, 4)))

    def _vocabulary(self, source: str, topic: int) -> list[str]:
        key = source, {"topic": topic, "field": topic // TOPICS_PER_FIELD, "common": 0}[source]
        if key not in self._vocabularies:
            self._vocabularies[key] = [self._word() for _ in range(_SOURCES[source][1])]
        return self._vocabularies[key]

    def _drawn(self, source: str, topic: int) -> str:
        words = self._vocabulary(source, topic)
        return self._random.choices(words, [1 / rank for rank in range(1, len(words) + 1)])[0]

    def new_link(self, topic: int) -> Document:
        sources = self._random.choices(list(_SOURCES), [share for share, _ in _SOURCES.values()], k=TITLE_WORDS)
        url = f"https://s{self._random.randrange(_SERVERS)}.example/{self._random.getrandbits(40)}"
        return Document(url, " ".join(self._drawn(source, topic) for source in sources))

    def folder_name(self) -> FolderPath:
        """Owners do not agree on names, so a name says nothing of its topic."""
        return (f"{self._word()} {self._word()}",)

    def interest(self, topic: int, withheld: float) -> tuple[list[Document], set[str]]:
        """One owner's links on a topic, and the keys of those still to be found. The popular ones appeal to more."""
        links = self.links[topic]
        appeal = [self._random.random() / (1.5 - rank / len(links)) for rank in range(len(links))]
        liked = [links[at] for at in sorted(range(len(links)), key=appeal.__getitem__)[: max(2, len(links) // 2)]]
        self._random.shuffle(liked)
        cut = min(max(1, round(withheld * len(liked))), len(liked) - 1)
        return liked[cut:], {link.key for link in liked[:cut]}

    def owner(self, folders: int, withheld: float) -> Owner:
        owner = Owner()
        for topic in self._random.sample(range(len(self.links)), min(folders, len(self.links))):
            path, (kept, wanted) = self.folder_name(), self.interest(topic, withheld)
            owner.tree.entries += [Entry(path, link) for link in kept]
            owner.wanted |= wanted
            owner.topics[path] = topic
        return owner


def owners_of(scenario: Scenario, random: Random) -> tuple[dict[str, Owner], Topics | None]:
    folders = scenario.folders
    if folders.collections:
        return _with_links_withheld(read_collections(folders.collections), folders.withheld, random), None
    topics = Topics(folders.topics, folders.links_per_topic, random)
    names = [f"owner {number + 1}" for number in range(scenario.peers)]
    return {name: topics.owner(folders.folders_per_owner, folders.withheld) for name in names}, topics


def _with_links_withheld(trees: dict[str, Tree], share: float, random: Random) -> dict[str, Owner]:
    """Only a link that someone else keeps can be found, so only such links are withheld."""
    holders = Counter(key for tree in trees.values() for key in {entry.document.key for entry in tree.entries})
    owners = {}
    for name, tree in trees.items():
        sizes, wanted = Counter(entry.folder for entry in tree.entries), set()
        for folder, document, *_ in tree.entries:
            findable = holders[document.key] > 1 and document.key not in wanted
            if findable and sizes[folder] > _SMALLEST_FOLDER and random.random() < share:
                holders[document.key] -= 1
                sizes[folder] -= 1
                wanted.add(document.key)
        owners[name] = Owner(Tree(tree.folders, [e for e in tree.entries if e.document.key not in wanted]), wanted)
    return owners
