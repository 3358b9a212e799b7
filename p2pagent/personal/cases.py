"""The case base: for each folder, its summary and how each member has done.

Verdicts are read from the collection, so undoing one also undoes its effect on trust.
"""

from collections.abc import Iterable

from p2pagent.folders.community import Case, Record, least_affinity
from p2pagent.folders.summaries import summary
from p2pagent.personal.collection import Collection
from p2pagent.storage.personal.exchange import Correlated, ExchangeStore
from p2pagent.storage.personal.rows import Link

RECENT_VERDICTS = 50  # for each folder; older ones are let go, so that trust follows a change of interest


def judged_cases(collection: Collection, folders: Iterable[int] | None = None) -> dict[int, Case]:
    """With the owner's verdicts only. Of these folders, or of all."""
    verdicts: dict[int, list[Link]] = {folder: [] for folder in (collection.paths if folders is None else folders)}
    for link in collection.links.values():
        if link.origin.offered_by and link.state != "void" and link.folder in verdicts:
            verdicts[link.folder].append(link)
    cases = {}
    for folder, links in verdicts.items():
        case = cases[folder] = Case(frozenset())
        for link in sorted(links, key=lambda link: link.id)[-RECENT_VERDICTS:]:
            case.accepted += link.kept
            for member in link.origin.offered_by:
                record = case.records.setdefault(member, Record())
                record.judged += 1
                record.accepted += link.kept
    return cases


def full_cases(collection: Collection, matrix: Iterable[Correlated]) -> dict[int, Case]:
    """With correlations too."""
    cases = judged_cases(collection)
    for entry in matrix:
        if entry.folder in cases:
            record = cases[entry.folder].records.setdefault(entry.member, Record())
            record.affinity = max(record.affinity, entry.degree * entry.fit)
    return cases


def follow_up(store: ExchangeStore, folder: int, affinity: float, members: Iterable[str]) -> None:
    """Have a folder ask the members that a match points to, unless the match is a faint one."""
    new = [member for member in members if not store.is_lead(folder, member)]
    if new and affinity >= least_affinity(store.affinities(folder).values()):
        for member in new:
            store.refer(folder, member)


def summarise(collection: Collection, folder: int) -> frozenset[str]:
    """Summaries steer whom a folder asks, so bookmarks with rules of their own stay out of them."""
    links = [link for link in collection.links_in(folder) if link.id not in collection.link_grants]
    return frozenset(summary(collection.paths[folder][-1:], (link.document for link in links)))
