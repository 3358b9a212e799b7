import json
from xml.etree import ElementTree

import msgspec
import pytest
from click.testing import CliRunner

from p2pagent.cli.main import main
from p2pagent.formats.catalog import Record
from tests.maps.support import collection
from tests.personal.lab import lines


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "catalog.jsonl").write_bytes(msgspec.json.Encoder().encode_lines([*collection(5), Record("blank")]))
    return lambda *words, **env: CliRunner().invoke(main, ["--home", "home", *words], env=env, catch_exceptions=False)


def test_build_show_search_export_and_remove(run, tmp_path):
    run("catalog", "import", "catalog.jsonl")
    assert "31 documents on a map of 3x3 cells.\nWithout a word" in run("map", "build").output
    built = json.loads(run("map", "build", "--size", "4 X 6", "--json").output)
    assert [(cell["row"], cell["column"]) for cell in built["cells"]] == [(r, c) for r in range(4) for c in range(6)]
    assert (sum(len(cell["documents"]) for cell in built["cells"]), built["without_text"]) == (31, ["blank"])
    assert json.loads(run("map", "show", "--json").output) == built
    assert "bees-2" in json.loads(run("map", "show", "https://bees.example/2", "--json").output)["documents"]
    found = json.loads(run("search", "honey", "hive", "-n", "2", "--json").output)["results"]
    assert [match["document"][:4] for match in found] == ["bees", "bees"]
    assert run("search", "unheard").output == "Nothing found.\n"
    assert "at least one word" in run("search", "?").output
    run("map", "export", "map.svg", P2PAGENT_NAME="<A & \x01B>")
    assert ElementTree.parse(tmp_path / "map.svg").findtext("{*}title") == "<A &  B>"
    assert run("map", "remove").output == "Removed the map.\n"
    assert "no map" in run("map", "show").output


def test_a_home_with_only_bookmarks_maps_those(run, tmp_path):
    (tmp_path / "links.jsonl").write_text(lines({"A": ("bees", range(5)), "B": ("bees", range(3, 9))}))
    run("bookmarks", "import", "links.jsonl")
    assert run("map", "build").output.startswith("9 documents")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["map", "build"], "The catalogue has no documents to map"),
        (["map", "build", "--of", "bookmarks"], "no bookmarks to map"),
        (["map", "build", "--size", "0x4"], "each from 1 to 50"),
        (["map", "build", "--size", "9999x9999"], "each from 1 to 50"),
        (["map", "build", "--size", "large"], "as in 15x15"),
        (["map", "group"], "No other member has a map"),
        (["map", "export", "catalog.jsonl"], "must end in .svg"),
        (["search", "honey"], "no map to search"),
        (["simulate", "maps", "--catalog", "catalog.jsonl"], "needs that many subjects; there are 6"),
    ],
)
def test_what_cannot_be_done_is_said(run, words, cause):
    result = run(*words)
    assert result.exit_code != 0
    assert cause in result.output
