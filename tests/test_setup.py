import json
import resource
import time
import tomllib

import pytest
from click.testing import CliRunner

from p2pagent.cli.main import main
from p2pagent.storage.home import Home
from tests.support.logs import START, line, trails
from tests.support.processes import eventually, form_group

PAGES = [f"/{number}/" for number in range(1, 7)]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "access.log").write_text("".join(trails(range(5), *PAGES)))
    return lambda *words, home="home": CliRunner().invoke(main, ["--home", home, *words], catch_exceptions=False)


def problems(result):
    findings = json.loads(result.stdout)["findings"]
    return " ".join(f"{f['level']} {f['check']}: {f['finding']} {f['fix']}" for f in findings if f["level"] != "ok")


def test_init_writes_settings_and_snippets_and_may_be_run_again(run, tmp_path):
    said = run("init", "--url", "r.example/xmlui/", "--preset", "DSpace 6", "--proxy", "caddy", "--systemd").output
    assert '<script src="/p2pagent/widget.js"' in said
    assert "item-view.xsl" in said
    assert "reverse_proxy 127.0.0.1:8470" in (tmp_path / "home/Caddyfile").read_text()
    assert f'ReadWritePaths="{tmp_path}/home"' in (tmp_path / "home/p2pagent.service").read_text()
    file = tmp_path / "home/settings.toml"
    file.write_text(file.read_text().replace("#min_readers = 2", "min_readers = 3"))
    run("init", "--url", "https://new.example", "--log", "access.log")
    assert tomllib.loads(file.read_text()) == {
        "site_url": "https://new.example",
        "address": "https://new.example/p2pagent",
        "preset": "dspace6",
        "catalog_url": "https://r.example/oai/request",
        "follow": [str(tmp_path / "access.log")],
        "min_readers": 3,
    }


def test_a_second_init_keeps_the_address_that_peers_know(run, tmp_path):
    def again(url):
        tag = json.loads(run("init", "--url", url, "--json").stdout)["script_tag"]
        return tomllib.loads(file.read_text())["address"], tag.split('"')[1]

    file = tmp_path / "home/settings.toml"
    run("init", "--url", "r.example", "--prefix", "tips")
    assert again("r.example") == ("https://r.example/tips", "/tips/widget.js")
    assert again("s.example") == ("https://s.example/tips", "/tips/widget.js")
    file.write_text(file.read_text().replace("https://s.example/tips", "https://agent.example"))
    assert again("s.example") == ("https://agent.example", "/p2pagent/widget.js")


def test_settings_that_cannot_be_written_whole_stay_as_they_were(run, tmp_path):
    run("init", "--url", "r.example")
    before, limits = (tmp_path / "home/settings.toml").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            Home(tmp_path / "home").write_settings(before + b"min_readers = 3")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.glob("home/settings*")] == [before]


@pytest.mark.parametrize(
    "words", [["--url", "ftp://r"], ["--url", "r.example/?a"], ["--preset", "x"], ["--prefix", "a;b"]]
)
def test_a_bad_init_makes_no_home(run, tmp_path, words):
    assert run("init", "--url", "r.example", *words).exit_code == 1
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("lines", "preset", "said"),
    [
        (None, "eprints", "fault log: Cannot read"),
        (["what is this\n"], "eprints", "log_format"),
        (
            trails(range(5), *PAGES),
            "ojs",
            'matches the preset ojs. The addresses look like those of a known platform: set preset = "eprints"',
        ),
        (trails(range(5), *(f"/paper{page}" for page in PAGES), "/search"), "", "'^/paper/[^/]+/$'  6 paths"),
        (
            [line("10.0.0.1", n, "/1/") for n in range(30)],
            "eprints",
            "fault proxy: 100% of readers' requests come from 10.0.0.1",
        ),
        (trails(range(5), *PAGES, agent=None), "eprints", "warning user agents"),
        (trails(range(5), *PAGES, agent="-"), "eprints", "fault user agents"),
        (trails(range(5), *PAGES, second=int(time.time()) - START + 7200), "eprints", "fault clock"),
    ],
    ids=["missing", "format", "wrong preset", "no pattern", "proxy", "no agents", "empty agents", "clock"],
)
def test_doctor_names_what_is_wrong_with_a_log(run, tmp_path, lines, preset, said):
    run("init", "--url", "r.example", "--preset", preset, "--log", "site.log")
    if lines:
        (tmp_path / "site.log").write_text("".join(lines))
    assert said in problems(result := run("doctor", "--json"))
    assert result.exit_code == ("fault" in problems(result))


