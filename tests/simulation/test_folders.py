import asyncio
import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from p2pagent.cli.main import main
from p2pagent.simulation.loop import run_virtually
from tests.personal.lab import TOPICS, title, url


@pytest.fixture
def collections(tmp_path):
    rows = [
        {"owner": f"owner {owner}", "folder": [f"{topic} {owner}"], "url": url(topic, n), "title": title(topic, n)}
        for owner in range(3)
        for topic in TOPICS
        for n in range(3 * owner, 3 * owner + 4)
    ]
    (file := tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return file


def test_virtual_time_jumps_in_order():
    async def wake_after(seconds):
        await asyncio.sleep(seconds)
        return asyncio.get_running_loop().time()

    async def both():
        return [await each for each in asyncio.as_completed([wake_after(1e7), wake_after(1)])]

    assert run_virtually(both()) == pytest.approx([1, 1e7])


def test_a_simulation_that_can_never_go_on_says_so():
    with pytest.raises(RuntimeError, match="never go on"):
        run_virtually(asyncio.Event().wait())


def test_each_folder_is_offered_the_rest_of_its_topic(collections, tmp_path):
    out = tmp_path / "out.jsonl"
    words = ["simulate", "folders", "--collections", collections, "--suggestions", out, "--json"]
    figures = json.loads(CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False).output)
    assert (figures["agents"], figures["folders"], figures["suggestions"]) == (3, 9, 54)
    for line in map(json.loads, out.read_text().splitlines()):
        topic, owner = line["folder"][0].split()
        assert set(line["urls"]) == {url(topic, n) for n in range(10) if not 0 <= n - 3 * int(owner) < 4}
    assert not (tmp_path / "default-home").exists()


@pytest.mark.slow
def test_the_same_seed_gives_the_same_result_under_any_hash_seed(collections, tmp_path):
    results = set()
    for hash_seed in "12":
        words = [
            "simulate",
            "folders",
            "--collections",
            collections,
            "--suggestions",
            tmp_path / "out",
            "--rounds",
            "3",
        ]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        printed = subprocess.check_output([sys.executable, "-m", "p2pagent", *words], env=environment)
        results.add((printed, (tmp_path / "out").read_text()))
    assert len(results) == 1
