import json

import pytest
from click.testing import CliRunner

from p2pagent.cli.main import main
from tests.support.logs import trails


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "access.log").write_text("".join(trails(range(5), "/a", "/b", "/c", "/style.css")))
    return lambda *words, **env: CliRunner().invoke(main, ["--home", "home", *words], env=env, catch_exceptions=False)


def test_the_main_job(run, tmp_path):
    assert "15  learned as visits\n 5  assets" in run("learn", "access.log").output
    (tmp_path / "catalog.csv").write_text("document,title\n/b,[bold]Tides\x1b[2J\n/c,\n")
    assert run("catalog", "import", "catalog.csv").output.startswith(
        "Imported 2 documents.\n1 visited document is not in"
    )
    assert "[bold]Tides [2J" in run("related", "/a").output
    assert json.loads(run("recommend", "/a", "/b", "--json", P2PAGENT_SITE_URL="https://r.example").output) == {
        "results": [{"document": "/c", "url": "https://r.example/c", "title": "/c", "peer": None, "reason": "readers"}]
    }
    assert "Nothing yet" in run("related", "/a", P2PAGENT_MIN_READERS="9").output
    status = json.loads(run("status", "--json").output)
    assert (status["documents"], status["catalogued"], status["associations"]) == (3, 2, 3)
    assert "the latest: 2023-11-14 22:15 UTC" in run("status").output


@pytest.mark.parametrize(
    ("words", "environment", "cause"),
    [
        (["learn", "access.log", "missing.log"], {}, "Cannot read missing.log: No such file"),
        (["learn", "."], {}, "Is a directory"),
        (["serve", "--follow", "missing.log"], {}, "Cannot read missing.log"),
        (["serve", "--port", "70000"], {}, "port cannot be 70000"),
        (["catalog", "import", "access.log"], {}, "neither JSON lines nor a table"),
        (["group", "join", "nonsense"], {}, "not a whole invitation"),
        (["learn", "access.log"], {"P2PAGENT_MIN_READER": "1"}, "did you mean min_readers?"),
        (["learn", "access.log"], {"P2PAGENT_MIN_READERS": "few"}, "min_readers cannot be 'few'"),
        (["learn", "access.log"], {"P2PAGENT_DOCUMENT_PATTERN": "(["}, "not a regular expression"),
        (["learn", "access.log"], {"P2PAGENT_ADDRESS": "http://r.example"}, "must start with https://"),
    ],
)
def test_bad_input_gets_one_line_and_makes_no_home(run, tmp_path, words, environment, cause):
    result = run(*words, **environment)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "home").exists()


def test_an_unknown_document_is_named(run):
    run("learn", "access.log")
    result = run("related", "/nowhere")
    assert (result.exit_code, "'/nowhere'" in result.stderr) == (1, True)


def test_the_settings_file_works_with_every_default_switched_on(run, tmp_path):
    run("learn", "access.log")
    before, file = run("related", "/a").output, tmp_path / "home" / "settings.toml"
    file.write_text("\n".join(x[1:] if x[1:2].isalpha() else x for x in file.read_text().splitlines()))
    assert "\nmin_readers = 2\n" in file.read_text()
    assert run("related", "/a").output == before
    file.write_text("min_readers: 2")
    assert "settings.toml is not valid TOML" in run("status").stderr
