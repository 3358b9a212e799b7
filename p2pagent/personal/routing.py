"""Whom each shared folder asks, and whose folders are worth following."""

from collections.abc import Mapping, Set

from p2pagent.folders.community import SIMILAR_CASE, SMALL_GROUP, Case, Record, community, whom_to_ask, worth_following
from p2pagent.folders.summaries import jaccard
from p2pagent.peers.node import Node
from p2pagent.personal.cases import judged_cases, summarise
from p2pagent.personal.collection import Collection
from p2pagent.settings.personal import Personal
from p2pagent.settings.section import DAY
from p2pagent.storage.personal.exchange import ExchangeStore
from p2pagent.storage.personal.subjects import SubjectStore

FOLLOWED_PER_PLACE = 2  # in a large group a folder follows its community, and as many runners-up
SAME_QUESTION = 0.5  # the overlap of two summaries from which an answer to one still stands for the other
ASK_AGAIN_SECONDS = DAY  # for fresh referrals; changes to what is followed come by notice


class Routing:
    """What was worked out at home from private folders has no say in any of this."""

    def __init__(self, node: Node, collection: Collection, settings: Personal) -> None:
        self._node, self._collection, self._settings = node, collection, settings
        self._store, self._subjects = ExchangeStore(node.database), SubjectStore(node.database)
        self._summaries: tuple[int, dict[int, frozenset[str]]] = -1, {}
        self._answered: dict[tuple[int, str], tuple[frozenset[str], float]] = {}

    def routes(self, askable: Mapping[str, frozenset[int]], due: Set[str], at_once: bool) -> dict[int, set[str]]:
        """`askable` has the folders that each person may be asked about."""
        settings, readers = self._settings, dict[int, set[str]]()
        for member, folders in askable.items():
            for folder in folders:
                readers.setdefault(folder, set()).add(member)
        if settings.ask == "everyone":
            return readers
        self._notice_new_subjects(readers.keys())
        cases = self._cases(readers.keys())
        for folder, member, asked in self._store.leads():
            if folder in cases:
                (cases[folder].asked if asked else cases[folder].referred).add(member)
        for folder, case in cases.items():
            case.summary = self._summary(folder)
            if not case.asked:
                case.records.clear()  # verdicts on another subject, if any
        routes, size, order = {}, settings.community_size, sorted(due)
        self._node.world.random.shuffle(order)  # one order for all folders, so that their questions share messages
        for folder, case in cases.items():
            chosen = community(case, cases.values(), readers[folder], size, settings.trust_smoothing)
            settled = set() if at_once else {m for m in chosen if m in case.asked and self._is_current(folder, m)}
            candidates = [member for member in order if member in readers[folder] and member not in settled]
            routes[folder] = whom_to_ask(
                case, chosen, size, candidates, settings.explore_share, self._node.world.random
            )
        return routes

    def note_answer(self, folder: int, member: str) -> None:
        self._answered[folder, member] = self._summary(folder), self._node.world.clock()

    def is_selective(self, members: int) -> bool:
        return self._settings.ask == "community" and members > SMALL_GROUP

    def followed(self, folders: Set[int] | None = None) -> dict[int, list[str]]:
        """In a large group: the members whose matching folders each folder keeps a copy of."""
        size, smoothing = FOLLOWED_PER_PLACE * self._settings.community_size, self._settings.trust_smoothing
        return {folder: worth_following(case, size, smoothing) for folder, case in self._cases(folders).items()}

    def communities(self) -> dict[int, list[str]]:
        size, smoothing = self._settings.community_size, self._settings.trust_smoothing
        cases = ((folder, case) for folder, case in self._cases().items() if case.records)
        return {folder: community(case, (), case.records.keys(), size, smoothing) for folder, case in cases}

    def _cases(self, folders: Set[int] | None = None) -> dict[int, Case]:
        """With verdicts and answers. Of these folders, or of all."""
        collection = self._collection.current()
        cases = judged_cases(collection, [each for each in collection.paths if folders is None or each in folders])
        for folder, case in cases.items():
            for member, affinity in self._store.affinities(folder).items():
                case.records.setdefault(member, Record()).affinity = affinity
        return cases

    def _is_current(self, folder: int, member: str) -> bool:
        summary, time = self._answered.get((folder, member), (frozenset(), 0))
        is_same = summary == self._summary(folder) or jaccard(summary, self._summary(folder)) >= SAME_QUESTION
        return is_same and self._node.world.clock() < time + ASK_AGAIN_SECONDS

    def _summary(self, folder: int) -> frozenset[str]:
        collection = self._collection.current()
        if self._summaries[0] != collection.revision:
            self._summaries = collection.revision, {}
        if folder not in (known := self._summaries[1]):
            known[folder] = summarise(collection, folder) if folder in collection.paths else frozenset()
        return known[folder]

    def _notice_new_subjects(self, folders: Set[int]) -> None:
        """A folder that has come to be about something else looks for a community as a new one does."""
        before = self._subjects.summaries()
        for folder in sorted(folders):
            summary = self._summary(folder)
            if summary != before.get(folder) and jaccard(summary, before.get(folder, set())) < SIMILAR_CASE:
                self._subjects.begin_anew(folder, summary)
