import gzip
import json
import plistlib
import sqlite3
from contextlib import closing, suppress

import lz4.block
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p2pagent import UserError
from p2pagent.folders.document import Document
from p2pagent.formats.bookmarks import WRITERS, read_file
from p2pagent.formats.bookmarks.tree import Entry, Tree, folder_path
from tests.personal.profiles import chrome

URL = "https://a.example/x_y?p=1&q=%20"
FOLDER = "text/x-moz-place-container"
FIREFOX = json.dumps(
    {"guid": "root________", "type": FOLDER, "children": [
        {"title": "menu", "type": FOLDER},
        {"title": "toolbar", "type": FOLDER, "children": [{"title": "Ice", "type": FOLDER, "children": [
            {"type": "text/x-moz-place", "uri": URL, "title": "Ærø", "dateAdded": 1700000000000000},
            {"type": "text/x-moz-place", "uri": "place:sort=8"},
            {"type": "text/x-moz-place-separator"},
        ]}]},
    ]}
)  # fmt: skip
PLACES = f"""BEGIN TRANSACTION;
CREATE TABLE moz_places (id, url); CREATE TABLE moz_bookmarks (id, type, fk, parent, position, title, dateAdded, guid);
INSERT INTO moz_places VALUES (1, '{URL}'), (2, 'https://history.example');
INSERT INTO moz_bookmarks VALUES
(1, 2, NULL, 0, 0, '', 0, 'root________'), (2, 2, NULL, 1, 0, 'tags', 0, 'tags________'),
(3, 2, NULL, 2, 0, 'Ice', 0, 'a'), (4, 1, 1, 3, 0, NULL, 0, 'b'), (5, 1, 1, 99, 0, 'Ærø', 1700000000000000, 'c');
COMMIT;"""
LEAF = {"WebBookmarkType": "WebBookmarkTypeLeaf", "URLString": URL, "URIDictionary": {"title": "Ærø"}}
LIST = {"WebBookmarkType": "WebBookmarkTypeList"}
SAFARI = LIST | {"Children": [LIST | {"Title": "BookmarksBar", "Children": [LEAF]}]}
BIBTEX = r"""@string{j = {Journal}}
@Article{one, Title = {{\AE}r{\o}}, journal = j, URL = {https://a.example/x\_y?p=1\&q=%20}, groups = {Ice}}
@Comment{jabref-meta: grouping:
0 AllEntriesGroup:;
1 StaticGroup:Work\;0\;1\;\;\;\;;
2 StaticGroup:Ice\;0\;1\;\;\;\;;
}"""


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


