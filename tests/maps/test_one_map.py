import weakref
from collections import Counter

import numpy as np
import pytest

from p2pagent.documents.terms import terms_in
from p2pagent.errors import UserError
from p2pagent.formats.catalog import Record
from p2pagent.library.catalog import import_records
from p2pagent.mapping.agent import MapAgent
from p2pagent.mapping.messages import PAGE_SIZE, AskCell
from p2pagent.maps import arrays, training
from p2pagent.maps.grid import Grid
from p2pagent.maps.regions import _joined
from p2pagent.simulation.maps import cells_of, order, purity
from p2pagent.storage import maps as storage
from tests.maps.support import TOPICS, collection, hide, records, search, topic_of
from tests.support.network import read


def judged(chart):
    cells = cells_of(chart)
    topics = {name: topic_of(name) for name in cells}
    return purity(cells, topics), order(cells, topics, chart.layout.grid)


def test_topics_keep_to_their_own_neighbouring_cells_and_label_them(federation):
    chart = federation.add("a", collection(), Grid(7, 9)).chart("catalog")
    pure, ordered = judged(chart)
    assert pure == 1
    assert ordered > 0.75
    for name, cell in cells_of(chart).items():
        assert chart.layout.sketch.labels[cell][0] in TOPICS[topic_of(name)].split()


