"""What the owner is shown, alike on the page, on the command line and in Python."""

from collections.abc import Iterable

from msgspec import Struct

from p2pagent.folders.access import Grant
from p2pagent.folders.community import community, trust
from p2pagent.folders.document import Document, FolderPath, path_text
from p2pagent.personal.agent import PersonalAgent
from p2pagent.personal.cases import full_cases
from p2pagent.personal.messages import Page
from p2pagent.personal.reasons import folder_words, reason
from p2pagent.personal.sharing import Target
from p2pagent.personal.wording import counted, named


class Bookmark(Struct):
    folder: FolderPath
    url: str
    title: str
    description: str
    keywords: tuple[str, ...]

    @classmethod
    def of(cls, folder: FolderPath, document: Document) -> "Bookmark":
        return cls(folder, document.url, document.title, document.description, document.keywords)


class FolderLine(Struct):
    folder: FolderPath
    links: int
    suggestions: int
    rules: list[str]


class RuleLine(Struct):
    folder: FolderPath
    url: str | None  # if the rule is on one bookmark
    rule: str


class Guess(Struct):
    folder: FolderPath
    score: float


class Supplier(Struct):
    member: str
    folder: FolderPath | None  # None for a library


class Suggestion(Struct):
    folder: FolderPath
    url: str
    title: str
    description: str
    score: float
    sources: list[Supplier]
    reason: str


class Colleague(Struct):
    folder: FolderPath
    member: str
    trust: float
    accepted: int
    rejected: int
    their_folder: FolderPath | None
    correlation: float
    in_community: bool


class SharedFolder(Struct):
    folder: FolderPath
    writable: bool
    bookmarks: list[Bookmark]


class Disclosure(Struct):
    member: str
    kind: str  # question, name, links or addition
    folder: FolderPath
    time: float
    urls: list[str]


class SourceLine(Struct):
    name: str
    path: str
    links: int
    read: float
    problem: str


class ProposalLine(Struct):
    id: str
    kind: str  # folder, misfiled or duplicate
    to: FolderPath  # for a duplicate, where the copy that stays is
    bookmarks: list[Bookmark]
    sentence: str


def source_lines(agent: PersonalAgent) -> list[SourceLine]:
    return [SourceLine(x.name, str(x.path), x.links, x.read, x.problem) for x in agent.sources.store.followed()]


def proposal_lines(agent: PersonalAgent) -> list[ProposalLine]:
    standing, paths, lines = agent.organising.standing(), agent.collection.paths, []
    views = {peer.card.name: agent.views.of(member) for member, peer in agent.node.directory.peers().items()}
    for each, links in standing:
        to = (*paths[each.to], each.name) if each.name else paths[each.to]
        link, here, there = named(links[0].document), path_text(paths[each.folder]), path_text(to)
        sentence = {
            "folder": f"Make the folder “{there}” for {counted(len(links), 'link')}.",
            "misfiled": f"Move {link} from {here} to {there}.",
            "duplicate": f"Remove {link} from {here}, since it is in {there} too.",
        }[each.kind]
        gaining = [
            name for name, view in views.items() if each.to in view.readable and each.folder not in view.readable
        ]
        if gaining and each.kind == "misfiled":
            sentence += f" That shares it with {gaining[0] if len(gaining) == 1 else counted(len(gaining), 'member')}."
        bookmarks = [Bookmark.of(paths[each.folder], link.document) for link in links]
        lines.append(ProposalLine(each.id, each.kind, to, bookmarks, sentence))
    return lines


def member_names(agent: PersonalAgent) -> dict[str, str]:
    rosters = reversed(agent.node.directory.rosters.values())
    return {key: member.card.name for roster in rosters for key, member in roster.members.items()}


def folder_lines(agent: PersonalAgent) -> list[FolderLine]:
    waiting, collection = agent.suggesting.waiting(), agent.collection
    return [
        FolderLine(
            path,
            len(collection.links_in(folder)),
            len(waiting.get(folder, ())),
            [agent.sharing.describe(grant) for grant in collection.folder_grants.get(folder, ())],
        )
        for folder, path in collection.paths.items()
    ]