SAMPLES = {
    "chrome": (chrome({"Ice": {URL: "Ærø"}}), "Bar/Ice"),
    "firefox": (FIREFOX, "Bookmarks Toolbar/Ice"),
    "jsonlz4": (b"mozLz40\0" + lz4.block.compress(FIREFOX.encode()), "Bookmarks Toolbar/Ice"),
    "places": (database(PLACES), "Other Bookmarks/Ice"),
    "places dump": (PLACES, "Other Bookmarks/Ice"),
    "safari": (plistlib.dumps(SAFARI, fmt=plistlib.FMT_BINARY), "Favorites"),
    "safari xml": (plistlib.dumps(SAFARI).decode(), "Favorites"),
    "xbel": (f'<xbel><folder><title>Ice</title><bookmark href="{URL.replace("&", "&amp;")}"><title>Ærø</title></bookmark></folder></xbel>', "Ice"),  # noqa: E501
    "bibtex": (BIBTEX, "Work/Ice"),
    "old jabref": (f"@misc{{one, title={{Ærø}}, url={{{URL}}}}}\n@comment{{jabref-meta: groupstree:\n1 ExplicitGroup:Ice\\;0\\;o\nne\\;;\n}}", "Ice"),  # noqa: E501
    "ris": (f"Provider: x\n\nTY  - JOUR\nT1\xa0 – Ærø\nUR  - {URL}\nKW  - frost\nZZ  - other\nER  -", ""),
    "csl": (json.dumps([{"id": 1, "type": "book", "title": "Ærø", "URL": URL}]), ""),
    "tagged html": (f'<DL><DT><A HREF="{URL}" TAGS="Ice">Ærø</A></DL>', "Ice"),
    "pocket html": (f'<title>Pocket Export</title><ul><li><a href="{URL}" tags="Ice">Ærø</a></li></ul>', "Ice"),
    "pocket csv": (f"title,url,time_added,tags,status\nÆrø,{URL},1700000000,Ice|cold,unread\n", "Ice"),
    "raindrop": (f'id,title,note,url,folder,tags\n1,Ærø,"two\nlines",{URL},Work / Ice,"a, b"\n', "Work/Ice"),
    "own table": (f"My links\n\nFOLDER;Url;Title\n;;\nIce; {URL} ;Ærø\n", "Ice"),
    "pasted table": (f"```csv\nAuthor,Title,Url\nNg,Ærø,{URL}\n```\n", ""),
    "lines as a list": (json.dumps([{"url": URL, "title": "Ærø", "folder": ["Work", "Ice"]}], indent=1), "Work/Ice"),
    "pinboard": (json.dumps([{"href": URL, "description": "Ærø", "tags": "Ice cold"}]), "Ice"),
}  # fmt: skip


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(tmp_path / "file")

    return read


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_told_from_its_content(read, name):
    content, folder = SAMPLES[name]
    saved = gzip.compress(content) if isinstance(content, bytes) else content.replace("\n", "\r\n").encode("utf-8-sig")
    for tree in (read(content), read(saved)):
        assert [("/".join(e.folder), e.document.url, e.document.title) for e in tree.entries] == [(folder, URL, "Ærø")]
        assert len(tree.every_folder()) == len(tree.entries[0].folder)
        assert tree.entries[0].added in (0, 1_700_000_000)


@pytest.mark.parametrize("name", SAMPLES)
def test_no_damage_gets_past_as_a_crash(read, name):
    content = SAMPLES[name][0]
    content = content if isinstance(content, bytes) else content.encode()
    for at in range(1, len(content), len(content) // 12):
        for damaged in (content[:at], content[:at] + b"\x01" + content[at + 1 :], content[:at] + content[at + 9 :]):
            with suppress(UserError):
                assert len(read(damaged).entries) <= 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *((SAMPLES[name][0][:-9], "cut off") for name in ("chrome", "firefox", "xbel", "ris", "csl", "pinboard")),
        *((SAMPLES[name][0][:-9], "cut.off") for name in ("jsonlz4", "safari", "safari xml", "pocket html")),
        (BIBTEX[:80], "entry at line 2 is damaged"),
        (PLACES.removesuffix("COMMIT;"), "cut off"),
        (SAMPLES["places"][0][:5000], "damaged database"),
        (database("CREATE TABLE other (a)"), "neither Firefox's"),
        ("BEGIN TRANSACTION; ATTACH ':memory:' AS other;", "not authorized"),
        ('url,title\nhttps://a.example,"Half', "line 2 has a quote"),
        ("url,title\n,No address\n", "line 2 has no address"),
        (plistlib.dumps({"a": 1}), "not Safari's"),
        ('[{"name": "x"}]', "item 1 is neither"),
        ('<!DOCTYPE xbel [<!ENTITY a "b">]><xbel/>', "entities"),
        ("<xbel>" + "<folder>" * 40 + "</folder>" * 40 + "</xbel>", "nested"),
        (b"mozLz40\0\xff\xff\xff\x7f", "limit"),
        (b"PK\x03\x04", "ZIP"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 27 else "",
)
def test_a_damaged_file_names_its_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("spelled", "added"),
    [
        *(
            (date, 1_699_920_000)
            for date in ("14/11/2023", "11/14/23", "14.11.2023", "2023/11/14", "Nov 14 2023", "45244")
        ),
        ("14 November 2023 1:00 AM +01:00", 1_699_920_000),
        ("01.02.2024", 1_706_745_600),
        *((date, 0) for date in ("01/02/2024", "last week", "14 November")),
    ],
)
def test_a_date_is_kept_unless_it_is_in_doubt(read, spelled, added):
    assert read(f"url,added\n{URL},{spelled}\n").entries[0].added == added


