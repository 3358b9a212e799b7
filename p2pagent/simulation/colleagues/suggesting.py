"""The experiment `suggestions`: what would be suggested, with nothing withheld and no verdicts."""

from random import Random

import msgspec

from p2pagent.formats.bookmarks import read_collections
from p2pagent.progress import Progress
from p2pagent.simulation.colleagues.collections import Owner, owners_of
from p2pagent.simulation.colleagues.office import Office
from p2pagent.simulation.results import Result, Steps
from p2pagent.simulation.scenario import Scenario


async def run(scenario: Scenario, progress: Progress) -> Result:
    if scenario.folders.collections:
        owners = {name: Owner(tree) for name, tree in read_collections(scenario.folders.collections).items()}
    else:
        owners, _ = owners_of(scenario, Random(scenario.seed))
    office, steps = Office(owners, scenario), Steps(progress, scenario.rounds + 1)
    for number in range(1, scenario.rounds + 1):
        await office.round(number, steps)
    lines, count = [], 0
    for name, agent in office.agents.items():
        waiting = office.suggestions(name)
        for folder in agent.collection.topics():
            urls = [offer.document.url for offer in waiting.get(folder, ())]
            lines.append({"owner": name, "folder": agent.collection.paths[folder], "urls": urls})
            count += len(urls)
        steps(1 / len(owners))
    result = Result({"group": {"agents": len(owners), "folders": len(lines), "suggestions": count}})
    result.suggested = msgspec.json.Encoder().encode_lines(lines)
    office.describe_in(result)
    await office.society.close()
    return result
