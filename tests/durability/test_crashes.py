"""Wherever a process is killed, its home is in the old state or the new one, and the work can be finished."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from p2pagent import UserError
from p2pagent.network.wire import Refused
from p2pagent.storage import database
from tests.durability.freeze import LOG, Opened, thawed
from tests.personal.lab import lines, url
from tests.support.logs import trails
from tests.support.network import Network, sums_of

DERIVED = ("bookmark_models", "bookmark_suggestions")  # written after the change that they follow from


def stored(home):
    """Everything in a home's database, read as it is, without migrating."""
    with closing(sqlite3.connect(home / "agent.sqlite")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        rows = {line for line in connection.iterdump() if not line.startswith(DERIVED, len('INSERT INTO "'))}
        return rows | set(connection.execute("PRAGMA user_version"))


@pytest.fixture
def survives(tmp_path, monkeypatch):
    """Checks `work(home)` against a kill before each of its statements.

    A kill leaves the files as they are at that moment, so they are copied then, if they differ from the last copy.
    """

    def survives(home, work, twice_is_once=True):
        images, connect = [], sqlite3.connect

        def copy_home(_=None):
            files = {file.name: file.read_bytes() for file in home.iterdir() if not file.name.endswith("-shm")}
            if files not in images[-1:]:
                images.append(files)

        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.execute("PRAGMA cache_spill = 1")  # so that unfinished work reaches the disk, as large work does
            connection.set_trace_callback(copy_home)
            return connection

        old = stored(home)
        with monkeypatch.context() as patched:
            patched.setattr(sqlite3, "connect", traced)
            work(home)
        copy_home()
        new, found = stored(home), []
        work(home)
        finished = new, new if twice_is_once else stored(home)
        for number, files in enumerate(images):
            (image := tmp_path / f"crash-{number}").mkdir()
            for name, content in files.items():
                (image / name).write_bytes(content)
            found.append([old, new].index(stored(image)))
            work(image)
            assert stored(image) == finished[found[-1]]
        assert found == sorted(found)
        assert set(found) == {0, 1}

    return survives


def doing(act):
    """The clock and randomness are the same every time, and so, to the byte, is the result."""

    def work(home):
        with Opened(Network(), home) as opened:
            act(opened)

    return work


@pytest.fixture
def home(tmp_path):
    return thawed(tmp_path) / "used"


def test_learning(survives, home, tmp_path):
    (log := tmp_path / "access.log").write_text(LOG + "".join(trails(range(9), "/bees/2", "/new", second=180)))
    survives(home, doing(lambda opened: opened.library.learn(log)))


def test_receiving_a_trace(survives, home, network):
    with Opened(network, home) as sender, Opened(network, home.with_name("peer")) as receiver:
        network.agents[receiver.agent.node.id] = Network().add("another")  # which refuses it
        network.flush()
        assert sender.agent.node.store.waiting()
    trace = network.carried[0][1]

    def receive(opened):
        with suppress(Refused):  # as a replay
            opened.agent.node.receive(trace)

    survives(home.with_name("peer"), doing(receive))
    with Opened(network, home.with_name("peer")) as receiver:
        assert ("/before", "/stars/2") in sums_of(receiver.agent)


def test_importing_a_catalogue(survives, home, tmp_path, monkeypatch):
    monkeypatch.setattr("p2pagent.library.catalog._RECORDS_AT_ONCE", 2)
    records = [{"document": f"/bees/{number}", "title": "Changed", "text": "wax"} for number in range(2, 7)]
    (file := tmp_path / "records.jsonl").write_text("\n".join(map(json.dumps, records)))
    survives(home, doing(lambda opened: opened.library.import_catalog(file)), twice_is_once=False)  # revisions rise


def test_importing_bookmarks(survives, home, tmp_path):
    (file := tmp_path / "links.jsonl").write_text(lines({"Sky": ("stars", range(5)), "Food/Bread": ("bread", [1, 2])}))
    survives(home, doing(lambda opened: opened.bookmarks.import_file(file)))


def test_accepting(survives, home):
    def accept(opened):
        with suppress(UserError):  # it is no longer a suggestion
            opened.bookmarks.accept(url("bees", 5), into="Nature/Hives")

    survives(home, doing(accept), twice_is_once=False)  # the second try ranks anew


def migrate(home):
    database.Database(home / "agent.sqlite").close()


def test_creating(survives, tmp_path):
    (home := tmp_path / "home").mkdir()
    survives(home, migrate)


def test_migrating_by_two_formats(survives, home, monkeypatch):
    version = database.SCHEMA_VERSION
    made_up = {
        version + 1: ["ALTER TABLE documents ADD COLUMN year", "UPDATE documents SET year = 1995"],
        version + 2: ["CREATE TABLE copied AS SELECT * FROM trails", "DROP TABLE trails"],
    }
    monkeypatch.setattr(database, "_migration", made_up.get)
    monkeypatch.setattr(database, "SCHEMA_VERSION", version + 2)
    survives(home, migrate)


KILLED_AT = """
import os, signal, sqlite3, sys
from p2pagent import Library

def watch(statement):
    if sys.argv[3] in statement:
        os.kill(os.getpid(), signal.SIGKILL)

def traced(*arguments, connect=sqlite3.connect, **options):
    (connection := connect(*arguments, **options)).set_trace_callback(watch)
    return connection

sqlite3.connect = traced
Library(sys.argv[1]).learn(sys.argv[2])
"""


@pytest.mark.slow
def test_a_real_kill_just_before_learning_is_committed(home, tmp_path):
    (log := tmp_path / "access.log").write_text("".join(trails(range(9), "/bees/2", "/stars/3", second=180)))
    clean, old = shutil.copytree(home, tmp_path / "clean"), stored(home)
    assert subprocess.run([sys.executable, "-c", KILLED_AT, home, log, "COMMIT"]).returncode == -signal.SIGKILL
    assert stored(home) == old
    for each in (home, clean):
        doing(lambda opened: opened.library.learn(log))(each)
    assert stored(home) == stored(clean) != old