def test_works_without_an_address_of_their_own_stay_apart(read):
    chapters = "".join(f"@book{{k, title={{{title}}}, doi={{10.1234/book}}}}\n" for title in ("One", "Two", "ONE."))
    keys = [e.document.key for e in read(chapters + "@book{a, title={Old}}\n@book{b, title={Old}}").entries]
    assert len(set(keys)) == 4 and keys[0] == keys[2] == "doi:10.1234/book"
    assert keys[3] == read("TY  - BOOK\nTI  - Old\nER  - ").entries[0].document.key


def test_an_empty_file_imports_nothing_and_says_so(bookmarks, tmp_path):
    (tmp_path / "empty").touch()
    assert "the file is empty" in str(bookmarks.import_file(tmp_path / "empty"))


_TEXT = st.lists(st.sampled_from([*"aÉ ,;\\{}%&#$_~^<\"'\n\r\t\0/@", "--", " and ", "\nER  - ", "@misc{"]), max_size=5)
_TEXT = _TEXT.map("".join)
_TEXTS = st.lists(_TEXT, max_size=2).map(tuple)
_URLS = st.sampled_from([URL, "10.1234/a_b", "https://doi.org/10.1234/C", "javascript:{a\\b}", "reference:1"])
_DOCUMENTS = st.builds(Document, _URLS, _TEXT, _TEXT, _TEXTS, _TEXTS, _TEXTS, st.sampled_from([0, 800, 2020]), _TEXT)
_PATHS = _TEXTS.map(folder_path)
_ENTRIES = st.lists(st.builds(Entry, _PATHS, _DOCUMENTS, st.sampled_from([0, 1_700_000_000])), min_size=1, max_size=3)


@pytest.mark.slow
@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.builds(Tree, st.lists(_PATHS, max_size=2), _ENTRIES))
def test_export_then_import_loses_nothing(tmp_path_factory, kind, tree):
    (file := tmp_path_factory.getbasetemp() / "exported").write_bytes(WRITERS[kind](tree).encode())
    again = read_file(file)
    assert {entry[:3] for entry in again.entries} == {entry[:3] for entry in tree.entries}
    assert set(again.every_folder()) == set(tree.every_folder())


def test_an_edit_in_another_program_wins_over_the_exact_copy(read):
    written = WRITERS["ris"](Tree(entries=[Entry((), Document(URL, "Two\nlines", "As\nwritten"))]))
    document = read(written.replace("TI  - Two lines", "TI  - Better")).entries[0].document
    assert (document.title, document.description) == ("Better", "As\nwritten")


@pytest.mark.parametrize("limit", ["MOST_LINKS", "MOST_FOLDERS"])
@pytest.mark.parametrize("line", ['{{"url": "https://a.example/{0}", "folder": "{0}"}}', "https://a.example/{0},{0}"])
def test_the_limits_hold_where_folders_are_only_named(read, monkeypatch, limit, line):
    monkeypatch.setattr(f"p2pagent.formats.bookmarks.tree.{limit}", 3)
    head, lines = "url,folder\n" * line.startswith("http"), [line.format(n) + "\n" for n in range(4)]
    assert len(read(head + "".join(lines[:3])).entries) == 3
    with pytest.raises(UserError, match="more than 3"):
        read(head + "".join(lines))


def test_a_table_with_authors_keeps_its_descriptions(read):
    (entry,) = read(f"url,title,author,description\n{URL},Ice,Ng,On cores\n").entries
    assert (entry.document.authors, entry.document.description) == (("Ng",), "On cores")
