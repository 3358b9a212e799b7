import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from p2pagent.cli import bookmarks as commands
from p2pagent.cli import roles
from p2pagent.cli.main import main
from tests.personal.lab import lines, url


def run(*words, fails=False):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


@pytest.fixture
def ann(lab, monkeypatch):
    """Commands act on Ann's agent, on the lab's network."""
    monkeypatch.setattr("p2pagent.api.bookmarks.Bookmarks", lambda _: lab.people[0])
    monkeypatch.setattr(roles, "open_session", lambda: lab.people[0])
    return lab.people[0]


def test_keeping_a_collection(tmp_path):
    (tmp_path / "in").write_text(lines({"Bees": ("bees", range(3)), "Sky": ("stars", range(3))}))
    assert run("bookmarks", "import", tmp_path / "in") == "Imported 6 links and 2 folders.\n"
    assert "Bees" in run("bookmarks", "classify", "https://a.example", "--title", "honey").splitlines()[1]
    assert "to Sky" in run("bookmarks", "add", "https://a.example", "--title", "[b]comet\x1b[2J")
    assert "[b]comet [2J" in run("bookmarks", "list", "sky")
    run("bookmarks", "rename", "a.example", "Comets"), run("bookmarks", "add-folder", "Old")
    run("bookmarks", "move", "a.example", "Old"), run("bookmarks", "move-folder", "Old", "Sky/Older")
    listed = json.loads(run("bookmarks", "list", "--json"))["bookmarks"][-1]
    assert (listed["folder"], listed["url"], listed["title"]) == (["Sky", "Older"], "https://a.example", "Comets")
    run("bookmarks", "delete-folder", "Sky"), run("bookmarks", "delete", url("bees", 0))
    assert "Deleted Sky with 4 links" in run("bookmarks", "history")
    assert "Undid: Deleted" in run("bookmarks", "undo")
    assert "exists already" in run("bookmarks", "export", tmp_path / "in", fails=True)
    run("bookmarks", "export", tmp_path / "out.jsonl")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 3


def test_suggestions_and_verdicts(lab, ann):
    lab.people[1].share("Hobbies", right="modify")
    assert run("bookmarks", "sync") == "Suggestions waiting: 7.\n"
    assert "From bob in Hobbies/Apiary." in run("bookmarks", "suggestions", "Bees")
    run("bookmarks", "accept", url("bees", 3), url("bees", 4)), run("bookmarks", "reject", url("bees", 5))
    assert run("bookmarks", "community", "Bees").splitlines()[1].split()[:5] == ["Bees", "bob", "0.48", "2", "1"]
    assert run("bookmarks", "folders").splitlines()[2].split() == ["Bees", "5", "1"]
    assert "Hobbies/Apiary  (may add links)" in run("bookmarks", "browse", "bob")
    run("bookmarks", "give", "bob", "Hobbies/Apiary", url("bees", 0))
    assert url("bees", 0) in run("bookmarks", "sent", "--to", "bob", "--urls")


def test_sharing(ann):
    run("roles", "define", "staff"), run("roles", "define", "student", "--within", "staff")
    run("roles", "assign", "cy", "student"), run("roles", "define", "spare"), run("roles", "remove", "spare")
    assert run("roles", "list").splitlines()[-1].split() == ["student", "staff", "cy"]
    assert run("bookmarks", "share", "Bees") == "Bees: everyone in Lab may read\n"
    run("bookmarks", "share", "Bees", "--role", "staff", "--deny")
    assert "the role staff may not read" in run("bookmarks", "share")
    assert run("bookmarks", "share", "--as", "cy") == "cy can see nothing.\n"
    assert url("bees", 0) in run("bookmarks", "share", "--as", "bob")
    run("bookmarks", "share", "/", "--with", "bob")
    assert "can still be read by bob" in run("bookmarks", "unshare", "Bees")
    assert "Name a folder" in run("bookmarks", "share", "--with", "bob", fails=True)


def test_every_command_has_help():
    assert all(command.help for command in commands.bookmarks.commands.values())


def test_editing_bookmarks_does_not_load_numpy(tmp_path):
    script = (
        "import sys; from p2pagent import Bookmarks;"
        "Bookmarks(sys.argv[1]).add('https://a.example', 'A'); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 0
