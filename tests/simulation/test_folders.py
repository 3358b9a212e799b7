import asyncio
import json

import pytest

from p2pagent.folders import community, probis, ranking
from p2pagent.personal import routing
from p2pagent.simulation.loop import run_virtually
from tests.personal.lab import TOPICS, title, url


@pytest.fixture
def collections(tmp_path):
    rows = [
        {"owner": f"owner {owner}", "folder": [f"{topic} {owner}"], "url": url(topic, n), "title": title(topic, n)}
        for owner in range(3)
        for topic in TOPICS
        for n in range(3 * owner, 3 * owner + 4)
    ]
    (file := tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return file


def test_virtual_time_jumps_in_order():
    async def wake_after(seconds):
        await asyncio.sleep(seconds)
        return asyncio.get_running_loop().time()

    async def both():
        return [await each for each in asyncio.as_completed([wake_after(1e7), wake_after(1)])]

    assert run_virtually(both()) == pytest.approx([1, 1e7])


def test_a_simulation_that_can_never_go_on_says_so():
    with pytest.raises(RuntimeError, match="never go on"):
        run_virtually(asyncio.Event().wait())


def test_each_folder_is_offered_the_rest_of_its_topic(simulate, collections, tmp_path):
    out = tmp_path / "out.jsonl"
    figures = simulate("folders --collections", collections, "--suggestions", out)
    assert figures["group"] == {"agents": 3, "folders": 9, "suggestions": 54}
    for line in map(json.loads, out.read_text().splitlines()):
        topic, owner = line["folder"][0].split()
        assert set(line["urls"]) == {url(topic, n) for n in range(10) if not 0 <= n - 3 * int(owner) < 4}
    assert "overwrite" in simulate("folders --collections", collections, "--suggestions", collections, fails=True)


def test_results_never_overwrite_an_input(simulate, collections):
    named = collections.rename(collections.with_name("folders.json"))
    assert "would overwrite folders.json" in simulate("folders --out . --collections", named, fails=True)
    assert "overwrite" in simulate("folders --sweep collections=a,folders.json --suggestions", named, fails=True)


@pytest.mark.slow
def test_the_papers_ratios_are_passed(simulate):
    ratios = simulate("bookmarks --seeds 1 --peers 4 --set topics=8")["ratios"]
    assert ratios["learning"] > 0.933
    assert ratios["generalisation"] > 0.862
    assert ratios["recovered"] > 0.8


@pytest.mark.slow
def test_the_papers_ratios_count_mistakes(simulate, monkeypatch):
    monkeypatch.setattr(ranking, "RIVAL_SHARE", 0)  # a bookmark is offered wherever it fits at all
    monkeypatch.setattr(probis, "RIDGE", 1000)  # only the prototypes vote, so a moved bookmark is outvoted
    ratios = simulate("bookmarks --seeds 1 --peers 3 --set topics=4 --set links_per_topic=30 --set changed=0.9")
    assert ratios["ratios"]["generalisation"] < 0.862
    assert ratios["ratios"]["learning"] < 0.99


@pytest.mark.slow
def test_the_papers_protocol_runs_on_your_own_folders(simulate, collections):
    words = "bookmarks --seeds 1 --peers 3 --set links_per_topic=4 --collections"
    assert simulate(words, collections, "--set", "topics=3")["ratios"]["learning"] == 1
    assert "fewer than 30 folders of 4 links" in simulate(words, collections, fails=True)


@pytest.mark.slow
def test_communities_find_as_much_for_fewer_messages(simulate, monkeypatch):
    monkeypatch.setattr(routing, "SMALL_GROUP", 5)  # so that twelve are a large group
    monkeypatch.setattr(community, "SMALL_GROUP", 5)
    sizes = "--set topics=4 --set folders_per_owner=1 --set links_per_topic=16 --set attention=0.4 --set panel=12"
    figures = simulate(f"folders --peers 12 --rounds 20 --jobs 1 {sizes}")
    assert figures["community / everyone"]["accepted"] >= 0.9
    assert figures["community / everyone"]["messages"] < 0.5
    assert figures["after changes, community"]["newcomer's links found"] > 0.8
    assert figures["after changes, community"]["new interest's links found"] > 0.5


@pytest.mark.slow
def test_skipping_unseen_rounds_does_not_flatter_communities(simulate):
    words = "folders --peers 8 --rounds 8 --jobs 1 --set topics=4 --set folders_per_owner=1 --set attention=0.4"
    skipped, sent = (simulate(words, "--set", f"skip_unseen={each}")["everyone"] for each in ("true", "false"))
    assert skipped["accepted"] == pytest.approx(sent["accepted"], abs=1)
    assert 0.8 * sent["messages"] < skipped["messages"] <= sent["messages"]


@pytest.mark.slow
def test_misbehaviour_is_bounded_and_removal_undoes_it(simulate):
    figures = simulate("misbehaviour --peers 4 --rounds 5 --set visits_per_peer=400 --set attention=1")
    assert figures["junk, first round"]["communities that hold it"] > 0.5
    assert figures["junk, last round"] == figures["junk removed"] == dict.fromkeys(figures["junk removed"], 0)
    honest, some, many = (figures[f"member with {n} fakes"]["its share of top 5"] for n in ("0", "1,000", "10,000"))
    assert honest < some < 0.5
    assert many < 1.1 * some
    assert figures["member removed"]["its share of top 5"] == figures["after removal"]["sums that still differ"] == 0
    for who, most in (("reader", 1.5), ("network", 60 * 1.5)):
        assert 0 < figures[f"one {who} with 10,000 fakes"]["added to the pair"] <= most
