"""Nothing is lost to a crash, a full disk or a damaged file."""

import shutil
import sqlite3
from itertools import count

import pytest
from pytest import approx

from p2pagent import Bookmarks, Library, UserError
from p2pagent.storage.database import Database
from tests.support.logs import trails
from tests.support.network import dump, sums_of


@pytest.fixture
def crashes(tmp_path, monkeypatch):
    """Runs some work, and gives the folders that a kill before every Nth statement would have left of a home."""

    def crashes(home, work, every):
        images, statements, connect = [], count(), sqlite3.connect

        def copy_home(_):
            if next(statements) % every == 0:
                image = tmp_path / f"crash-{len(images)}"
                images.append(shutil.copytree(home, image, ignore=shutil.ignore_patterns("*-shm")))

        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(copy_home)
            return connection

        with monkeypatch.context() as patched:
            patched.setattr(sqlite3, "connect", traced)
            result = work(home)
        assert len(images) > 5
        return list(images), result

    return crashes


@pytest.fixture
def log(tmp_path):
    (file := tmp_path / "access.log").write_text("".join(trails(range(4), "/a", "/b", "/c")))
    return file


def test_learning_is_all_or_nothing_and_can_be_finished(crashes, log, tmp_path):
    (start := tmp_path / "start.log").write_text("".join(trails(range(4), "/a", "/b")))
    with Library(home := tmp_path / "home") as library:
        library.learn(start)
        old = sums_of(library.agent)

    def learn(home):
        with Library(home) as library:
            library.learn(log)
            return sums_of(library.agent)

    images, new = crashes(home, learn, every=9)
    assert old != approx(new)
    for image in images:
        with Library(image) as library:
            assert sums_of(library.agent) in (old, new)
        assert learn(image) == approx(new)


def test_a_trace_is_applied_once_wherever_its_receiver_crashes(crashes, network, tmp_path):
    (home := tmp_path / "home").mkdir()
    a, b = network.add("a", Database(home / "agent.sqlite")), network.add("b")
    network.found(a, b)
    network.walk("r", [(a, "1"), (b, "2")])
    network.flush()
    network.flush()
    trace = network.carried[-1][1]
    expected = sums_of(a)
    a.memory.forget_documents(a.documents.numbers_of(b.node.id))
    a.database.execute("DELETE FROM received")
    a.database.close()

    def receive(home):
        agent = network.add("a", Database(home / "agent.sqlite"))
        agent.node.receive(trace)
        agent.database.close()

    assert expected.keys() == {("1", "2")}
    for image in crashes(home, receive, every=3)[0]:
        agent = network.add("a", Database(image / "agent.sqlite"))
        if sums_of(agent) == {}:
            agent.node.receive(trace)
        assert sums_of(agent) == approx(expected)


def test_creating_a_home_and_importing_bookmarks_can_be_finished(crashes, tmp_path):
    lines = (f'{{"folder": ["F{n % 3}"], "url": "https://r.example/{n}", "title": "T"}}\n' for n in range(9))
    (file := tmp_path / "links.jsonl").write_text("".join(lines))

    def import_links(home):
        with Bookmarks(home) as bookmarks:
            before = len(bookmarks.agent.collection.current().links)
            bookmarks.import_file(file)
            return before, len(bookmarks.agent.collection.current().links)

    for image in crashes(tmp_path / "home", import_links, every=17)[0]:
        assert import_links(image) in ((0, 9), (9, 9))


def test_a_full_disk_is_named_and_harms_nothing(log, tmp_path):
    (large := tmp_path / "large.log").write_text("".join(trails(range(200), *(f"/{n}" for n in range(30)))))
    with Library(tmp_path / "home") as library:
        library.learn(log)
        database = library.agent.database
        before = dump(database)
        database.execute("PRAGMA max_page_count = 1")
        with pytest.raises(UserError, match="disk is full"):
            library.learn(large)
        assert dump(database) == before
        database.execute("PRAGMA max_page_count = 1000000")
        assert library.learn(large)["learned"]


@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_database_is_named_and_left_as_it_is(log, tmp_path, start):
    with Library(tmp_path / "home") as library:
        library.learn(log)
    file = tmp_path / "home" / "agent.sqlite"
    file.write_bytes(damaged := file.read_bytes()[:start].ljust(file.stat().st_size, b"x"))
    with pytest.raises(UserError, match="is damaged"), Library(tmp_path / "home") as library:
        library.related("/a")
    assert file.read_bytes() == damaged