def test_a_collection_too_large_for_one_block_or_sample_is_mapped_whole(federation, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK", 50)
    monkeypatch.setattr(training, "SAMPLE", 150)
    monkeypatch.setattr(storage, "_PIECE", 1000)
    agent = federation.add("a", collection(200))
    chart = MapAgent(agent.node, agent.settings, agent.library.snapshot).chart("catalog")
    assert chart.published.content == agent.chart("catalog").published.content
    assert len(cells_of(chart)) == 1200
    assert judged(chart)[0] == 1


@pytest.mark.parametrize(("documents", "side"), [(1, 1), (7, 1), (8, 2), (100, 6), (5000, 15), (10**6, 30)])
def test_the_size_suits_the_collection(documents, side):
    assert Grid.fitting(documents) == (side, side)


@pytest.mark.parametrize("grid", [None, Grid(1, 1), Grid(1, 6), Grid(15, 15)])
@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_a_tiny_catalogue_is_mapped_labelled_and_searched(federation, count, grid):
    held = collection(1)[:count]
    agent = federation.add("a", held, grid)
    chart = agent.chart("catalog")
    assert cells_of(chart).keys() == {record.document for record in held}
    assert all(chart.published.sketch.labels[cell] for cell in cells_of(chart).values())
    assert search(agent, held[0].title).results[0].document == held[0].document


def test_an_empty_catalogue_is_refused_even_if_logs_name_documents(federation):
    agent = federation.add("a")
    read(agent.library, "reader", ["/private/draft", "/other"])
    with pytest.raises(UserError, match="no documents to map"):
        agent.keepers["catalog"].build()


def test_documents_without_text_share_the_emptiest_cell(federation):
    blank = [Record("blank-1"), Record("blank-2", "?!", "…")]
    cells = cells_of(federation.add("a", collection() + blank, Grid(12, 12)).chart("catalog"))
    assert [name for name, cell in cells.items() if cell == cells["blank-1"]] == ["blank-1", "blank-2"]
    only_blank = federation.add("b", blank)
    assert only_blank.chart("catalog").published.sketch.labels == [[]]
    assert search(only_blank, "anything").results == []


@pytest.mark.parametrize("others", [[], records("stars", 3)])
def test_what_is_too_long_to_be_a_word_is_left_out(federation, others):
    checksum = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
    agent = federation.add("a", [Record("bare", checksum), *others])
    assert "" not in agent.chart("catalog").published.sketch.terms
    import_records(agent.node.database, [Record("data", f"{checksum} honey", f"hive {'ß' * 30}")])
    chart = agent.keepers["catalog"].build()
    assert {"honey", "hive"} <= set(chart.published.sketch.terms)
    assert chart.layout.index.lengths[[0, -1]].tolist() == [0, 2]
    assert [match.document for match in search(agent, "hive").results] == ["data"]


SCRIPTS = {
    "russian": ("Пчёлы собирают мёд в улье", "пчёлы"),
    "greek": ("Το τηλεσκόπιο βλέπει τον γαλαξία", "ΤΗΛΕΣΚΟΠΙΟ"),
    "arabic": ("المكتبة تحفظ المخطوطات القديمة", "المَخطوطات"),
    "hebrew": ("הספרייה שומרת כתבים עתיקים", "הספרייה"),
    "hindi": ("किसान खेती और सिंचाई करते हैं", "सिंचाई"),
    "tamil": ("நூலகம் புத்தகங்கள் பாதுகாக்கிறது", "நூலகம்"),
    "chinese": ("火山喷发形成岩石。", "火山"),
    "japanese": ("コンピュータで音楽を作る", "コンピュータ"),
    "korean": ("도서관 자료 보존 연구", "도서관"),
    "thai": ("การปลูกข้าวในประเทศไทย", "ข้าว"),
    "german": ("Die Brücke über der Straße", "STRASSE"),
}


def test_text_in_any_script_is_mapped_labelled_and_found(federation):
    held = [Record(f"{name}-{n}", text, f"{text} {n}") for name, (text, _) in SCRIPTS.items() for n in range(4)]
    agent = federation.add("a", held + collection(5), Grid(9, 9))
    chart = agent.chart("catalog")
    assert judged(chart)[0] == 1
    for name, (text, query) in SCRIPTS.items():
        labels = chart.published.sketch.labels[cells_of(chart)[f"{name}-0"]]
        assert labels
        assert all(label in text for label in labels)
        assert not {"Die", "der", "और", "で"} & set(labels)
        assert {topic_of(match.document) for match in search(agent, query).results} == {name}


def test_spellings_of_one_word_are_one_term():
    assert terms_in("Cafés") == terms_in("CAFE") == terms_in("cafe\u0301") == terms_in("ｃａｆｅ")
    assert terms_in("सिंचाई, glass_virus") == ["glass", "virus", "सिंचाई"]
    assert terms_in("x" * 41) == []


def test_new_and_changed_documents_are_placed_without_moving_the_rest(federation):
    agent = federation.add("a", collection())
    before = cells_of(agent.chart("catalog"))
    changed = Record("bees-0", "violin chord", "melody fugue")
    import_records(agent.node.database, [*records("stars", 5, 100), changed, Record("new-0", "Zymurgy")])
    after = cells_of(agent.chart("catalog"))
    topic_in = {cell: topic_of(name) for name, cell in before.items()}
    assert [name for name in before if before[name] != after[name]] == ["bees-0"]
    assert topic_in[after["bees-0"]] == "music"
    assert {topic_in[after[f"stars-{number}"]] for number in range(100, 105)} == {"stars"}
    assert [match.document for match in search(agent, "zymurgy").results] == ["new-0"]
    restarted = MapAgent(agent.node, agent.settings, agent.library.snapshot)
    assert cells_of(restarted.chart("catalog")) == after


@pytest.mark.parametrize("how", ["hidden", "withdrawn"])
def test_what_may_not_be_shown_vanishes_with_its_words(federation, how):
    agent = federation.add("a", [*collection(), Record("secret", "Xylograph", "honey hive")])
    assert b"xylograph" in agent.chart("catalog").published.content
    if how == "hidden":
        hide(agent, "secret")
    else:
        import_records(agent.node.database, [Record("secret", withdrawn=True)])
    chart = agent.chart("catalog")
    assert "secret" not in cells_of(chart)
    assert b"ylograph" not in chart.published.content
    assert search(agent, "xylograph").results == []
    assert chart.cell(AskCell(document="secret")).path == ()


@pytest.mark.parametrize("grid", [Grid(8, 8), Grid(14, 14), Grid(5, 5)])
def test_a_rebuild_keeps_the_layout_familiar(federation, grid):
    agent = federation.add("a", collection(), Grid(8, 8))

    def places(chart):
        return chart.layout.grid.places(chart.layout.cells[:120])

    before = places(agent.chart("catalog"))
    import_records(agent.node.database, [*records("rocks", 30, 100), *records("bread", 15, 100)])
    kept = abs(places(agent.keepers["catalog"].build(grid)) - before).mean()
    fresh = abs(places(agent.keepers["catalog"].build(grid, fresh=True)) - before).mean()
    assert kept < 0.1 < fresh


def test_a_cell_lists_its_documents_in_order_of_authority(federation):
    agent = federation.add("a", records("bees", 6), Grid(1, 1))
    last = agent.chart("catalog").cell(AskCell((0,))).documents[-1].document
    others = [f"bees-{number}" for number in range(6) if f"bees-{number}" != last]
    for reader in range(20):
        read(agent.library, f"reader {reader}", [others[reader % 5], last])
    assert agent.chart("catalog").cell(AskCell((0,))).documents[0].document == last


def test_new_visits_leave_the_layout_and_a_removed_map_lets_go_of_the_lists(federation):
    agent = federation.add("a", records("bees", 6))
    layout = agent.chart("catalog").layout
    read(agent.library, "reader", ["bees-0", "bees-1"])
    assert agent.chart("catalog").layout is layout
    assert agent.chart("catalog") is agent.chart("catalog")
    catalogue = weakref.ref(agent.chart("catalog").holdings)
    agent.store.remove("catalog")
    assert not agent.reading(public=True).names
    assert catalogue() is None


def test_with_no_map_the_lists_are_never_looked_at(federation):
    agent = federation.add("a")
    import_records(agent.node.database, records("bees", 6))
    serving = MapAgent(agent.node, agent.settings, pytest.fail, in_background=True)
    assert not serving.reading(public=True).names


def test_a_crowded_cell_opens_into_a_finer_map(federation):
    chart = federation.add("a", collection(), Grid(1, 1)).chart("catalog")
    top = chart.cell(AskCell((0,)))
    pages = [chart.cell(AskCell((0,), skip)).documents for skip in range(0, top.total, PAGE_SIZE)]
    assert len({entry.document for page in pages for entry in page}) == top.total == sum(top.finer[0].counts) == 120
    for at, count in enumerate(top.finer[0].counts):
        topics = Counter(topic_of(entry.document) for entry in chart.cell(AskCell((0, at))).documents)
        assert list(topics.values()) == [count] * bool(count)
    located = chart.cell(AskCell(document="https://rocks.example/3"))
    assert len(located.path) == 2
    assert "rocks-3" in [entry.document for entry in located.documents]


def test_copies_that_nothing_tells_apart_stay_one_list(federation):
    chart = federation.add("a", [Record(f"copy-{n}", "Minutes") for n in range(70)], Grid(1, 1)).chart("catalog")
    located = chart.cell(AskCell(document="copy-9"))
    assert (located.path, located.finer, located.total) == ((0,), (), 70)
    assert "copy-9" in [entry.document for entry in located.documents]


@pytest.mark.slow
def test_regions_are_wards_clusters_of_neighbours():
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.feature_extraction.image import grid_to_graph

    points, neighbours = np.random.default_rng(0).random((7 * 9, 5)), grid_to_graph(7, 9)
    theirs = AgglomerativeClustering(8, connectivity=neighbours).fit_predict(points)
    ours = _joined(points, np.array(neighbours.nonzero()), 8)
    assert len(set(ours)) == len(set(zip(ours, theirs, strict=True))) == 8
