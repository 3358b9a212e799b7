import asyncio

import msgpack
import numpy as np
import pytest

from p2pagent.formats.catalog import Record
from p2pagent.library.catalog import import_records
from p2pagent.mapping import published
from p2pagent.mapping.agent import MapAgent
from p2pagent.mapping.gathering import LEAST_PAUSE
from p2pagent.mapping.messages import AskCell, AskMap, AskSearch, Entry, Hit, Hits, MapNews
from p2pagent.maps.grid import Grid
from p2pagent.network.wire import MAX_MESSAGE_BYTES
from p2pagent.settings import Settings
from p2pagent.simulation import maps as scenario
from p2pagent.simulation.loop import run_virtually
from p2pagent.web.maps.drawing import as_svg
from p2pagent.web.maps.scene import picture
from tests.maps.support import collection, gathered, hide, records, search, topic_of


def higher_cells(atlas, agent, key):
    return {name: atlas.above(key, cell) for name, cell in scenario.cells_of(agent.chart("catalog")).items()}


def test_the_higher_map_joins_one_topic_from_several_libraries(libraries):
    north, south, west = libraries
    atlas = gathered(west).atlas
    cells = higher_cells(atlas, north, north.node.id) | higher_cells(atlas, south, south.node.id)
    assert atlas.higher.sketch.documents == 60 + 60 + 16
    assert scenario.purity(cells, {name: topic_of(name) for name in cells}) == 1
    holders = [{part.holder.name for part in atlas.parts(cells[f"ships-{number}"])} for number in range(40)]
    assert {"north", "south"} in holders


def test_a_published_map_names_no_document(libraries):
    content = libraries[0].chart("catalog").published.content
    assert b"honey" in content
    assert b"bees" not in content  # which is in every id and URL


def test_a_query_goes_only_to_those_that_have_the_topic_and_ranks_as_one_library_would(federation, libraries):
    west = libraries[2]
    gathered(west)
    everything = collection(20, ["bees", "stars"]) + records("ships", 40) + records("bread", 40)
    central = federation.add("central", everything + collection(8, ["music", "rocks"]))
    for text, asked in {"honey": ["north"], "keel mast": ["north", "south"], "violin": [], "unheard": []}.items():
        before, found = federation.network.messages["west"], search(west, text)
        assert sorted(found.asked) == asked
        assert federation.network.messages["west"] - before == len(asked)
        assert [m.score for m in found.results] == pytest.approx([m.score for m in search(central, text).results])


def test_a_library_about_a_topic_is_asked_before_those_that_mention_it(federation):
    for name in "abc":
        mentions = [Record(f"{name}{r.document}", r.title, f"{r.text} honey") for r in records("rocks", 3)]
        federation.add(name, collection(20, ["rocks"]) + mentions)
    federation.add("keepers", records("bees", 20))
    asker = federation.add("asker", search_peers=1)
    federation.group()
    gathered(asker)
    assert search(asker, "honey").asked == ["keepers"]


def test_a_document_that_two_libraries_hold_is_found_once(federation):
    first, _ = (federation.add(name, records("bees", 4)) for name in "ab")
    federation.group()
    gathered(first)
    assert len(search(first, "study results method new the").results) == 4


def test_maps_that_include_each_other_count_everything_once(federation):
    includes = {"a": ["b"], "b": ["c", "a"], "c": ["a", "b", "c"], "d": ["a"]}
    for (name, included), topic in zip(includes.items(), ["bees", "stars", "bread", "ships"], strict=True):
        federation.add(name, records(topic, 10), map_includes=included)
    federation.group()
    reading = gathered(federation.agents["a"])
    assert federation.network.messages["a"] == 2
    assert (sorted(reading.names.values()), reading.atlas.higher.sketch.documents) == (["a", "b", "c"], 30)
    assert gathered(federation.agents["d"]).atlas.higher.sketch.documents == 40


def test_an_unchanged_map_is_not_sent_again_and_a_changed_one_keeps_the_layout(federation, libraries):
    north, south, west = libraries
    before = higher_cells(gathered(west).atlas, north, north.node.id)
    sent = federation.network.bytes["north"]
    restarted = MapAgent(west.node, west.settings, west.library.snapshot)
    assert higher_cells(gathered(restarted).atlas, north, north.node.id) == before
    assert federation.network.bytes["north"] - sent < 400
    import_records(south.node.database, records("bread", 5, 100))
    atlas = gathered(west).atlas
    after = higher_cells(atlas, north, north.node.id)
    assert atlas.higher.sketch.documents == 141
    places = (atlas.higher.grid.places(np.array(list(cells.values()))) for cells in (before, after))
    assert abs(np.subtract(*places)).mean() < 0.1


def test_what_a_member_hides_or_removes_goes(libraries):
    north, south, west = libraries
    gathered(west)
    best = search(west, "honey").results[0].document
    hide(north, best)
    assert best not in [match.document for match in search(west, "honey", 100).results]
    south.store.remove("catalog")
    assert sorted(gathered(west).names.values()) == ["north", "west"]
    west.node.store.save_contact(north.node.id, west.node.store.contact(north.node.id)._replace(paused=True))
    assert list(west.reading(public=True).names.values()) == ["west"]


def test_a_withdrawn_documents_words_leave_members_copies_within_seconds(federation):
    holder = federation.add("holder", [*records("bees", 9), Record("scandal", "Retracted")])
    reader = federation.add("reader")
    federation.group()
    run_virtually(holder.answering.announce_losses())
    assert "retracted" in gathered(reader).sketch(holder.node.id).terms
    hide(holder, "scandal")

    async def a_moment():
        await holder.answering.announce_losses()
        await asyncio.sleep(LEAST_PAUSE)
        await reader.gathering.refresh()

    run_virtually(a_moment())
    assert "retracted" not in reader.reading(public=True).sketch(holder.node.id).terms


