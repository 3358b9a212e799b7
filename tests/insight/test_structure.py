import asyncio
import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

from p2pagent import UserError
from p2pagent.associations import structure
from p2pagent.formats.catalog import Record
from p2pagent.library.authority import Authorities
from p2pagent.library.catalog import import_records
from p2pagent.library.texts import refresh_text_links
from tests.insight.trails import by_topic
from tests.support.network import NOW, UNBOUNDED, Network, read, related, sums_of


def test_top_is_the_leading_eigenvector(library_of):
    library = library_of([[*trail, "hub"] for trail in by_topic(30)], min_readers=1)
    sums = sums_of(library.agent, at=library.agent.memory.clock)
    names = sorted({name for pair in sums for name in pair})
    matrix = np.array([[sums.get((source, target), 0) for target in names] for source in names])
    totals = matrix.sum(axis=1, keepdims=True)
    shares = np.where(totals > 0, matrix / np.maximum(totals, 1e-12), 1 / len(names))
    values, vectors = np.linalg.eig((0.85 * shares + 0.15 / len(names)).T)
    expected = dict(zip(names, np.abs(vectors[:, values.real.argmax()]), strict=True))
    top = library.top(8).results
    assert top[0].document == "hub"
    assert [r.score / top[0].score for r in top] == approx(
        [expected[r.document] / expected["hub"] for r in top], rel=1e-4
    )


@pytest.mark.slow
def test_the_groups_top_matches_a_central_computation(network):
    peers, central = network.group("a", "b", "c", **UNBOUNDED), Network().add("central", **UNBOUNDED)
    for reader in range(25):
        numbers = [int(network.random.paretovariate(0.6)) % 21 for _ in range(4)]
        read(central, str(reader), [f"/d{n}" for n in numbers], start=NOW - 100_000 + reader)
        network.walk(str(reader), [(peers[n % 3], f"/d{n}") for n in numbers], NOW - 100_000 + reader)
    network.settle()
    asker, *_ = [Authorities(peer) for peer in peers]
    found, expected = asyncio.run(asker.of_group(12)), Authorities(central).of_library(12).results
    assert [result.document for result in found.results] == [result.document for result in expected]
    assert [result.score for result in found.results] == approx([result.score for result in expected], rel=1e-2)
    assert {result.peer for result in found.results} == {None, "b", "c"}
    network.down = {peers[2].node.id}
    without = asyncio.run(asker.of_group(12))
    assert (without.unreachable, {result.peer for result in without.results}) == (["c"], {None, "b"})


def test_a_new_peer_has_lists_across_servers_on_day_one(network):
    a, b = network.group("a", "b")
    import_records(a.database, [Record("/1", "Tides in salt marshes"), Record("/2", "Steel bridges")])
    import_records(b.database, [Record("/3", "Report", "Salt marshes and their tides"), Record("/4", "Wild bees")])
    network.refresh()
    refresh_text_links(a.database)
    assert (related(a, "/1"), related(a, "/2")) == (["/3"], [])


def test_similar_documents_need_never_have_been_read_together(library_of):
    library = library_of([["one", "x"], ["one", "y"], ["two", "x"], ["two", "y"], ["other", "z"]] * 4)
    assert [result.document for result in library.similar("one")] == ["two"]
    assert library.similar("unknown") == []


@pytest.mark.slow
def test_clusters_have_labels_and_authorities(library_of):
    subjects = ["tides", "bridges", "bees", "charts"]
    catalog = [f"{t}-{n},The study of {subjects[t]},," for t in range(4) for n in range(9)]
    trails = [[*trail, f"{trail[0][0]}-8"] for trail in by_topic(120)] + [["0-1", "1-1"], ["2-1", "3-1"]] * 3
    found = library_of(trails, catalog).clusters(4)
    assert sorted((c.labels, sorted(c.documents), c.authorities[0].document) for c in found) == sorted(
        ([subjects[t]], [f"{t}-{n}" for n in range(9)], f"{t}-8") for t in range(4)
    )


async def test_group_calls_work_inside_a_running_loop(library_of):
    (first,) = library_of([["1", "2"]] * 4).top(group=True).results
    assert (first.document, first.url) == ("2", None)


def test_an_empty_library_has_no_structure(library_of):
    library = library_of([])
    assert (library.top().results, library.clusters(), library.similar("a")) == ([], [], [])


def test_export_keeps_the_floor_and_text_stays_text(library_of, tmp_path):
    library = library_of([["=1+1", "<b>&\x01"]] * 4 + [["=1+1", "secret"]], half_life_days=0)
    assert library.export(tmp_path / "out.csv") == library.export(tmp_path / "out.GraphML") == 1
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "", "<b>&\x01", "", "4.6"]]
    graph = ElementTree.parse(tmp_path / "out.GraphML")
    names = {node.get("id"): node[0].text for node in graph.iterfind(".//{*}node")}
    edges = [
        (names[edge.get("source")], names[edge.get("target")], edge[0].text) for edge in graph.iterfind(".//{*}edge")
    ]
    assert edges == [("=1+1", "<b>&", "4.6")]
    with pytest.raises(UserError, match="exists already"):
        library.export(tmp_path / "visits.csv")
    assert (tmp_path / "visits.csv").read_text().startswith("reader,")
    with pytest.raises(UserError, match="end its name"):
        library.export(tmp_path / "out.txt")


@pytest.mark.slow
def test_documents_beyond_the_spectral_limit_join_their_neighbours(library_of, monkeypatch):
    monkeypatch.setattr(structure, "_MOST_SPECTRAL", 12)
    chains = [[f"{topic}-0", f"{topic}-far", f"{topic}-farther"] for topic in "xyz"]
    cores = [[f"{topic}-{n}" for n in range(4)] for topic in "xyz"] * 3
    clusters = library_of([*cores, *chains], min_readers=1, window=1, row_power=0).clusters(3)
    assert sorted("".join(name[0] for name in cluster.documents) for cluster in clusters) == ["x" * 6, "y" * 6, "z" * 6]


@pytest.mark.slow
def test_topics_that_no_reader_mixes_are_clusters_of_their_own(library_of):
    clusters = library_of(by_topic(300, topics=6)).clusters()
    assert sorted("".join(name[0] for name in each.documents) for each in clusters) == [8 * str(n) for n in range(6)]


def test_a_document_without_links_is_like_no_other(library_of):
    assert library_of([["a", "b"]] * 4 + [["alone"]] * 4).similar("alone") == []
