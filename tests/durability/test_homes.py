"""A home that cannot be used is named as the cause, in one line, and is left as it was."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from p2pagent import Bookmarks, Library, UserError
from p2pagent.cli.main import main
from p2pagent.simulation.demo.agents import free_port
from tests.durability.freeze import LOG
from tests.personal.lab import lines, url
from tests.support.logs import trails
from tests.support.network import dump
from tests.support.processes import eventually, request

WRITING = [
    ["learn", "new.log"],
    ["catalog", "import", "catalog.csv"],
    ["catalog", "hide", "/bees/2"],
    ["bookmarks", "import", "new.jsonl"],
    ["bookmarks", "add", url("stars", 9), "--folder", "Added"],
    ["bookmarks", "share", "Bees"],
    ["map", "build"],
    ["group", "create", "Lab"],
]
READING = [["related", "/bees/0"], ["status"], ["bookmarks", "list"], ["group", "members"], ["top"]]
IN_A_CHILD = """
import json, sys
from click.testing import CliRunner
from p2pagent.cli.main import main

results = (CliRunner().invoke(main, words, catch_exceptions=False) for words in json.loads(sys.argv[1]))
print(json.dumps([(result.exit_code, result.stderr) for result in results]))
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("P2PAGENT_HOME", str(home := tmp_path / "home"))
    (tmp_path / "old.log").write_text(LOG)
    (tmp_path / "new.log").write_text("".join(trails(range(10, 200), "/bees/0", *(f"/{n}" for n in range(9)))))
    (tmp_path / "catalog.csv").write_text("document,title\n/bees/0,Honey\n/bees/2,Wax\n/0,Hives\n")
    (tmp_path / "old.jsonl").write_text(lines({"Bees": ("bees", range(3))}))
    (tmp_path / "new.jsonl").write_text(lines({"Sky": ("stars", range(3))}))
    with Library(home) as library, Bookmarks(home) as bookmarks:
        library.learn("old.log")
        bookmarks.import_file("old.jsonl")
        library.agent.membership.groups.create("First", library.agent.membership.groups.card("library"))
    return home


def every_command():
    return [*WRITING, *READING, ["serve", "--port", str(free_port())], ["backup", "home/copy"]]


def run(commands):
    results = [CliRunner().invoke(main, words, catch_exceptions=False) for words in commands]
    return [(result.exit_code, result.stderr) for result in results]


def run_confined(confinement, commands):
    command = [*confinement, sys.executable, "-c", IN_A_CHILD, json.dumps(commands)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def check_refused(results, *causes):
    for status, said in results:
        assert (status, len(said.splitlines())) == (1, 1), said
        assert any(cause in said for cause in causes), said


def stored(home):
    return [(home / name).read_bytes() for name in ("agent.sqlite", "settings.toml")]


def test_from_a_newer_version(home):
    with closing(sqlite3.connect(home / "agent.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = stored(home)
    check_refused(run(every_command()), "newer p2pagent")
    assert stored(home) == before


@pytest.mark.parametrize(("start", "filling"), [(0, b"x"), (8192, b"x"), (8192, b"\0"), (20_000, b"")])
def test_damaged(home, start, filling):
    whole = (file := home / "agent.sqlite").read_bytes()
    file.write_bytes(whole[:start] + filling * (len(whole) - start))
    before = stored(home)
    check_refused(run(every_command()), "is damaged")
    assert stored(home) == before


@pytest.mark.slow
@pytest.mark.parametrize("folder_too", [True, False])
def test_read_only(home, folder_too):
    """Root gives up its right to ignore permissions."""
    confinement = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.getuid() == 0)
    before, files = stored(home), {file: file.stat().st_mode for file in [*home.iterdir(), *[home] * folder_too]}
    for file, mode in files.items():
        file.chmod(mode & 0o555)
    check_refused(run_confined(confinement, every_command()), "is read-only", "Permission denied")
    assert stored(home) == before
    for file, mode in files.items():
        file.chmod(mode)
    assert run_confined(confinement, WRITING[-1:]) == [[0, ""]]


@pytest.mark.slow
@pytest.mark.parametrize("room", [0, 32_768])
def test_no_file_can_grow(home, room):
    """With some room, the database opens, and its first write fails."""
    with Library(home) as library:
        before = dump(library.home.database)
    commands = [words for words in every_command() if words[0] in ("learn", "catalog", "backup")]
    check_refused(run_confined(["prlimit", f"--fsize={room}"], commands), "free space")
    with Library(home) as library:
        assert dump(library.home.database) == before
        assert library.learn("new.log")["learned"]
    assert not (home / "copy").exists()


def test_the_disk_fills_up_while_learning(home):
    with Library(home) as library:
        before = dump(database := library.home.database)
        database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(UserError, match="disk is full"):
            library.learn("new.log")
        assert dump(database) == before
        database.execute("PRAGMA max_page_count = 1000000")
        assert library.learn("new.log")["learned"]


@pytest.mark.slow
def test_commands_work_while_it_serves_and_a_second_serve_does_not(home, agents, tmp_path, monkeypatch):
    agent = agents("served")
    (agent.home / "agent.sqlite").write_bytes(stored(home)[0])
    monkeypatch.setenv("P2PAGENT_HOME", str(agent.home))
    agent.start()
    check_refused(run([["serve", "--port", str(free_port())]]), "already running")
    commands = [*WRITING, *READING, ["backup", "copy"], ["doctor"], ["search", "honey"]]
    assert [status for status, _ in run(commands)] == [0] * len(commands)

    eventually(lambda: [each["title"] for each in agent.get("/v1/related?document=/bees/0")["results"]] == ["Hives"])
    eventually(lambda: agent.get("/v1/search?q=honey")["results"])
    page = request(f"{agent.owner_address}/bookmarks", headers={"Authorization": f"Bearer {agent.token}"})[2]
    assert b"Added" in page
