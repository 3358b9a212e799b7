import json

import pytest
from click.testing import CliRunner

from p2pagent import Library
from p2pagent.cli.main import main
from tests.insight.trails import along_links, by_topic
from tests.support.processes import eventually, form_group, request


@pytest.mark.slow
def test_the_commands(library_of, tmp_path):
    library_of(by_topic(150)).close()

    def run(*words):
        result = CliRunner().invoke(main, ["--home", str(tmp_path / "home"), *words], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    assert len(json.loads(run("top", "-n", "3", "--json"))["results"]) == 3
    assert {result["document"][0] for result in json.loads(run("similar", "2-1", "--json"))["results"]} == {"2"}
    assert [len(found["documents"]) for found in json.loads(run("clusters", "-n", "4", "--json"))["clusters"]] == [
        8
    ] * 4
    written = json.loads(run("export", str(tmp_path / "out.csv"), "--json"))["associations"]
    assert written == len((tmp_path / "out.csv").read_text().splitlines()) - 1 > 100
    assert "user-based filtering" in run("evaluate")
    assert "Too few recent trails" in run("tune")
    assert json.loads(run("settings", "--json"))["settings"]["min_readers"] == 2


@pytest.mark.slow
def test_serve_tunes_itself_and_answers_for_structure_across_a_group(agents, library_of, tmp_path):
    library_of(along_links()).close()
    a, b = agents("a", site_url="https://a.example"), agents("b", site_url="https://b.example", refresh_seconds=1)
    a.run("learn", tmp_path / "visits.csv")
    (tmp_path / "catalog.csv").write_text("document,title\n/x,Salt marsh tides\n/y,Tides of marshes\n/z,Bees\n")
    with Library(a.home) as library:
        library.agent.database.set_fact("tuning_tried", 1)
    form_group(a.start(), b.start())
    b.run("catalog", "import", tmp_path / "catalog.csv")

    assert eventually(lambda: b.get("/v1/related?document=/x")["results"])[0]["reason"] == "text"
    top = [result["document"] for result in a.get("/v1/top?n=5")["results"]]
    assert len(top) == 5
    assert len(a.get(f"/v1/similar?document={top[0]}")["results"]) == 5
    assert sum(cluster["size"] for cluster in a.get("/v1/clusters")["clusters"]) == 60
    b.report(*({"reader": str(n), "document": name} for n in range(4) for name in ("/x", "/y")))
    eventually(lambda: b.get("/v1/related?document=/x")["results"][0]["reason"] == "readers")
    assert b.get("/v1/clusters")["clusters"]
    (tmp_path / "gone.jsonl").write_text('{"document": "/x", "withdrawn": true}\n{"document": "/y", "withdrawn": true}')
    b.run("catalog", "import", tmp_path / "gone.jsonl")
    eventually(lambda: "/x" not in [a["document"] for c in b.get("/v1/clusters")["clusters"] for a in c["authorities"]])
    assert all(cluster["authorities"] for cluster in b.get("/v1/clusters")["clusters"])
    assert request(f"{a.address}/v1/top?scope=world")[0] == 400

    eventually(lambda: "Tuning: Adopted" in a.errors.read_text(), seconds=180)
    assert "tuning" in a.run("settings")
    assert [result["peer"] for result in b.json("top", "--group", "-n", "3")["results"]] == ["a"] * 3
    assert b.json("export", tmp_path / "all.graphml", "--group")["associations"] > 100
    assert [result["peer"] for result in b.get("/v1/top?scope=group&n=3")["results"]] == ["a"] * 3
