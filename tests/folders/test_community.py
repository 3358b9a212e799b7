from random import Random

import pytest

from p2pagent.folders.community import (
    NEUTRAL_TRUST,
    SMALL_GROUP,
    Case,
    Record,
    community,
    trust,
    whom_to_ask,
    worth_following,
)
from p2pagent.folders.correlation import correlations
from p2pagent.folders.document import Document
from p2pagent.folders.summaries import summary

BEES = frozenset({"honey", "hive", "queen"})


def test_unsmoothed_trust_is_precision_times_recall():
    case = Case(BEES, {"a": Record(accepted=3, judged=4), "b": Record(accepted=3, judged=3)}, accepted=6)
    assert trust(case, "a", 0) == pytest.approx(3 / 4 * 3 / 6)
    assert trust(case, "stranger", 0) == NEUTRAL_TRUST == 0.25


def test_five_good_members_all_rank_above_a_stranger():
    case = Case(BEES, {name: Record(accepted=4, judged=4) for name in "abcde"}, accepted=20)
    assert trust(case, "a", 0) < NEUTRAL_TRUST < trust(case, "a", 2)


def test_faint_matches_are_not_followed_and_one_boast_shuts_no_one_out():
    affinities = {"boaster": 1.0, "a": 0.3, "b": 0.28, "c": 0.2, "faint": 0.1}
    records = {name: Record(affinity) for name, affinity in affinities.items()} | {"proven": Record(0.05, 1, 2)}
    assert set(worth_following(Case(BEES, records), 10, 2)) == {"boaster", "a", "b", "c", "proven"}


def test_a_community_is_the_trusted_and_correlated():
    records = {
        "junk": Record(1, 0, 2),
        "near": Record(0.9),
        "far": Record(0.1),
        "good": Record(0.2, 3, 3),
        "no": Record(),
    }
    assert community(Case(BEES, records), [], set(records), 5, 2) == ["good", "near", "far"]
    assert community(Case(BEES, records), [], {"near", "far"}, 1, 2) == ["near"]


def test_a_new_folder_borrows_from_similar_cases_only():
    others = [Case(BEES, {"keeper": Record(1)}), Case(frozenset({"comet"}), {"stargazer": Record(1)})]
    assert community(Case(frozenset({"honey", "hive"})), others, {"keeper", "stargazer"}, 5, 2) == ["keeper"]


def test_whom_to_ask():
    members, random = list("abcdefghij"), Random(0)
    assert whom_to_ask(Case(BEES), [], 5, members, 0, random) == set(members)
    assert len(whom_to_ask(Case(BEES), [], 5, list(map(str, range(200))), 0, random)) == SMALL_GROUP
    assert whom_to_ask(Case(BEES, asked={"a"}), ["a"], 5, members, 0, random) == set("abcd")
    assert whom_to_ask(Case(BEES, asked={"a"}), ["a"], 1, members, 0, random) == {"a"}
    settled = Case(BEES, asked=set(members) - {"j"}, referred={"j"})
    assert whom_to_ask(settled, ["a", "b"], 5, members, 0, random) == {"a", "b", "j"}
    explored = sum(len(whom_to_ask(settled, ["a", "b"], 5, members, 0.05, random)) - 3 for _ in range(1000))
    assert 70 < explored < 130


def test_correlation_is_the_share_classified_there():
    found = correlations([{1: 0.5}, {1: 0.3}, {2: 0.4}, {2: 0.01}, {}], least=0.3)
    assert found == [(1, 0.4, 0.4)]


def test_a_summary_is_the_most_frequent_keywords():
    documents = [Document("", "The honey, the honey!"), Document("", "A hive of honey"), Document("", "hive 12 honey")]
    assert summary(("Bees",), documents) == ("honey", "hive", "bees")
