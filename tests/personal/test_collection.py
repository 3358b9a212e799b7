import gzip

import pytest

from p2pagent import Bookmarks, UserError
from p2pagent.folders.probis import Probis
from tests.personal.lab import lines, title, url

PAGE = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<TITLE>Bookmarks</TITLE><H1>Bookmarks</H1>
<DL><p>
  <DT><A HREF="https://top.example/?a=1&copy=2" ADD_DATE="1700000000000" TAGS="x, y z">Top &amp; tail</A>
  <DD>A note with <a href="https://inside.example/">a link</a>
  <DT><H3>CI/CD</H3>
  <DD>About this folder
  <DL><p>
    <DT><H3>Empty</H3>
    <DL><p></DL><p>
    <DT><A HREF="https://www.one.example/a/">Één &lt;b&gt;</A>
    <DT><A HREF="http://one.example/a">The same again</A>
  </DL><p>
  <DT><H3>CI/CD</H3>
  <DL><p><DT><A HREF="https://one.example/a">In a second folder</A></DL><p>
  <DT><A HREF="javascript:void(0)">Bookmarklet</A>
</DL><p>
"""


@pytest.fixture
def filled(bookmarks, tmp_path):
    (file := tmp_path / "in.jsonl").write_text(lines({"Fun/Bees": ("bees", range(6)), "Sky": ("stars", range(6))}))
    bookmarks.import_file(file)
    return bookmarks


def best(bookmarks, text, address="https://new.example/"):
    return bookmarks.classify(address, text)[0].folder


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    ],
)
def test_bookmark_html_keeps_its_tree(bookmarks, tmp_path, saved):
    (file := tmp_path / "bookmarks").write_bytes(saved(PAGE))
    assert bookmarks.import_file(file)[:4] == (4, 3, 1, 0)
    assert [(link.folder, link.url, link.title) for link in bookmarks.links()] == [
        ((), "https://top.example/?a=1&copy=2", "Top & tail"),
        ((), "javascript:void(0)", "Bookmarklet"),
        (("CI/CD",), "https://www.one.example/a/", "Één <b>"),
        (("CI/CD (2)",), "https://one.example/a", "In a second folder"),
    ]
    assert (bookmarks.links()[0].description, bookmarks.links()[0].keywords) == ("A note with a link", ("x", "y z"))
    assert len(bookmarks.links(r"CI\/CD")) == 1
    assert bookmarks.import_file(file)[:4] == (0, 0, 5, 0)


@pytest.mark.parametrize("kind", ["html", "jsonl", "xbel", "bib", "ris", "json"])
def test_export_then_import_loses_nothing(bookmarks, tmp_path, kind):
    (tmp_path / "a").write_text(PAGE)
    (tmp_path / "b").write_text('{"folder": "P", "DOI": "10.1234/x", "links": ["https://b.example"], "title": null}')
    bookmarks.import_file(tmp_path / "a"), bookmarks.import_file(tmp_path / "b")
    (tmp_path / "out").write_text(bookmarks.export(kind))
    with Bookmarks(tmp_path / "other") as other:
        other.import_file(tmp_path / "out")
        assert other.export("html") == bookmarks.export("html")
        assert all(part in other.export("html") for part in ("Empty", "1700000000", "https://b.example"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,title\n", "format is unknown"),
        (b"<html><a href='https://a.example'>a page</a></html>", "format is unknown"),
        (PAGE[:450].encode(), "cut off"),
        (PAGE.encode("utf-16"), "not UTF-8"),
        (b"<DT><H3>a</H3><DL>" * 5000, "nested more than 32 deep"),
        (b'{"url": "https://a.example"}\n\n{"url": "https://b', "line 3 is not one whole JSON object"),
        (b'{"url": "https://a.example"}\n{"title": "x"}', 'line 2 has no "url"'),
        (b'{"url": ["x"]}', "line 1 is not a bookmark"),
        (b'{"url": ' + b"[" * 100_000, "line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_import_names_its_cause_and_changes_nothing(bookmarks, tmp_path, content, cause):
    (file := tmp_path / "broken").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        bookmarks.import_file(file)
    assert not bookmarks.home.path.exists()


def test_importing_again_does_not_bring_back_what_was_removed(filled, tmp_path):
    filled.delete(url("bees", 0)), filled.move(url("bees", 1), "Private")
    assert filled.import_file(tmp_path / "in.jsonl")[:4] == (0, 0, 10, 2)


@pytest.mark.parametrize(
    "change",
    [
        lambda b: b.add("10.1000/xyz", "New/Deep"),
        lambda b: b.move(url("bees", 1), "Sky"),
        lambda b: b.rename(url("bees", 1), "Other"),
        lambda b: b.delete("bees.example/1"),
        lambda b: b.move_folder("bees", "Sky/Hives"),
        lambda b: b.delete_folder("Fun"),
    ],
)
def test_each_change_can_be_undone_also_by_another_process(filled, change):
    before = filled.export()
    change(filled)
    assert filled.export() != before
    with Bookmarks(filled.home.path) as other:
        other.undo()
    assert filled.export() == before
    assert best(filled, title("bees", 1)) == ("Fun", "Bees")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda b: b.move_folder("Fun", "Fun/Bees/Fun"), "within itself"),
        (lambda b: b.move_folder("Fun", "Sky"), "already a folder"),
        (lambda b: b.add("http://www.bees.example/1/", "Fun/Bees"), "already has"),
        (lambda b: b.add(" ", "New"), "needs a URL"),
        (lambda b: b.add("https://a.example/\udcff", "New"), "not valid text"),
        (lambda b: b.add_folder("a/" * 40), "nested"),
        (lambda b: b.delete_folder("/"), "top folder"),
        (lambda b: b.delete(url("bees", 99)), "no bookmark"),
        (lambda b: b.share("Sky"), "in no group"),
    ],
)
def test_an_impossible_change_changes_nothing(filled, change, cause):
    before = filled.export()
    with pytest.raises(UserError, match=cause):
        change(filled)
    assert filled.export() == before


def test_undo_refuses_to_strand_later_work(filled):
    filled.add(url("bees", 50), "Fun/Bees")
    with pytest.raises(UserError, match="without its folder"):
        filled.undo(filled.agent.journal.history()[-1].id)
    assert len(filled.agent.journal.history()) == 2


def test_filing_follows_the_owner(filled):
    assert best(filled, "the queen and her swarm") == ("Fun", "Bees")
    filled.add("https://queen.example/1", title="queen rock band live")
    assert filled.links("Bees")[-1].url == "https://queen.example/1"
    filled.move("https://queen.example/1", "Music")
    assert best(filled, "queen rock concert") == ("Music",)
    filled.move_folder("Music", "Records")
    assert best(filled, "", "https://queen.example/1") == ("Records",)


def test_what_was_learned_is_not_learned_again_after_a_restart(filled, monkeypatch):
    before = filled.classify("https://new.example/", "honey comet")
    monkeypatch.setattr(Probis, "learn", lambda _, examples: examples and pytest.fail("learned again"))
    with Bookmarks(filled.home.path) as again:
        assert again.classify("https://new.example/", "honey comet") == before


def test_keywords_in_one_string_are_not_taken_for_letters(bookmarks):
    bookmarks.add("https://a.example", "Ice", keywords="cores, climate")
    assert bookmarks.links()[0].keywords == ("cores", "climate")
