"""The experiment `misbehaviour`: what a bad member or reader can do, and what is left once the member is removed."""

from p2pagent.progress import Progress
from p2pagent.simulation.colleagues.junk import junk_member
from p2pagent.simulation.libraries.cheating import faking_member, faking_reader
from p2pagent.simulation.results import Result, Steps
from p2pagent.simulation.scenario import Scenario


async def run(scenario: Scenario, progress: Progress) -> Result:
    result, steps = Result({}), Steps(progress, 5)
    await junk_member(scenario, result, lambda size: steps(size / scenario.rounds))
    await faking_member(scenario, result, steps)
    await faking_reader(scenario, result, steps)
    return result
