"""`python -m tests.durability.freeze` writes the frozen homes of the current format. Never rewrite a released one.

`used` is a library and a person in one home, in two groups. `peer` is the library for which its outbox holds a trace.
"""

import asyncio
import json
import tarfile
import tempfile
from pathlib import Path

import msgspec

from p2pagent import Bookmarks, Library, Maps
from p2pagent.library import curating
from p2pagent.storage.database import SCHEMA_VERSION
from tests.personal.lab import lines, title, url
from tests.support.logs import trails
from tests.support.network import Network, sums_of

FROZEN = Path(__file__).parent / "frozen"
LOG = "".join(trails(range(4), "/bees/0", "/bees/1", "/bees/2") + trails(range(4, 7), "/stars/0", "/stars/1"))


class Opened:
    """One home through all three interfaces, on a test's clock and network."""

    def __init__(self, network, home):
        self.library, self.bookmarks, self.maps = Library(home), Bookmarks(home), Maps(home)
        self.database = self.library.home.database
        self.agent = self.library.agent = network.add(home.name, self.database)
        self.library.membership = self.bookmarks.membership = self.maps.membership = self.agent.membership

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.library.close()


def thawed(folder, version=SCHEMA_VERSION):
    with tarfile.open(FROZEN / f"{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def contents(opened):
    """What a user would miss. None of it depends on how lists are ranked."""
    agent, bookmarks = opened.agent, opened.bookmarks
    rosters = agent.node.directory.rosters.values()
    found = {
        "id": agent.node.id,
        "suggestions setting": bookmarks.home.settings.personal.suggestions,
        "groups": {roster.name: [member.card.name for member in roster.members.values()] for roster in rosters},
        "outbox": agent.node.store.waiting(),
        "documents": sorted((document.name, document.title, document.hidden) for document in agent.documents.every()),
        "sums": {f"{source} {target}": f"{weight:.3g}" for (source, target), weight in sums_of(agent).items()},
        "kept visits": sum(map(len, agent.memory.kept())),
        "pinned": opened.library.related("/bees/0")[0].document,
        "bookmarks": bookmarks.links(),
        "rules": bookmarks.rules(),
        "history": [action.label for action in bookmarks.agent.journal.history()],
        "suggested": sorted(each.url for each in bookmarks.suggestions()),
        "sent": bookmarks.sent(),
        "maps": {of: [sorted(cell.documents) for cell in opened.maps.map(of).cells] for of in ("catalog", "bookmarks")},
    }
    return json.loads(msgspec.json.encode(found))


def _use(network, folder):
    def file(content):
        (folder / "input").write_text(content)
        return folder / "input"

    with Opened(network, folder / "used") as used, Opened(network, folder / "peer") as peer:
        records = [{"document": f"/{t}/{n}", "title": title(t, n)} for t in ("bees", "stars") for n in range(4)]
        used.library.import_catalog(file("\n".join(map(json.dumps, records))))
        used.library.learn(file(LOG))
        curating.pin(used.agent, used.agent.snapshot().shelf, "/bees/0", "/stars/0", True)
        curating.hide(used.agent, used.agent.snapshot().shelf, "/bees/3", True)
        network.found(used.agent, peer.agent, name="Libraries")

        with Opened(network, folder / "colleague") as colleague:
            groups, theirs = used.agent.membership.groups, colleague.agent.membership.groups
            lab = groups.create("Lab", groups.card("personal")).group
            asyncio.run(theirs.join(groups.invite(lab, 60), theirs.card("personal")))
            colleague.bookmarks.import_file(file(lines({"Apiary": ("bees", range(2, 8))})))
            colleague.bookmarks.share("Apiary")
            used.bookmarks.import_file(file(lines({"Nature/Bees": ("bees", range(3)), "Sky": ("stars", range(3))})))
            used.bookmarks.share("Nature", group="Lab")
            used.bookmarks.sync()
            used.bookmarks.accept(url("bees", 3))
            used.bookmarks.reject(url("bees", 4))
            network.settle()
        del network.agents[colleague.agent.node.id]

        for source in ("catalog", "bookmarks"):
            used.maps.build("2x2", source)
        for reader in "rs":
            network.walk(reader, [(used.agent, "/bees/0"), (peer.agent, "/there")], after_each=network.settle)
        network.refresh()
        network.walk("t", [(peer.agent, "/before"), (used.agent, "/stars/2")])
        asyncio.run(used.agent.membership.flush())
        asyncio.run(peer.agent.membership.flush())
        used.library.home.settings_file.write_text("suggestions = 7\n")


def freeze():
    with tempfile.TemporaryDirectory() as scratch:
        _use(Network(), folder := Path(scratch))
        with Opened(Network(), folder / "used") as used:
            (FROZEN / f"{SCHEMA_VERSION}.json").write_text(json.dumps(contents(used), indent=1) + "\n")
        with tarfile.open(FROZEN / f"{SCHEMA_VERSION}.tar.xz", "w:xz") as archive:
            for name in ("used", "peer"):
                archive.add(folder / name, name)


if __name__ == "__main__":
    freeze()
