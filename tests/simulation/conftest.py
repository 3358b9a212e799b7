import json

import pytest
from click.testing import CliRunner

from p2pagent.cli.main import main


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    """Runs the command in a folder of its own, and gives its JSON, or with `fails` its message."""
    monkeypatch.chdir(tmp_path)

    def run(words, *more, fails=False):
        done = CliRunner().invoke(main, ["simulate", *words.split(), *map(str, more), "--json"], catch_exceptions=False)
        assert bool(done.exit_code) == fails, done.stderr
        return done.stderr if fails else json.loads(done.stdout)

    return run
