"""The experiment `folders`: asking communities against asking everyone, while owners accept and reject."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from random import Random

import msgspec

from p2pagent.folders.document import FolderPath
from p2pagent.formats.bookmarks.tree import Entry, Tree
from p2pagent.progress import Progress
from p2pagent.simulation.colleagues.collections import Topics, owners_of
from p2pagent.simulation.colleagues.office import Office
from p2pagent.simulation.results import Curves, Figures, Result, Steps, ratio
from p2pagent.simulation.scenario import Scenario

ARMS = ("community", "everyone")
NEWCOMER = "newcomer"
OWNERS_PER_CHANGE = 10  # one in so many changes an interest
_FRESH_LINKS = 3  # in each of the newcomer's folders: no one else has them, and all with that topic want them


@dataclass
class _Events:
    """What happens a third of the way through, among made-up collections."""

    awaiting: dict[str, set[str]] = field(default_factory=dict)  # by owner: the newcomer's links that it wants
    changed: dict[str, tuple[FolderPath, set[str]]] = field(default_factory=dict)  # the folder, and what it now wants


def parts(scenario: Scenario) -> list[Scenario]:
    """Two runs, which draw the same owners, looks and events."""
    return [msgspec.structs.replace(scenario, settings=scenario.settings | {"ask": ask}) for ask in ARMS]


def joined(results: Sequence[Result]) -> Result:
    ours, theirs = results
    community, everyone = ours.figures["community"], theirs.figures["everyone"]
    ratios = {name: ratio(community[name], everyone[name]) for name in community}
    compared = {"community": community, "everyone": everyone, "community / everyone": ratios}
    ours.figures = compared | ours.figures | theirs.figures
    ours.curves = [Curves(a.title, a.lines | b.lines) for a, b in zip(ours.curves, theirs.curves, strict=True)]
    return ours


async def run(scenario: Scenario, progress: Progress) -> Result:
    """The panel asks as the scenario says, and all others ask their communities."""
    random, steps, settings = Random(scenario.seed), Steps(progress, scenario.rounds), scenario.agent_settings
    owners, topics = owners_of(scenario, random)
    panel, ask = list(owners)[: scenario.folders.panel], settings.personal.ask
    office = Office(owners, parts(scenario)[0], dict.fromkeys(panel, settings))
    events, history, unsent = _Events(), [], 0
    for number in range(1, scenario.rounds + 1):
        if topics and number == scenario.rounds // 3 + 2:
            events = await _stir(office, topics, scenario, random)
        looking = [name for name in office.agents if random.random() < scenario.folders.attention]
        # Whoever asks everyone learns all there is in one round, so only the round of a look bears on what is accepted.
        resting = set(panel) - set(looking) if ask == "everyone" and scenario.folders.skip_unseen else set()
        await office.round(number, steps, resting)
        unsent += len(resting - office.network.away) * (len(office.society.present()) - 1)
        for name in looking:
            if name not in office.network.away:
                office.look(name)
        history.append(_counts(office, set(panel), unsent))
    result = Result({ask: history[-1]})
    if ask == "community" and len(panel) < len(owners):
        result.figures["community, all owners"] = _counts(office, owners.keys(), 0)
    if events.awaiting:
        result.figures |= _followed(office, events, owners if ask == "community" else panel, ask)
    result.curves = [
        Curves(f"{name.capitalize()} so far", {ask: [each[name] for each in history]})
        for name in ("accepted", "messages")
    ]
    office.describe_in(result)
    await office.society.close()
    return result


def _counts(office: Office, names: Collection[str], unsent: int) -> dict[str, float]:
    """A message is a request that an owner's agent makes, notices included, or the reply to one."""
    requests = unsent + sum(count for (caller, _), count in office.network.calls.items() if caller in names)
    return {
        "accepted": sum(office.accepted[name] for name in names),
        "rejected": sum(office.rejected[name] for name in names),
        "messages": 2 * requests,
    }


async def _stir(office: Office, topics: Topics, scenario: Scenario, random: Random) -> _Events:
    events, folders = _Events(), scenario.folders
    for name in list(office.owners)[::OWNERS_PER_CHANGE]:
        owner = office.owners[name]
        if others := [topic for topic in range(folders.topics) if topic not in owner.topics.values()]:
            events.changed[name] = _change_interest(office, name, topics, random.choice(others), folders.withheld)
    newcomer = topics.owner(folders.folders_per_owner, folders.withheld)
    for path, topic in newcomer.topics.items():
        fresh = [topics.new_link(topic) for _ in range(_FRESH_LINKS)]
        newcomer.tree.entries += [Entry(path, link) for link in fresh]
        for name, owner in office.owners.items():
            if topic in owner.topics.values():
                owner.wanted |= {link.key for link in fresh}
                events.awaiting.setdefault(name, set()).update(link.key for link in fresh)
    await office.admit(NEWCOMER, newcomer)
    return events


def _change_interest(
    office: Office, name: str, topics: Topics, topic: int, withheld: float
) -> tuple[FolderPath, set[str]]:
    """The owner empties a folder and fills it with another topic. Its name stays, so nothing announces the change."""
    owner, agent = office.owners[name], office.agents[name]
    path, (kept, wanted) = next(iter(owner.topics)), topics.interest(topic, withheld)
    collection = agent.collection.current()
    agent.editor.delete([link.id for link in collection.links_in(collection.find_folder(path))])
    agent.editor.import_tree(Tree([], [Entry(path, link) for link in kept]), "a new interest")
    owner.wanted = owner.wanted - {link.key for link in topics.links[owner.topics[path]]} | wanted
    owner.topics[path] = topic
    return path, wanted


def _followed(office: Office, events: _Events, names: Collection[str], ask: str) -> Figures:
    """How many of the wanted links were accepted, and whether communities have come to hold the right members."""

    def has(name: str, key: str) -> bool:
        return bool(office.agents[name].collection.current().holders(key))

    awaiting = {name: keys for name, keys in events.awaiting.items() if name in names}
    changed = {name: change for name, change in events.changed.items() if name in names}
    found = {
        "newcomer's links found": [has(name, key) for name, keys in awaiting.items() for key in keys],
        "new interest's links found": [has(name, key) for name, (_, keys) in changed.items() for key in keys],
    }
    figures = {f"after changes, {ask}": _shares(found)}
    if ask == "community":
        communities = {name: office.communities(name) for name in awaiting | changed}
        places = {
            "hold the newcomer": [any(NEWCOMER in each for each in communities[name].values()) for name in awaiting],
            "members with the new interest": [
                office.owners[name].topics[path] in office.owners[member].topics.values()
                for name, (path, _) in changed.items()
                for member in communities[name].get(path, ())
            ],
        }
        figures["communities concerned"] = _shares(places)
    return figures


def _shares(outcomes: dict[str, list[bool]]) -> dict[str, float]:
    return {name: ratio(sum(each), len(each)) for name, each in outcomes.items()}
