import asyncio

from p2pagent.formats.catalog import Record
from p2pagent.library import publishing
from p2pagent.library.catalog import import_records
from p2pagent.library.messages import AskRows, PublishedRow, Rows
from p2pagent.network.messages import AskRelated, Related
from tests.support.network import NOW, read, related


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