def rule_lines(agent: PersonalAgent) -> list[RuleLine]:
    collection, lines = agent.collection.current(), []
    for folder, path in collection.paths.items():
        ruled: list[tuple[str | None, list[Grant]]] = [(None, collection.folder_grants.get(folder, []))]
        ruled += [(link.document.url, collection.link_grants.get(link.id, [])) for link in collection.links_in(folder)]
        lines += [RuleLine(path, url, agent.sharing.describe(grant)) for url, grants in ruled for grant in grants]
    return lines


def readers(agent: PersonalAgent, target: Target) -> list[str]:
    """The members who can read some of these links, or anything in or below this folder."""
    collection, names = agent.collection.current(), []
    folders = [] if target.folder is None else collection.subtree(target.folder)
    links = {*target.links, *(link.id for folder in folders for link in collection.links_in(folder))}
    for member, peer in agent.node.directory.peers().items():
        view = agent.views.of(member)
        if view.readable.intersection(folders) or any(x.id in links for f in view.folders.values() for x in f.links):
            names.append(peer.card.name)
    return names


def guesses(agent: PersonalAgent, document: Document) -> list[Guess]:
    scores, paths = agent.models.own().classify(document), agent.collection.paths
    return [Guess(paths[folder], round(score, 4)) for folder, score in scores]


def suggestions(agent: PersonalAgent, folders: Iterable[int]) -> list[Suggestion]:
    waiting, names, found = agent.suggesting.waiting(), member_names(agent), []
    for folder in filter(waiting.get, folders):
        path, words = agent.collection.paths[folder], folder_words(agent.collection, folder)
        for each in waiting[folder]:
            sources = [Supplier(names[holder.member], holder.path) for holder in each.holders]
            about = each.document.url, each.document.title, each.document.description
            found.append(Suggestion(path, *about, round(each.score, 4), sources, reason(each, words)))
    return found


def colleagues(agent: PersonalAgent, folders: Iterable[int]) -> list[Colleague]:
    """For each folder its community, best first, and then the others whose suggestions were judged."""
    collection, settings, peers = agent.collection.current(), agent.settings, agent.node.directory.peers()
    matrix = sorted(agent.store.correlations(), key=lambda entry: entry.degree * entry.fit)
    best = {(entry.folder, entry.member): entry for entry in matrix}
    cases, found = full_cases(collection, matrix), []
    for folder in filter(cases.__contains__, folders):
        case = cases[folder]
        chosen = community(case, (), peers.keys(), settings.community_size, settings.trust_smoothing)
        judged = [member for member, record in case.records.items() if record.judged and member in peers]
        for member in dict.fromkeys(chosen + judged):
            record, entry = case.records[member], best.get((folder, member))
            found.append(
                Colleague(
                    collection.paths[folder],
                    peers[member].card.name,
                    round(trust(case, member, settings.trust_smoothing), 3),
                    record.accepted,
                    record.judged - record.accepted,
                    entry.path if entry else None,
                    round(entry.degree, 3) if entry else 0.0,
                    member in chosen,
                )
            )
    return found


def seen_by(agent: PersonalAgent, member: str) -> list[SharedFolder]:
    """Made from the very pages that the member would be sent."""
    folders = agent.views.of(member).folders.values()
    return _shared(page for each in folders for page in each.pages or [Page(each.path)] * bool(each.path))


def received_from(agent: PersonalAgent, member: str) -> list[SharedFolder]:
    return _shared(held.page for held in agent.mirror.pages(member) if held.about is None)


def disclosures(agent: PersonalAgent, member: str | None = None) -> list[Disclosure]:
    names = member_names(agent)
    return [Disclosure(names.get(x.member, x.member), *x[1:]) for x in agent.store.sent() if member in (None, x.member)]


def _shared(pages: Iterable[Page]) -> list[SharedFolder]:
    folders: dict[FolderPath, SharedFolder] = {}
    for page in pages:
        folder = folders.setdefault(page.path, SharedFolder(page.path, page.writable, []))
        folder.bookmarks += [Bookmark.of(page.path, document) for document in page.documents]
    return list(folders.values())
