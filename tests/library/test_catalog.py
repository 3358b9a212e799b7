import pytest

from p2pagent import Library, UserError
from p2pagent.formats.catalog import Record, read_catalog
from p2pagent.library import catalog, curating
from tests.support.logs import trails
from tests.support.network import read, related

RECORDS = [Record("007", 'Über "tides"', "One,\ntwo", ["sea", "moon"], "/7"), Record("8", "Second")]


@pytest.mark.parametrize(
    "text",
    [
        '{"document": "007", "title": "Über \\"tides\\"", "text": "One,\\ntwo",'
        ' "subjects": ["sea", "moon"], "url": "/7"}\n'
        '\n{"Document": 8, "title": " Second ", "text": null, "year": 1999}',
        'document,title,text,subjects,url\n007,"Über ""tides""","One,\ntwo",sea; moon,/7\n8,Second,,,\n',
        "\ufeffOur catalogue;;\r\n\r\nURL;Title;Document;Text;Subjects\r\n"
        '/7;"Über ""tides""";007;"One,\ntwo";sea||moon\r\n'
        ";;;;\r\n;Second;8\r\n",
    ],
)
def test_a_catalogue_as_people_save_it(tmp_path, text):
    (file := tmp_path / "catalog").write_bytes(text.encode())
    assert list(read_catalog(file)) == RECORDS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"document": "a"}\n{"document": "b"', "Line 2 .* JSON"),
        (b'{"document": "a"}\n{"title": "b"}', "Line 2 .* document"),
        (b'{"document": "a", "url": "javascript:alert(1)"}', "url"),
        (b"document,title\na,One\nb,One, two\n", "Line 3 .* more cells"),
        (b'document,title\na,"One\nb,Two\n', "quote"),
        (b"document,title\na,caf\xe9\n", "UTF-8"),
        (b"id,name\n1,a\n", "columns document and title"),
        (b"document,title\n", "no records"),
    ],
)
def test_a_broken_catalogue_changes_nothing(tmp_path, content, cause):
    (file := tmp_path / "catalog").write_bytes(content)
    with Library(tmp_path / "home") as library:
        with pytest.raises(UserError, match=cause):
            library.import_catalog(file)
        assert library.status().documents == 0


@pytest.mark.parametrize("catalogue_first", [True, False])
def test_requests_for_a_records_url_and_files_count_for_it(tmp_path, catalogue_first):
    (log := tmp_path / "access.log").write_text("".join(trails(range(5), "/items/a", "/search", "/files/b.pdf")))
    (catalog := tmp_path / "catalog.csv").write_text(
        "document,title,url,aliases\nA,Tides,/items/a,\nB,Salt,/items/b,/files/b.pdf\n"
    )
    with Library(tmp_path / "home") as library:
        for step in (lambda: library.learn(log), lambda: library.import_catalog(catalog))[
            :: -1 if catalogue_first else 1
        ]:
            step()
        assert [(found.document, found.url) for found in library.related("/items/a")] == [("B", "/items/b")]
        assert (library.status().documents, library.learn(log)["already_learned"]) == (3, 15)


@pytest.mark.parametrize("catalog_first", [True, False])
@pytest.mark.parametrize(
    ("record", "visited"),
    [
        ("x,,https://r.example/items/2,", "http://r.example/items/2"),
        ("x,,https://r.example/items/2,", "/items/2/"),
        ("x,,https://r.example/items/café b,", "/items/caf%C3%A9%20b"),
        ("x,,/items/caf%C3%A9/,", "/items/café"),
        ("x,,,10.1000/abc", "https://doi.org/10.1000/ABC"),
        ("/x,,,", "/x/"),
    ],
)
@pytest.mark.slow
def test_a_visit_finds_its_item_however_it_is_spelled(tmp_path, record, visited, catalog_first):
    (tmp_path / "catalog").write_text(f"document,title,url,doi\na,,,\n{record}\n", encoding="utf-8")
    (tmp_path / "visits").write_text(f"reader,time,document\nr,1000,a\nr,1060,{visited}\nr,1120,/other\n", "utf-8")
    with Library(tmp_path / "home", min_readers=1) as library:
        steps = [lambda: library.import_catalog(tmp_path / "catalog"), lambda: library.learn(tmp_path / "visits")]
        for step in steps if catalog_first else steps[::-1]:
            step()
        assert [(found.document, found.reason) for found in library.related("a")] == [(record.split(",")[0], "readers")]
        assert [found.document for found in library.related(visited)] == ["a"]
        assert library.count_uncatalogued() == 1


def test_long_records_are_stored_a_few_at_a_time(network, monkeypatch):
    monkeypatch.setattr(catalog, "_BYTES_AT_ONCE", 2500)
    agent, stored = network.add("a"), []

    def books():
        for number in range(7):
            stored.append(agent.documents.count())
            yield Record(f"/{number}", text="x" * 1000)

    assert catalog.import_records(agent.database, books()) == 7
    assert stored == [0, 0, 0, 3, 3, 3, 6]


def test_what_was_hidden_or_pinned_stays_so_when_the_catalogue_renames_it(network):
    agent = network.add("a")
    for reader in "wxyz":
        read(agent, reader, ["/a", "/b", "/c", "/d"])
    shelf = agent.snapshot().shelf
    curating.hide(agent, shelf, "/b")
    curating.pin(agent, shelf, "/a", "/d")
    catalog.import_records(agent.database, [Record(name.upper(), url=f"/{name}") for name in "abcd"])
    assert related(agent, "A") == ["D", "C"]
    curating.hide(agent, agent.snapshot().shelf, "/b", hidden=False)
    assert related(agent, "A") == ["D", "B", "C"]


def test_a_pattern_that_is_set_after_the_import_applies_to_the_records_addresses(tmp_path):
    (log := tmp_path / "access.log").write_text("".join(trails(range(5), "/items/1", "/items/2")))
    (file := tmp_path / "catalog.csv").write_text("document,title,url\nA,Tides,/items/1\nB,Salt,/items/2\n")
    with Library(tmp_path / "home") as library:
        library.import_catalog(file)
        assert library.count_uncatalogued() == 0
    with Library(tmp_path / "home", document_pattern=r"^/items/(\d+)") as library:
        library.learn(log)
        assert [(found.document, found.reason) for found in library.related("A")] == [("B", "readers")]
