"""Personal agents, one for each owner of a tree, who share everything with each other."""

import asyncio
from collections.abc import Callable, Mapping

from msgspec import Struct

from p2pagent.folders.access import Grant
from p2pagent.folders.document import FolderPath
from p2pagent.formats.bookmarks.tree import Tree
from p2pagent.personal.agent import PersonalAgent
from p2pagent.personal.sharing import Target
from p2pagent.settings import Settings
from p2pagent.simulation.loop import run_virtually
from p2pagent.simulation.network import Network
from p2pagent.storage.personal.rows import ROOT


class Suggested(Struct):
    owner: str
    folder: FolderPath
    urls: list[str]


class Colleagues:
    def __init__(self, trees: Mapping[str, Tree], settings: Settings, seed: int = 0) -> None:
        self.network = Network(seed)
        self.agents = {name: PersonalAgent(self.network.start(name, settings), settings.personal) for name in trees}
        self.network.form_group("Simulated", list(trees), "personal")
        for name, agent in self.agents.items():
            agent.editor.import_tree(trees[name], name)

    def share_everything(self) -> None:
        for agent in self.agents.values():
            agent.sharing.set(Target(ROOT), Grant(agent.sharing.audience()))

    async def round(self, step: Callable[[], object] = lambda: None) -> None:
        """Each agent contacts those due on its agenda. `step` is called as each finishes."""
        for agent in self.agents.values():
            await agent.sync(at_once=False)
            step()

    def suggestions(self, owner: str) -> list[Suggested]:
        agent = self.agents[owner]
        agent.suggesting.refresh()
        waiting, collection = agent.suggesting.waiting(), agent.collection
        urls = {folder: [each.document.url for each in waiting.get(folder, ())] for folder in collection.topics()}
        return [Suggested(owner, collection.paths[folder], listed) for folder, listed in urls.items()]


def simulate(
    trees: Mapping[str, Tree], settings: Settings, rounds: int, seed: int, progress: Callable[[float, float], None]
) -> tuple[list[Suggested], Network]:
    colleagues = Colleagues(trees, settings, seed)
    colleagues.share_everything()
    total = (rounds + 1) * len(trees)
    steps = iter(range(1, total + 1))

    def step() -> None:
        progress(next(steps), total)

    async def converse() -> None:
        for _ in range(rounds):
            await colleagues.round(step)
            await asyncio.sleep(settings.personal.sync_seconds)

    run_virtually(converse())
    suggested = []
    for owner in trees:
        suggested += colleagues.suggestions(owner)
        step()
    return suggested, colleagues.network
