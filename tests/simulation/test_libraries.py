import asyncio
import json
import os
import re
import subprocess
import sys

import pytest

from p2pagent.simulation.libraries.federation import Federation
from p2pagent.simulation.libraries.workload import workload_of
from p2pagent.simulation.loading import load
from p2pagent.simulation.loop import run_virtually
from p2pagent.storage.handoffs import HandoffStore
from tests.support.cluster import dask_cluster

SMALL = "library --peers 3 --rounds 2 --set visits_per_peer=300 --set documents_per_peer=40"


@pytest.mark.slow
def test_a_federation_is_near_central_and_far_above_isolation(simulate, tmp_path):
    figures = simulate(SMALL)
    assert figures["federated"]["hit@20"] > 0.9 * figures["central"]["hit@20"] > 1.5 * figures["isolated"]["hit@20"]
    assert json.loads((tmp_path / "simulation-results/library.json").read_text()) == figures
    page = (tmp_path / "simulation-results/library.html").read_text()
    captions = re.findall("<figcaption>(.*?)<", page)
    assert {"hit@20", "Bytes sent by each peer", "The network and its communities"} <= set(captions)
    assert not re.search("<script|src=|href=", page)
    assert not (tmp_path / "default-home").exists()


@pytest.mark.parametrize("spread", ["random", pytest.param("clustered", marks=pytest.mark.slow)])
def test_your_own_visits_are_split_in_time(simulate, tmp_path, spread):
    """The early readers go from a to b, and the late ones from a to c, which must not be known beforehand."""
    trails = ["ab", "cd"] * 20 + ["ac"] * 5 + ["cd"] * 5
    rows = [
        f"r{n},{1e9 + 5000 * n + 60 * at},{name}" for n, trail in enumerate(trails) for at, name in enumerate(trail)
    ]
    (tmp_path / "visits.csv").write_text("\n".join(["reader,time,document", *rows]))
    figures = simulate(f"library --visits visits.csv --peers 2 --rounds 1 --set spread={spread}")
    assert (figures["workload"]["visits"], figures["workload"]["questions"]) == (80, 10)
    assert all(0.6 < figures[arm]["mrr@20"] <= 0.75 for arm in ("central", "federated"))  # b still leads from a


def test_too_few_visits_are_refused(simulate, tmp_path):
    (tmp_path / "visits.csv").write_text("reader,time,document\nr,1000000000,a\n")
    assert "too few visits" in simulate("library --visits visits.csv", fails=True)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_rows_converge_whatever_the_network_does(simulate, seed):
    """A failure's message names the seed."""
    figures = simulate(f"faults --seed {seed} --seeds 1 --peers 4 --set visits_per_peer=150")
    assert figures["rows"]["differing"] == 0 < figures["rows"]["sums"], f"seed {seed}"
    assert all(figures["faults"].values()), f"seed {seed}"


@pytest.mark.slow
def test_rows_that_differ_fail_the_run_and_name_the_seed(simulate):
    said = simulate("faults --seed 7 --seeds 1 --peers 3 --set visits_per_peer=60 --set skew_seconds=1500", fails=True)
    assert re.search(r"Seed 7: \d+ of \d+ sums differ", said)


@pytest.mark.slow
def test_in_a_large_group_a_library_follows_its_partners_and_few_others():
    sizes = {"peers": 12, "rounds": 1, "kin": 1, "visits_per_peer": 100, "documents_per_peer": 10, "crossing": 0.1}
    ((_, scenario),) = load("scale").changed(sizes | {"refresh_peers": 5}).points()
    federation = Federation(workload_of(scenario), scenario)

    async def live():
        await federation.play(1)
        for _ in range(4):
            federation.network.calls.clear()
            await federation.refresh()
            assert federation.network.calls.total() <= 12 * 5
            await asyncio.sleep(300)

    run_virtually(live())
    workload = federation.workload
    site = workload.owner[workload.visits.document]
    for peer in range(12):
        reached = site[1:][workload.handed_off[1:] & (site[:-1] == peer)].tolist()
        partners = {federation.agent(other).node.id for other in reached if reached.count(other) > 1}
        copied = federation.agent(peer).documents.count_listed().keys() - {""}
        assert partners <= copied
        assert len(copied) <= max(5, len(HandoffStore(federation.agent(peer).database).partners(2))) < 11


@pytest.mark.slow
def test_hand_offs_share_messages():
    ((_, scenario),) = load("library").changed({"peers": 4, "rounds": 1, "visits_per_peer": 200}).points()
    federation = Federation(workload_of(scenario), scenario)
    run_virtually(federation.play(1))
    assert federation.network.calls.total() < federation.workload.handed_off.sum() / 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "faults --seeds 1 --peers 3 --set visits_per_peer=100",
        "folders --peers 4 --rounds 3 --set topics=4 --set attention=0.5 --jobs 1",
    ],
)
def test_the_same_seed_gives_the_same_bytes_under_any_hash_seed(tmp_path, words):
    def written(hash_seed):
        command = [sys.executable, "-m", "p2pagent", "simulate", *words.split(), "--out", tmp_path / hash_seed]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True, capture_output=True)
        return {file.name: file.read_text() for file in (tmp_path / hash_seed).iterdir()}

    assert written("1") == written("2")


@pytest.mark.slow
def test_local_cores_and_a_dask_cluster_give_what_one_process_gives(simulate):
    words = f"{SMALL} --rounds 1 --seeds 2 --sweep handed_off=1,0.1 --set compare=federated"
    alone = simulate(words, "--jobs", 1)
    every, rare = (point["estimates"]["federated"]["hit@20"] for point in alone["points"])
    assert every["mean"] > rare["mean"]
    assert every["margin"] > 0
    assert simulate(words, "--jobs", 2) == alone
    with dask_cluster() as scheduler:
        assert simulate(words, "--scheduler", scheduler) == alone


@pytest.mark.slow
def test_real_processes_give_what_virtual_time_gives(simulate):
    words = f"{SMALL} --set compare=federated --set min_readers=1"
    assert simulate(words, "--processes")["federated"] == pytest.approx(simulate(words)["federated"], abs=0.02)


def test_real_processes_refuse_what_they_cannot_do(simulate):
    assert "at most 24 peers" in simulate("scale --processes", fails=True)
    assert "faults cannot be arranged" in simulate("library --processes --set loss=0.1", fails=True)
