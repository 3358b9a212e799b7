import psutil
import pytest

from p2pagent import Library
from p2pagent.library.building import SLOW_HOME_BYTES
from p2pagent.storage.lock import serving_lock
from tests.support.logs import START, trails
from tests.support.network import read
from tests.support.processes import eventually, request

pytestmark = pytest.mark.slow


@pytest.fixture
def large(agents, tmp_path):
    """Its database is padded to a size at which lists are built by another process, and saved."""
    agent = agents("large")
    with Library(agent.home) as library:
        library.agent.database.execute(f"CREATE TABLE padding AS SELECT zeroblob({SLOW_HOME_BYTES})")
    (tmp_path / "first.log").write_text("".join(trails(range(4), "/a", "/b", "/c")))
    agent.run("learn", tmp_path / "first.log")
    return agent


def related(agent):
    return {result["document"] for result in agent.get("/v1/related?document=/a")["results"]}


def test_a_restart_serves_the_saved_lists_and_then_catches_up(large):
    with Library(large.home) as library:
        for reader in "wxyz":
            read(library.agent, reader, ["/a", "/d"], start=START)
    assert related(large.start()) == {"/b", "/c"}
    eventually(lambda: related(large) == {"/b", "/c", "/d"})
    assert len(list(large.home.glob("lists-*"))) == 1


def test_saved_lists_never_show_what_was_hidden_or_fell_under_the_floor(large):
    large.run("catalog", "hide", "/b")
    assert related(large.start()) == {"/c"}
    large.stop()
    with (large.home / "settings.toml").open("a") as settings:
        settings.write("min_readers = 5\n")
    assert related(large.start()) == set()


def test_settings_that_are_edited_while_it_serves_wait_for_a_restart(large):
    large.start()
    with (large.home / "settings.toml").open("a") as settings:
        settings.write("min_readers = 9\n")
    large.report(*({"reader": reader, "document": page} for reader in "wxyz" for page in ("/a", "/d")))
    eventually(lambda: related(large) == {"/b", "/c", "/d"})


def test_text_neighbours_are_found_beside_a_running_server(large, tmp_path):
    large.start()
    (tmp_path / "catalog.csv").write_text("document,title\n/a,Salt marsh tides\n/e,Marsh tides\n/f,Lutes\n/g,Kilns\n")
    large.run("catalog", "import", tmp_path / "catalog.csv")
    eventually(lambda: related(large) == {"/e"})


def test_commands_use_a_servers_lists_but_see_their_own_changes(large, tmp_path):
    def found(library):
        return {result.document for result in library.related("/a")}

    with Library(large.home) as library, serving_lock(large.home):
        for reader in "wxyz":
            read(library.agent, reader, ["/a", "/e"], start=START)  # as a server would
        assert found(library) == {"/b", "/c"}
        (tmp_path / "later.log").write_text("".join(trails(range(4, 8), "/a", "/d")))
        library.learn(tmp_path / "later.log")
        assert found(library) == {"/b", "/c", "/d", "/e"}
        large.run("catalog", "pin", "/d", "/c")
        assert large.json("related", "/d")["results"][0]["reason"] == "pinned"


def is_following(process):
    try:
        return process.status() != "zombie" and "follower" in " ".join(process.cmdline())
    except psutil.NoSuchProcess:  # the processes that build lists come and go
        return False


def test_a_log_is_followed_by_a_process_that_is_replaced_and_never_left_behind(large, tmp_path):
    def followers():
        return list(filter(is_following, psutil.Process(large.process.pid).children()))

    def append(lines):
        with log.open("a") as file:
            file.writelines(lines)

    (log := tmp_path / "live.log").write_text("")
    large.start("--follow", log)
    (first,) = eventually(followers)
    first.kill()
    append(trails(range(4, 8), "/a", "/d"))
    eventually(lambda: "/d" in related(large))
    assert large.json("status")["lines"] == {"learned": 20}
    append(["no request\n"] * 200)
    eventually(lambda: request(f"{large.address}/ready")[0] == 503)
    (second,) = followers()
    cores = psutil.Process().cpu_affinity()
    assert len(second.cpu_affinity()) == max(len(cores) - 1, 1)
    large.stop(kill=True)
    eventually(lambda: not is_following(second))