def test_doctor_passes_a_good_log_and_notices_a_catalogue_with_other_ids(run, tmp_path):
    run("init", "--url", "r.example", "--preset", "eprints", "--log", "access.log")
    assert run("doctor").exit_code == 0
    (tmp_path / "catalog.csv").write_text("document,title\nuid-1,One\n")
    run("catalog", "import", "catalog.csv")
    assert "fault catalogue: 100% of visits" in problems(run("doctor", "--json"))


@pytest.mark.slow
def test_doctor_finds_an_unreachable_peer_and_a_skewed_clock(run, agents, monkeypatch):
    a, b = agents("a").start(), agents("b")
    form_group(a, b)
    assert "peer" not in problems(run("doctor", "--json", home="b")).replace("peers get", "")
    now = time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now() + 600)
        assert "seconds behind this one" in problems(run("doctor", "--json", home="b"))
    a.stop()
    assert "fault peer: a is unreachable" in problems(run("doctor", "--json", home="b"))


def test_hiding_and_pinning(run):
    def listed():
        return [
            (found["document"], found["reason"])
            for found in json.loads(run("related", "/1/", "-n2", "--json").stdout)["results"]
        ]

    run("learn", "access.log")
    run("catalog", "hide", "/2/"), run("catalog", "pin", "/1/", "/6/")
    assert listed() == [("/6/", "pinned"), ("/3/", "readers")]
    assert "cannot be pinned" in run("catalog", "pin", "/1/", "/2/").stderr
    run("catalog", "hide", "/2/", "--undo"), run("catalog", "pin", "/1/", "/6/", "--undo")
    assert listed() == [("/2/", "readers"), ("/3/", "readers")]


def test_a_backup_restores_a_new_home_and_a_damaged_one(run, tmp_path):
    run("init", "--url", "r.example", "--preset", "eprints"), run("learn", "access.log")
    expected = run("related", "/1/").output
    assert run("backup", "saved").exit_code == 0
    assert (tmp_path / "saved").stat().st_mode & 0o077 == 0
    assert "exists already" in run("backup", "saved").stderr
    (tmp_path / "half").write_bytes((tmp_path / "saved").read_bytes()[:100_000])
    for bad in ("access.log", "half", "home/agent.sqlite"):
        assert "is damaged, or is not" in run("restore", bad).stderr
    (tmp_path / "home/agent.sqlite").write_bytes(b"ruined" * 999)
    for home in ("home", "new"):
        assert run("restore", "saved", home=home).exit_code == 0
        assert run("related", "/1/", home=home).output == expected
        assert 'already_learned": 30' in run("learn", "access.log", "--json", home=home).output


@pytest.mark.slow
def test_backup_and_restore_while_serving(agents, tmp_path):
    def related():
        return [found["document"] for found in a.get("/v1/related?document=/a")["results"]]

    def read(*pages):
        a.report(*({"reader": f"{n}{pages}", "document": page} for n in range(5) for page in pages))

    a, b = agents("a").start(), agents("b")
    form_group(a, b)
    read("/a", "/b")
    a.run("backup", tmp_path / "saved")
    read("/a", "/c")
    a.run("group", "remove", "b")
    eventually(lambda: len(related()) == 2)
    a.run("restore", tmp_path / "saved")
    eventually(lambda: related() == ["/b"])
    assert [member["name"] for member in a.json("group", "members")["members"]] == ["a"]
    eventually(lambda: read("/a", "/d") or sorted(related()) == ["/b", "/d"])
