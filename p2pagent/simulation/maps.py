"""A catalogue split over several libraries, against the same catalogue in one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from random import Random
from statistics import fmean

from p2pagent.documents.terms import terms_in
from p2pagent.errors import UserError
from p2pagent.formats.catalog import Record
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.catalog import import_records
from p2pagent.mapping.agent import MapAgent
from p2pagent.mapping.chart import Chart
from p2pagent.maps.grid import Grid
from p2pagent.progress import Progress
from p2pagent.settings import Settings
from p2pagent.simulation.loop import run_virtually
from p2pagent.simulation.network import Network

TOP = 10
QUERIES: dict[str, Callable[[Record], str]] = {
    "title": lambda record: record.title,
    "sentence": lambda record: " ".join([record.title, *record.text.split()[:30]])[:2000],
    "abstract": lambda record: f"{record.title} {record.text}"[:2000],
}

Figures = dict[str, float]


def simulate(
    records: Sequence[Record],
    settings: Settings,
    peers: int,
    queries: int,
    seed: int,
    progress: Progress = lambda *_: None,
) -> dict[str, Figures]:
    """The figures for a split by subject and for a random one. No agent is given the subjects."""
    by_id = {record.document: record for record in records if record.subjects}
    subject_of = {name: record.subjects[0].split(".")[0] for name, record in by_id.items()}
    if (subjects := len(set(subject_of.values()))) < peers:
        raise UserError(f"Splitting by subject over {peers} peers needs that many subjects; there are {subjects}.")
    plain, random = [Record(each.document, each.title, each.text) for each in by_id.values()], Random(seed)
    sample = random.sample(plain, min(queries, len(plain)))
    texts = {kind: list(filter(terms_in, map(text_of, sample))) for kind, text_of in QUERIES.items()}
    shuffled = random.sample(plain, len(plain))
    splits = {
        "by subject": _by_subject(plain, subject_of, peers),
        "at random": [shuffled[first::peers] for first in range(peers)],
    }

    async def run() -> dict[str, Figures]:
        central = _library(Network(seed), "central", settings, plain)
        reading, figures = central.reading(public=True), dict[str, Figures]()
        best = {
            text: {match.document for match in (await reading.search(text, TOP)).results}
            for each in texts.values()
            for text in each
        }
        chart = central.chart("catalog")
        for name, parts in splits.items():
            progress(1 + len(figures), 1 + len(splits))
            figures[name] = {"central purity": purity(cells_of(chart), subject_of)}
            figures[name] |= await _federated(Network(seed), parts, settings, subject_of, texts, best)
            figures[name]["share of central purity"] = figures[name]["purity"] / figures[name]["central purity"]
        return figures

    return {name: {key: round(x, 3) for key, x in each.items()} for name, each in run_virtually(run()).items()}


async def _federated(
    network: Network,
    parts: Sequence[Sequence[Record]],
    settings: Settings,
    subject_of: Mapping[str, str],
    texts: Mapping[str, Sequence[str]],
    best: Mapping[str, set[str]],
) -> Figures:
    """The asker has no documents, so that all it finds comes from the members that it chose."""
    libraries = [_library(network, f"library {at}", settings, part) for at, part in enumerate(parts, 1)]
    asker = _library(network, "asker", settings, [])
    network.form_group("Federation", list(network.members), "library")
    await asker.gathering.refresh()
    reading, map_bytes = asker.reading(public=True), network.bytes.total()
    assert reading.atlas
    higher, cell_of = reading.atlas.higher, dict[str, int]()
    for library in libraries:
        above = higher.cells_of(reading.atlas.positions[library.node.id])
        cell_of |= {name: int(above[cell]) for name, cell in cells_of(library.chart("catalog")).items()}
    figures = {"purity": purity(cell_of, subject_of), "order": order(cell_of, subject_of, higher.grid)}
    holder_of, asked = {record.document: at for at, part in enumerate(parts) for record in part}, []
    for kind, queries in texts.items():
        found, possible = [], []
        for text in filter(best.get, queries):
            answer = await reading.search(text, TOP)
            asked.append(len(answer.asked))
            found.append(len(best[text] & {match.document for match in answer.results}) / len(best[text]))
            richest = Counter(holder_of[name] for name in best[text]).most_common(settings.maps.search_peers)
            possible.append(sum(count for _, count in richest) / len(best[text]))
        if found:
            figures |= {f"top ten found, {kind}": fmean(found), f"with the best choice, {kind}": fmean(possible)}
    return figures | {
        "peers asked": fmean(asked or [0]),
        "bytes of text": sum(len(f"{each.title} {each.text}".encode()) for part in parts for each in part),
        "bytes for the maps": map_bytes,
        "bytes a query": (network.bytes.total() - map_bytes) // max(1, len(asked)),
    }


def _library(network: Network, name: str, settings: Settings, records: Sequence[Record]) -> MapAgent:
    membership = network.start(name, settings)
    agent = MapAgent(membership.node, settings, LibraryAgent(membership, settings).snapshot)
    if records:
        import_records(membership.node.database, records)
        agent.keepers["catalog"].build()
    return agent


def _by_subject(records: Sequence[Record], subject_of: Mapping[str, str], peers: int) -> list[list[Record]]:
    """Whole subjects, the largest first, each to the library that has least so far."""
    parts: list[list[Record]] = [[] for _ in range(peers)]
    for subject, _ in Counter(subject_of.values()).most_common():
        min(parts, key=len).extend(record for record in records if subject_of[record.document] == subject)
    return parts


def cells_of(chart: Chart) -> dict[str, int]:
    placed = zip(chart.layout.numbers.tolist(), chart.layout.cells.tolist(), strict=True)
    return {chart.holdings.entry(number).document: cell for number, cell in placed}


def _commonest(cell_of: Mapping[str, int], subject_of: Mapping[str, str]) -> dict[int, tuple[str, int]]:
    subjects: dict[int, Counter[str]] = defaultdict(Counter)
    for document, cell in cell_of.items():
        subjects[cell][subject_of[document]] += 1
    return {cell: counts.most_common(1)[0] for cell, counts in subjects.items()}


def purity(cell_of: Mapping[str, int], subject_of: Mapping[str, str]) -> float:
    """The share of documents that have their cell's commonest subject."""
    return sum(count for _, count in _commonest(cell_of, subject_of).values()) / len(cell_of)


def order(cell_of: Mapping[str, int], subject_of: Mapping[str, str], grid: Grid) -> float:
    """The share of adjacent occupied cells that have the same commonest subject."""
    top = {divmod(cell, grid.columns): subject for cell, (subject, _) in _commonest(cell_of, subject_of).items()}
    pairs = [((row, column), near) for row, column in top for near in ((row + 1, column), (row, column + 1))]
    return fmean([top[one] == top[other] for one, other in pairs if other in top] or [0])
