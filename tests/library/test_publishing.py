import asyncio

import pytest

from p2pagent.formats.catalog import Record
from p2pagent.library import curating, publishing
from p2pagent.library.catalog import import_records
from p2pagent.library.messages import AskRows, PublishedRow, Rows
from p2pagent.network.messages import AskRelated, Related
from tests.support.network import NOW, dump, read, related


def ask(asker, answerer, question, answer):
    return asyncio.run(asker.node.ask(asker.node.directory.peer(answerer.node.id), question, answer))


def crossing(network):
    a, b = network.group("a", "b")
    import_records(b.database, [Record("/b1", "First at B"), Record("/b2", "Second at B")])
    for reader in "wxyz":
        network.walk(reader, [(a, "/a1"), (b, "/b1")])
        read(b, f"local {reader}", ["/b1", "/b2"])
    network.settle()
    network.refresh()
    return a, b


def test_activation_spreads_across_servers_with_no_network(network):
    a, b = crossing(network)
    network.down = {a.node.id, b.node.id}
    snapshot = a.snapshot()
    assert [(r.url, r.title, r.peer, r.reason) for r in snapshot.results(snapshot.recommend(["/a1"], 5))] == [
        ("https://b.example/b1", "First at B", "b", "readers"),
        ("https://b.example/b2", "Second at B", "b", "readers"),
    ]
    assert related(b, "/b1") == ["/b2", "/a1"]
    assert related(a, "https://b.example/b2") == ["/b1"]


def test_nothing_below_the_floor_is_published(network):
    a, b = network.group("a", "b")
    read(b, "one", ["/reset/private-link", "/b1", "/b2"])
    for reader in "xyz":
        read(b, reader, ["/b1"])
        read(b, reader * 2, ["/b2"])
    page = ask(a, b, AskRows(), Rows)
    assert [(row.document, row.targets) for row in page.rows] == [("/b1", []), ("/b2", [])]
    assert page.targets == []


@pytest.mark.parametrize("catalogued", [False, True])
def test_hiding_takes_a_public_page_back_and_does_not_give_a_private_one_away(network, catalogued):
    a, b = network.group("a", "b")
    import_records(b.database, [Record("/public")] * catalogued)
    for reader in "xyz":
        read(b, reader, ["/public", *["/reset/private-link"] * (catalogued or reader == "x")])
    network.refresh()
    assert a.documents.count_listed() == {b.node.id: 1}
    for page in ("/public", "/reset/private-link"):
        curating.hide(b, b.snapshot().shelf, page)
    assert ask(a, b, AskRows(), Rows).withdrawn == ("/public",)
    network.refresh()
    assert a.documents.count_listed() == {}


def test_rows_come_in_pages_and_then_only_when_changed(network, monkeypatch):
    monkeypatch.setattr(publishing, "_PAGE_ROWS", 3)
    a, b = network.group("a", "b")
    import_records(b.database, [Record(f"/{n}", f"Title {n}") for n in range(10)])
    network.refresh()
    assert a.documents.count_listed() == {b.node.id: 10}
    import_records(b.database, [Record("/4", "Corrected")])
    cursor = a.database.value("SELECT cursor FROM subscriptions")
    assert [row.title for row in ask(a, b, AskRows(cursor), Rows).rows] == ["Corrected"]


def test_raising_the_floor_withdraws_rows_from_peers(network):
    a, b = crossing(network)
    network.add("b", b.database, min_readers=9)
    network.refresh()
    assert related(a, "https://b.example/b2") == []


def test_a_paused_member_is_hidden_until_it_is_resumed(network):
    a, b = crossing(network)
    a.membership.groups.pause(b.node.id, True)
    assert related(a, "/a1") == []
    a.membership.groups.pause(b.node.id, False)
    assert related(a, "/a1") == ["/b1"]


def test_a_peer_speaks_only_for_its_own_documents_and_within_a_cap(network):
    a, b = network.group("a", "b")
    for reader in range(12):
        read(a, str(reader), ["/a1", "/a2"])
    lies = [
        PublishedRow("/a2", "javascript:alert(1)", "Impostor", 1e12, [], []),
        *(PublishedRow(f"/spam{n}", "https://b.example/", "Spam", 1e12, [0, 1], [1e12, 1e12]) for n in range(20)),
    ]
    b.node.handle(AskRows, lambda *_: Rows(b"1", NOW, lies, [(a.node.id, "/a1"), (a.node.id, "/invented")]))
    asyncio.run(a.publishing.refresh(a.node.directory.peer(b.node.id)))
    snapshot = a.snapshot()
    first = snapshot.results(snapshot.related("/a1", 5))[0]
    assert (first.document, first.title, first.peer) == ("/a2", "/a2", None)
    assert a.documents.count() == 2
    assert not any("javascript" in document.url for document in a.documents.every())


def test_a_member_can_ask_what_goes_with_some_urls(network):
    a, b = crossing(network)
    answer = ask(a, b, AskRelated(("https://b.example/b1", "https://elsewhere.example/b2")), Related)
    assert [(found.url, found.title) for found in answer.documents] == [("https://b.example/b2", "Second at B")]


def test_texts_and_dois_are_published_and_one_copy_is_shown(network):
    a, b = network.group("a", "b")
    import_records(b.database, [Record("/b1", "Theirs", "x" * 1500, doi="10.1234/same"), Record("/b2", "Other")])
    network.refresh()
    import_records(a.database, [Record("/a1", "Ours", doi="10.1234/same")])
    shelf = a.snapshot().shelf
    ours, theirs, other = map(shelf.find, ["/a1", "/b1", "/b2"])
    assert a.database.value("SELECT text FROM texts WHERE document = ?", theirs) == "x" * 1000
    assert shelf.same_as[[ours, theirs, other]].tolist() == [ours, ours, other]
    assert shelf.find("https://doi.org/10.1234/SAME") == ours


def test_the_text_revision_rises_only_with_titles_texts_and_listings(network):
    a, b = network.group("a", "b")
    seen = [(0, 0)]

    def rose(*records):
        import_records(b.database, records)
        network.refresh()
        seen.append(tuple(agent.database.fact("text_revision", 0) for agent in (a, b)))
        return [after > before for before, after in zip(*seen[-2:], strict=True)]

    assert rose(Record("/1", "Title", "Text")) == [True, True]
    for reader in "xy":
        read(b, reader, ["/1", "/2"])
    assert rose(Record("/1", "Title", "Text")) == [False, False]
    assert rose(Record("/1", "Title", "New")) == [True, True]
    assert rose(Record("/1", "New", "New")) == [True, True]
    assert rose(Record("/1", withdrawn=True)) == [True, True]
    assert rose(Record("/1", withdrawn=True)) == [False, False]


def test_a_withdrawn_item_disappears_here_and_at_peers(network):
    a, b = crossing(network)
    import_records(b.database, [Record("/b1", withdrawn=True)])
    network.refresh()
    assert "/b1" not in related(a, "/a1") + related(b, "/b2")
    assert "First at B" not in str(dump(a.database))


def test_a_first_catalogue_takes_back_what_is_not_in_it(network):
    a, b = network.group("a", "b")
    for reader in "xyz":
        read(b, reader, ["/b1", "/search", "/b2"])
    network.refresh()
    assert "/search" in related(a, "/b1")
    import_records(b.database, [Record("/b1", "First"), Record("/b2", "Second")])
    network.refresh()
    assert related(a, "/b1") == related(b, "/b1") == ["/b2"]
    assert "/search" not in str(ask(a, b, AskRows(), Rows))
