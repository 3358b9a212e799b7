"""A member whose folders look like everyone's, and lead to junk."""

from collections.abc import Callable
from random import Random

from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks.tree import Entry
from p2pagent.simulation.colleagues.collections import Owner, owners_of
from p2pagent.simulation.colleagues.office import Office
from p2pagent.simulation.results import Curves, Result, ratio
from p2pagent.simulation.scenario import Scenario

JUNK = "junk"
_SERVER = "https://junk.example/"


async def junk_member(scenario: Scenario, result: Result, step: Callable[[float], None]) -> None:
    random = Random(scenario.seed)
    owners, _ = owners_of(scenario, random)
    office, history = Office(owners | {JUNK: _mimic(owners, scenario, random)}, scenario), []

    def measured() -> dict[str, float]:
        held = [JUNK in members for name in owners for members in office.communities(name).values()]
        offers = [offer for name in owners for own in office.suggestions(name).values() for offer in own]
        junk = sum(offer.document.url.startswith(_SERVER) for offer in offers)
        return {
            "communities that hold it": ratio(sum(held), len(held)),
            "its share of offers": ratio(junk, len(offers)),
        }

    for number in range(1, scenario.rounds + 1):
        await office.round(number, step)
        history.append(measured())
        for name in owners:
            if random.random() < scenario.folders.attention:
                office.look(name)
    result.figures |= {"junk, first round": history[0], "junk, last round": measured()}
    result.curves.append(Curves("The junk member", {name: [each[name] for each in history] for name in history[0]}))
    office.describe_in(result)
    office.society.heal()
    await office.society.remove(JUNK)
    for agent in office.agents.values():
        agent.announce()
    result.figures["junk removed"] = measured()
    if any(result.figures["junk removed"].values()):
        result.problems.append("The removed member still has a place or suggestions.")
    await office.society.close()


def _mimic(owners: dict[str, Owner], scenario: Scenario, random: Random) -> Owner:
    """A folder on each topic, with titles copied from the members' links."""
    titles: dict[int | FolderPath, list[str]] = {}
    for owner in owners.values():
        for entry in owner.tree.entries:
            titles.setdefault(owner.topics.get(entry.folder, entry.folder), []).append(entry.document.title)
    mimic = Owner()
    for number, copied in enumerate(titles.values()):
        for title in random.choices(copied, k=scenario.cheating.junk_per_folder):
            mimic.tree.entries.append(
                Entry((f"Links {number}",), Document(f"{_SERVER}{random.getrandbits(40)}", title))
            )
    return mimic
