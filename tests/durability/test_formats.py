"""A home of every format opens, whole."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from p2pagent.documents.visits import Fate
from p2pagent.storage import database
from tests.durability.freeze import FROZEN, LOG, Opened, contents, thawed
from tests.support.network import sums_of

pytestmark = pytest.mark.parametrize("version", range(1, database.SCHEMA_VERSION + 1))


def schema_of(connection):
    with closing(connection):
        statements = connection.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL").fetchall()
    return {" ".join(re.sub("--.*", "", sql).split()) for (sql,) in statements}


def test_a_format_stays_as_it_was_frozen(version, tmp_path, monkeypatch):
    """If it is not yet released, run `python -m tests.durability.freeze`. Otherwise add a format."""
    monkeypatch.setattr(database, "SCHEMA_VERSION", version)
    database.Database(tmp_path / "new").close()
    frozen = thawed(tmp_path, version) / "used" / "agent.sqlite"
    assert schema_of(sqlite3.connect(tmp_path / "new")) == schema_of(sqlite3.connect(frozen))


def test_a_frozen_home_holds_all_that_it_did_and_goes_on(version, tmp_path, network):
    folder = thawed(tmp_path, version)
    with Opened(network, folder / "used") as used, Opened(network, folder / "peer") as peer:
        held = contents(used)
        assert held == json.loads((FROZEN / f"{version}.json").read_text())
        assert all(held.values())

        assert ("/before", "/stars/2") not in sums_of(peer.agent)
        network.settle()
        assert ("/before", "/stars/2") in sums_of(peer.agent)

        (log := tmp_path / "access.log").write_text(LOG)
        assert used.library.learn(log)[Fate.KNOWN] == len(LOG.splitlines())
        used.bookmarks.undo()
        assert len(contents(used)["suggested"]) == len(held["suggested"]) + 1
