"""The case-based memory of who was worth asking about what."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from random import Random

from p2pagent.folders.summaries import jaccard

NEUTRAL_TRUST = 0.25  # a precision and a recall of one half
LEAST_TRUST = 0.08  # below this, which two rejections alone reach, a member has no place in a community
SIMILAR_CASE = 0.3  # the overlap of two summaries from which one case speaks for the other
SHUNNED_AFTER = 15  # rejections; a member who is right one time in five has such a run once in thirty
NEAR_THE_BEST = 0.5  # of the third best affinity, since one or two members may be copies of the folder, or lie
UNTRIED_A_ROUND = 3
SMALL_GROUP = 25  # members; a folder with no community asks so many a round, which in a lab is everyone


@dataclass
class Record:
    """How one member did for one folder."""

    affinity: float = 0.0  # its best folder's correlation, times how well the documents fitted there
    accepted: int = 0
    judged: int = 0


@dataclass
class Case:
    summary: frozenset[str]
    records: dict[str, Record] = field(default_factory=dict)
    accepted: int = 0  # documents; one that several members offered counts once
    asked: set[str] = field(default_factory=set)
    referred: set[str] = field(default_factory=set)


def trust(case: Case, member: str, smoothing: float) -> float:
    """Precision times recall. With no smoothing, exactly as in the paper.

    Smoothing draws both towards one half while verdicts are few, and measures recall against the best member. The
    paper's recall would rank each of five perfect members below a stranger.
    """
    record = case.records.get(member)
    if record is None or not record.judged:
        return NEUTRAL_TRUST
    reach = max(each.accepted for each in case.records.values()) if smoothing else case.accepted
    recall = record.accepted / reach if reach else 0.0
    weight = record.judged + smoothing
    return (record.accepted + smoothing / 2) / weight * (record.judged * recall + smoothing / 2) / weight


def community(case: Case, others: Iterable[Case], members: Set[str], size: int, smoothing: float) -> list[str]:
    """The members most worth asking, best first. Similar cases speak for those that this one has not tried."""
    merit = _merits(case, smoothing)
    for other in others:
        if other is not case and (likeness := jaccard(case.summary, other.summary)) >= SIMILAR_CASE:
            for member, borrowed in _merits(other, smoothing).items():
                if member not in case.asked and member not in case.records:
                    merit[member] = max(merit.get(member, 0), likeness * borrowed)
    return sorted(merit.keys() & members, key=lambda member: (-merit[member], member))[:size]


def least_affinity(affinities: Iterable[float]) -> float:
    """Most members have some folder that matches faintly. Below this, a match is no lead for a folder."""
    return NEAR_THE_BEST * sorted([0, 0, 0, *affinities])[-3]


def worth_following(case: Case, size: int, smoothing: float) -> list[str]:
    """The best members, as long as their folders match well or have given something."""
    ranked = community(case, (), case.records.keys(), len(case.records), smoothing)
    least = least_affinity(case.records[member].affinity for member in ranked)
    return [m for m in ranked if case.records[m].affinity >= least or case.records[m].accepted][:size]


def whom_to_ask(
    case: Case, chosen: Sequence[str], size: int, due: Sequence[str], explore: float, random: Random
) -> set[str]:
    """Of the members due: the community, those referred, some untried while it has room, and now and then another."""
    asked = {*chosen, *case.referred}.intersection(due)
    untried = [member for member in due if member not in case.asked and member not in asked]
    room = SMALL_GROUP if not chosen else UNTRIED_A_ROUND if len(chosen) < size else 0
    asked.update(untried[:room])
    rest = untried[room:] or [member for member in due if member not in asked]
    if rest and random.random() < explore * max(1, len(chosen)):
        asked.add(random.choice(rest))
    return asked


def _merits(case: Case, smoothing: float) -> dict[str, float]:
    best = max((record.affinity for record in case.records.values()), default=0) or 1
    trusts: Mapping[str, float] = {member: trust(case, member, smoothing) for member in case.records}
    return {
        member: trusts[member] * (1 + record.affinity / best)
        for member, record in case.records.items()
        if (record.affinity or record.accepted) and trusts[member] >= LEAST_TRUST
    }


def shunned(cases: Iterable[Case]) -> set[str]:
    """Members whose suggestions, over all folders, have lately been rejected many times and never accepted."""
    judged, accepted = Counter[str](), Counter[str]()
    for case in cases:
        judged.update({member: record.judged for member, record in case.records.items()})
        accepted.update({member: record.accepted for member, record in case.records.items()})
    return {member for member, count in judged.items() if count >= SHUNNED_AFTER and not accepted[member]}
