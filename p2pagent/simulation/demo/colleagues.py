"""Three made-up colleagues, whose made-up bookmarks overlap but are filed differently."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from p2pagent.folders.access import Grant
from p2pagent.folders.document import Document, parse_path
from p2pagent.formats.bookmarks.tree import Entry, Tree
from p2pagent.personal.agent import PersonalAgent
from p2pagent.personal.sharing import Target
from p2pagent.simulation.demo.agents import form_group, start_agent
from p2pagent.web import personal
from p2pagent.web.server import Server

_SUBJECTS = {
    "ice": [
        ("Glacier mass balance from stakes", "A field guide to measuring glacier melt and snow accumulation"),
        ("Alpine glacier retreat since 1850", "Maps of glacier length and ice loss in the Alps"),
        ("Reading ice cores", "How layers of glacier ice record past climate"),
        ("Radar sounding of ice thickness", "Measuring glacier ice depth with airborne radar"),
        ("Meltwater under glaciers", "Drainage of melt beneath the ice, and why a glacier surges"),
        ("Snow cover from satellites", "Daily maps of snow and glacier ice for climate studies"),
        ("Ice sheet models compared", "How far models of ice flow agree on melt and sea level"),
    ],
    "statistics": [
        ("Bayesian regression, step by step", "Priors, posteriors and model checks for regression"),
        ("Choosing priors", "Weakly informative priors for Bayesian models"),
        ("Hierarchical models for field data", "Bayesian regression with partial pooling across sites"),
        ("When sampling goes wrong", "Diagnosing Markov chains before trusting a Bayesian posterior"),
        ("Trends in noisy time series", "Regression models with correlated errors"),
        ("Cross-validation for model choice", "Comparing Bayesian regression models by their predictions"),
    ],
    "archiving": [
        ("Writing a data management plan", "What funders expect of research data, with templates"),
        ("Choosing a data repository", "Where to archive research data so that it gets a DOI"),
        ("File formats that last", "Open formats for the long-term archive of research data"),
        ("Metadata for field data", "Describing a data set so that a repository can index it"),
        ("Licences for research data", "Which open licence suits a data set in an archive"),
        ("Citing data sets", "Giving credit for research data held in a repository"),
    ],
    "bread": [
        ("A first sourdough loaf", "Starter, flour and a slow rise for sourdough bread"),
        ("Rye bread without tears", "Baking dense sourdough bread with rye flour"),
        ("Keeping a starter alive", "Feeding a sourdough starter between baking days"),
        ("Baking bread in a pot", "Steam and crust for a sourdough loaf"),
    ],
}

# Each folder has a subject, and some of its documents by number. Only the folders under Work are shared.
_TREES = {
    "Ada Example": {
        "Work/Glaciers": ("ice", [0, 1, 2]),
        "Work/Methods/Bayesian statistics": ("statistics", [0, 1]),
        "Work/Methods/Research data": ("archiving", [0, 1]),
        "Home/Baking": ("bread", [0, 1]),
    },
    "Ben Sample": {
        "Work/Ice and climate": ("ice", [1, 2, 3, 4]),
        "Work/Regression": ("statistics", [1, 2, 3, 4]),
        "Work/Coffee break": ("bread", [1, 2, 3]),
    },
    "Cleo Specimen": {
        "Work/Remote sensing": ("ice", [3, 5, 6]),
        "Work/Archiving data": ("archiving", [1, 2, 3, 4, 5]),
        "Private/Courses to take": ("statistics", [0, 5]),
    },
}


async def start(stack: AsyncExitStack, folder: Path) -> dict[str, str]:
    """Gives the link to each colleague's page, once all have suggestions waiting."""
    agents: list[PersonalAgent] = []

    def attach(server: Server) -> None:
        agents.append(personal.attach(server))

    servers = {name: await start_agent(stack, folder / name, [attach], name=name) for name in _TREES}
    await form_group("Example Lab", list(servers.values()), "personal")
    for name, agent in zip(_TREES, agents, strict=True):
        await agent.node.world.run(_fill, agent, name)
    await asyncio.gather(*(agent.sync() for agent in agents))
    for agent in agents:
        await agent.node.world.run(agent.suggesting.refresh)
    return {name: server.owner_link for name, server in servers.items()}


def _fill(agent: PersonalAgent, name: str) -> None:
    entries = [
        Entry(parse_path(path), Document(f"https://{subject}.example/{number + 1}", *_SUBJECTS[subject][number]))
        for path, (subject, numbers) in _TREES[name].items()
        for number in numbers
    ]
    agent.editor.import_tree(Tree(entries=entries), "made-up bookmarks")
    agent.sharing.set(Target(agent.collection.current().find_folder(("Work",))), Grant(agent.sharing.audience()))
