"""The experiment `bookmarks`, of Kanawati and Malek: one collection, changed at random for each owner."""

from random import Random

from p2pagent.errors import UserError
from p2pagent.folders.document import Document, FolderPath
from p2pagent.formats.bookmarks import read_collections
from p2pagent.formats.bookmarks.tree import Entry, Tree
from p2pagent.progress import Progress
from p2pagent.simulation.colleagues.collections import Owner, Topics
from p2pagent.simulation.colleagues.office import Office
from p2pagent.simulation.results import Curves, Result, Steps, ratio
from p2pagent.simulation.scenario import Folders, Scenario


async def run(scenario: Scenario, progress: Progress) -> Result:
    random, folders = Random(scenario.seed), scenario.folders
    original = _real(folders, random) if folders.collections else _made_up(folders, random)
    owners = {f"owner {n + 1}": _changed(original, folders.changed, random) for n in range(scenario.peers)}
    office, steps = Office(owners, scenario), Steps(progress, 2 * scenario.rounds)
    history = []
    for number in range(1, scenario.rounds + 1):
        await office.round(number, steps)
        history.append(_generalisation(office, original))
        steps(1)
    kept = [(name, entry) for name, owner in owners.items() for entry in owner.tree.entries]
    learning = sum(_filed(office, name, entry.document) == entry.folder for name, entry in kept) / len(kept)
    result = Result({"ratios": {"learning": learning, **history[-1]}})
    if scenario.rounds > 1:
        result.curves = [Curves("Ratios", {name: [each[name] for each in history] for name in history[0]})]
    office.describe_in(result)
    await office.society.close()
    return result


def _generalisation(office: Office, original: list[Entry]) -> dict[str, float]:
    """Every suggestion shown is a recommendation, so a bookmark that is offered in two folders is once wrong."""
    home = {entry.document.key: entry for entry in original}
    shown = right = deleted = by_classifier = 0
    for name, owner in office.owners.items():
        paths = office.agents[name].collection.paths
        offers = [(o.document.key, paths[f]) for f, own in office.suggestions(name).items() for o in own]
        shown += len(offers)
        right += sum(home[key].folder == path for key, path in offers)
        deleted += len(owner.wanted)
        by_classifier += sum(_filed(office, name, home[key].document) == home[key].folder for key in owner.wanted)
    return {
        "generalisation": ratio(right, shown),
        "recovered": ratio(right, deleted),
        "classifier alone": ratio(by_classifier, deleted),
    }


def _filed(office: Office, name: str, document: Document) -> FolderPath | None:
    """By what was learned: merely looking up the address would be right every time."""
    agent = office.agents[name]
    folders = agent.models.own().classify(document, recognise=False)
    return agent.collection.paths[folders[0][0]] if folders else None


def _changed(original: list[Entry], most: float, random: Random) -> Owner:
    """Some share of the bookmarks, up to `most`, is each deleted or moved to another folder, with even chances."""
    paths, owner = list(dict.fromkeys(entry.folder for entry in original)), Owner()
    touched = set(random.sample(range(len(original)), round(random.uniform(0, most) * len(original))))
    entries = []
    for at, entry in enumerate(original):
        if at not in touched:
            entries.append(entry)
        elif random.random() < 0.5:
            entries.append(entry._replace(folder=random.choice([path for path in paths if path != entry.folder])))
        else:
            owner.wanted.add(entry.document.key)
    owner.tree = Tree(paths, entries)
    return owner


def _made_up(folders: Folders, random: Random) -> list[Entry]:
    topics = Topics(folders.topics, folders.links_per_topic, random)
    return [Entry(path, link) for links in topics.links for path in [topics.folder_name()] for link in links]


def _real(folders: Folders, random: Random) -> list[Entry]:
    """Folders drawn from all owners, each cut to one size. No link is in two of them."""
    real: dict[FolderPath, dict[str, Document]] = {}
    for tree in read_collections(folders.collections).values():
        own: dict[FolderPath, dict[str, Document]] = {}
        for folder, document, *_ in tree.entries:
            own.setdefault(folder, {})[document.key] = document
        real = own | real
    chosen: dict[str, Entry] = {}
    for path in random.sample(sorted(real), len(real)):
        free = [document for key, document in real[path].items() if key not in chosen]
        if path and len(free) >= folders.links_per_topic:
            chosen |= {each.key: Entry(path, each) for each in random.sample(free, folders.links_per_topic)}
        if len(chosen) == folders.topics * folders.links_per_topic:
            return list(chosen.values())
    raise UserError(
        f"{folders.collections} has fewer than {folders.topics} folders of {folders.links_per_topic} links; "
        "lower folders.topics or folders.links_per_topic."
    )
