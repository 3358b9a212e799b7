"""Personal agents that share everything with each other, and their simulated owners."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Set

from p2pagent.folders.access import Grant
from p2pagent.folders.document import FolderPath
from p2pagent.peers.membership import Membership
from p2pagent.personal.agent import PersonalAgent
from p2pagent.personal.sharing import Target
from p2pagent.personal.suggesting import Ranked
from p2pagent.settings import Settings
from p2pagent.simulation.colleagues.collections import Owner
from p2pagent.simulation.network import Network
from p2pagent.simulation.results import Result
from p2pagent.simulation.scenario import Scenario
from p2pagent.simulation.society import ROUND_SECONDS, Society
from p2pagent.storage.personal.rows import ROOT

_SYNCING_AT_ONCE = 10  # agents; each holds its questions in memory while they travel


def _agent(membership: Membership, settings: Settings) -> PersonalAgent:
    # Agents look at their agendas once a round. A date a whole hour on would just miss the next, and wait two.
    return PersonalAgent(membership, settings.suggested({"sync_seconds": ROUND_SECONDS / 2}).personal)


class Office:
    def __init__(self, owners: Mapping[str, Owner], scenario: Scenario, special: Mapping[str, Settings] = {}) -> None:
        """`special` gives some owners other settings than the scenario's."""
        self.owners = dict(owners)
        self.network = Network(scenario.seed, scenario.faults)
        self._settings = scenario.agent_settings
        settings = {name: special.get(name, self._settings) for name in owners}
        self.society = Society(self.network, "personal", settings, _agent)
        self.agents = self.society.agents
        self.accepted: Counter[str] = Counter()
        self.rejected: Counter[str] = Counter()
        for name in owners:
            self._move_in(name)

    def _move_in(self, name: str) -> None:
        agent = self.agents[name]
        agent.editor.import_tree(self.owners[name].tree, name)
        agent.sharing.set(Target(ROOT), Grant(agent.sharing.audience()))

    async def admit(self, name: str, owner: Owner) -> None:
        self.owners[name] = owner
        await self.society.admit(name, self._settings)
        self._move_in(name)

    async def round(self, number: int, step: Callable[[float], None], resting: Set[str] = frozenset()) -> None:
        """Each agent announces its changes and then, unless it is resting, contacts those due on its agenda."""
        async with self.society.round(number):
            present = self.society.present()
            for name in present:
                self.agents[name].announce()
                await self.agents[name].membership.flush()
            for start in range(0, len(present), _SYNCING_AT_ONCE):
                names = present[start : start + _SYNCING_AT_ONCE]
                await asyncio.gather(*(self.agents[name].sync(at_once=False) for name in names if name not in resting))
                step(len(names) / len(present))

    def suggestions(self, name: str) -> dict[int, list[Ranked]]:
        agent = self.agents[name]
        agent.suggesting.refresh()
        return agent.suggesting.waiting()

    def look(self, name: str) -> list[Ranked]:
        """The owner accepts each suggestion that is among the withheld links, and rejects all others."""
        agent, wanted, judged = self.agents[name], self.owners[name].wanted, []
        shown = [(folder, offer) for folder, offers in self.suggestions(name).items() for offer in offers]
        for folder, offer in sorted(shown, key=lambda pair: -pair[1].score):
            if not agent.collection.current().has_seen(offer.document.key):
                accept = offer.document.key in wanted
                agent.suggesting.judge(offer.document.url, accept, folder)
                (self.accepted if accept else self.rejected)[name] += 1
                judged.append(offer)
        return judged

    def communities(self, name: str) -> dict[FolderPath, list[str]]:
        agent, names = self.agents[name], self.network.names
        return {
            agent.collection.paths[f]: [names[m] for m in own] for f, own in agent.agenda.routing.communities().items()
        }

    def describe_in(self, result: Result) -> None:
        position = {name: at for at, name in enumerate(self.agents)}
        pairs = Counter(
            (position[name], position[member])
            for name in self.agents
            for members in self.communities(name).values()
            for member in members
        )
        result.peers = self.society.costs()
        result.ties = [(owner, member, count) for (owner, member), count in sorted(pairs.items())]
        result.ties_mean = "An owner is tied to the members of its folders' communities."