def test_a_member_that_is_away_keeps_its_place_and_is_reported(federation, libraries):
    north, _, west = libraries
    gathered(west)
    federation.network.away.add("north")
    reading, found = gathered(west), search(west, "keel")
    assert "north" in reading.names.values()
    assert "did not arrive" in west.gathering.problems()["north"]
    assert (found.unanswered, {match.peer for match in found.results}) == (["north"], {"south"})
    assert run_virtually(reading.cell(north.node.id, AskCell((0,)))) is None


def test_the_next_best_is_asked_in_place_of_one_that_is_away(federation):
    for name, count in {"large": 40, "small": 3}.items():
        federation.add(name, records("bees", count, count))
    asker = federation.add("asker", search_peers=1)
    federation.group()
    gathered(asker)
    federation.network.away.add("large")
    assert search(asker, "honey hive").asked == ["large"]
    found = search(asker, "honey hive")
    assert (found.asked, found.unanswered) == (["small"], ["large"])


def test_a_members_document_that_the_operator_hid_here_is_not_shown(libraries):
    north, _, west = libraries
    gathered(west)
    run_virtually(west.library.publishing.refresh(west.node.directory.peer(north.node.id)))
    best = search(west, "honey").results[0]
    hide(west, best.url)
    assert best not in search(west, "honey").results
    cell = run_virtually(west.reading(public=True).cell(north.node.id, AskCell((best.cell,))))
    assert len(cell.documents) == cell.total - 1


@pytest.mark.parametrize("grid", [Grid(1, 1), Grid(1, 30), Grid(6, 6)])
@pytest.mark.parametrize("held", [[Record("blank")], records("bees", 1), records("bees", 3)])
def test_the_smallest_maps_can_be_joined_searched_and_drawn(federation, held, grid):
    first, _ = federation.add("a", held, grid), federation.add("b", [Record("blank")], grid)
    federation.group()
    reading = gathered(first)
    assert reading.atlas.higher.sketch.documents == len(held) + 1
    assert len(search(first, "the of and study").results) == len(held) * bool(held[0].text)
    for key in (None, *reading.names):
        assert "nan" not in as_svg(picture(reading, key))


def changed(**fields):
    return lambda good: msgpack.packb(good | fields)


def with_outline(**fields):
    return lambda good: msgpack.packb(good | {"outline": good["outline"] | fields})


def with_first_weights(*weights):
    return lambda good: msgpack.packb(good | {"weights": [weights, *good["weights"][1:]]})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: msgpack.packb(good)[:-9], "truncated"),
        (lambda good: b"\x91" * 100_000, "Expected object"),
        (with_outline(rows=5000), "<= 50 - at outline.rows"),
        (with_outline(rows=2), "one entry a cell"),
        (with_outline(rows=1, columns=2, counts=[2_000_000] * 2, labels=[[], []]), "1 to 2,000,000 documents"),
        (with_outline(labels=[["x" * 41]]), "length <= 40"),
        (changed(terms=[f"t{n}" for n in range(100_001)]), "length <= 100000"),
        (changed(frequencies=[1]), "each have a frequency"),
        (with_first_weights(float("nan"), [0], b"\1"), "weights[0]"),
        (with_first_weights(0.5, [99_999], b"\1"), "not listed"),
        (with_first_weights(0.5, [1, 1], b"\1\1"), "different positions"),
        (lambda good: bytes(MAX_MESSAGE_BYTES), "oversized"),
    ],
)
@pytest.mark.slow
def test_a_malformed_or_oversized_map_is_left_out_with_its_cause(libraries, spoil, cause):
    north, _, west = libraries
    gathered(west)
    content = spoil(msgpack.unpackb(north.chart("catalog").published.content))
    north.node.handle(AskMap, lambda *_: MapNews(b"spoilt", content))
    names = gathered(west).names.values()
    assert cause in west.gathering.problems()["north"]
    assert ("north" in names) == (cause == "oversized")  # which never arrives, so the last good one stays
    assert search(west, "sourdough").results


def test_a_member_cannot_outbid_others_or_offer_a_script(libraries):
    north, _, west = libraries
    gathered(west)
    hits = Hit(Entry("spam", "https://spam.example", "Spam"), 0, 1e6), Hit(Entry("x", "javascript:x", "X"), 2499, 0.1)
    north.node.handle(AskSearch, lambda *_: Hits(hits))
    assert [(match.document, match.url) for match in search(west, "honey").results] == [("x", None)]


def test_a_map_too_large_for_a_message_loses_its_rarest_terms_and_is_still_asked(federation, monkeypatch):
    monkeypatch.setattr(published, "MAX_MAP_BYTES", 6000)
    rare = [Record(f"rare-{n}", "Ledger", " ".join(f"w{n}x{k}" for k in range(100))) for n in range(20)]
    big, asker = federation.add("big", collection(5) + rare), federation.add("asker")
    federation.group()
    gathered(asker)
    assert len(big.chart("catalog").published.content) <= 6000
    assert all(search(asker, f"w{n}x99").results[0].document == f"rare-{n}" for n in range(20))


@pytest.mark.slow
def test_the_scenario_measures_both_splits():
    figures = scenario.simulate(collection(), Settings().updated({"search_peers": 1}), 3, 10, 0)
    assert figures["by subject"]["share of central purity"] == 1
    assert figures["by subject"]["top ten found, title"] == 1 > figures["at random"]["top ten found, title"]
    assert figures["at random"]["bytes for the maps"] > 0
