import gzip
import os
import shutil
import time

import pytest

from p2pagent.library.following import Follower
from p2pagent.storage.ledger import LedgerStore
from p2pagent.storage.positions import PositionStore
from tests.support.logs import trails

LINES = trails(range(30), "/a", "/b", "/c")


@pytest.fixture
def agent(network):
    network.now = time.time() - 5
    return network.add("a")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "access.log"


def append(file, text):
    with file.open("a") as opened:
        opened.write("".join(text))


def tally_after(follower, agent):
    while follower.step():
        pass
    return dict(LedgerStore(agent.database).tally())


def rename(log):
    log.rename(rotated := log.with_name("access.log.1"))
    log.touch()
    append(rotated, LINES[50:60])  # until the server reopens its log


def copy_and_truncate(log):
    append(log, LINES[50:60])
    shutil.copy(log, log.with_name("access.log-20270101"))
    log.write_text("")


def compress(log):
    append(log, LINES[50:60])
    log.with_name("access.log.1.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()


@pytest.mark.parametrize("rotate", [rename, copy_and_truncate, compress])
@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("already_read", [2, 45])
def test_rotation_loses_and_repeats_nothing(agent, log, rotate, restart, already_read):
    append(log, LINES[:already_read])
    follower = Follower(agent, log)
    assert tally_after(follower, agent) == {"learned": already_read}
    append(log, LINES[already_read:50])
    rotate(log)
    append(log, LINES[60:])
    assert tally_after(Follower(agent, log) if restart else follower, agent) == {"learned": 90}
    assert agent.memory.trails.visit_count() == 90


def test_a_line_is_read_once_it_is_whole(agent, log):
    append(log, [LINES[0], LINES[1][:70]])
    follower = Follower(agent, log)
    assert tally_after(follower, agent) == {"learned": 1}
    append(log, LINES[1][70:])
    assert tally_after(follower, agent) == {"learned": 2}


def test_old_rotated_files_and_other_logs_are_left_alone(agent, log):
    append(log, LINES[:1])
    append(log.with_name("access.log.other-site"), LINES[1:2])
    append(old := log.with_name("access.log.1"), LINES[2:3])
    os.utime(old, (0, 0))
    assert tally_after(Follower(agent, log), agent) == {"learned": 1}


def test_the_position_commits_with_what_was_learned(agent, log, monkeypatch):
    append(log, LINES)
    follower = Follower(agent, log)
    with monkeypatch.context() as patched:
        patched.setattr(PositionStore, "move_cursor", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            follower.step()
    assert agent.memory.trails.visit_count() == 0
    assert tally_after(follower, agent) == {"learned": 90}
