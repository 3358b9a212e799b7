"""Real agent processes on loopback."""

import subprocess
import time
from contextlib import ExitStack
from random import Random

import pytest
from pytest import approx

from p2pagent import Library
from tests.support.logs import trails
from tests.support.network import UNBOUNDED, read, sums_of
from tests.support.processes import eventually, form_group

pytestmark = pytest.mark.slow


def held_by(*libraries, at=None):
    """Their servers wait meanwhile, or a row might name a document that came after the names were read."""
    with ExitStack() as stack:
        for library in libraries:
            stack.enter_context(library.home.database.transaction())
        return sums_of(*(library.agent for library in libraries), at=at)


def test_three_processes_hold_the_central_sums_although_one_is_killed(agents, network):
    peers = [agents(name, site_url=f"https://{name}.example", **UNBOUNDED).start() for name in "abc"]
    form_group(*peers)
    eventually(lambda: all(len(peer.json("group", "members")["members"]) == 3 for peer in peers))
    ids = [peer.json("status")["id"] for peer in peers]
    network.now = time.time()  # the processes' clock
    central, random, start = network.add("central", **UNBOUNDED), Random(1), network.now - 90_000
    for reader in range(30):
        numbers = random.sample(range(18), random.randint(2, 7))
        read(central, str(reader), [f"/d{number}" for number in numbers], start + reader)
        for step, number in enumerate(numbers):
            here, before, now = number % 3, numbers[max(step - 1, 0)] % 3, start + reader + 60 * step
            url = f"https://{'abc'[here]}.example/d{number}"
            if before != here:
                url += f"?p2pagent={ids[before]}.{random.randbytes(16).hex()}"
                peers[before].report({"reader": f"{before}:{reader}", "time": now, "leaving": url})
            peers[here].report({"reader": f"{here}:{reader}", "time": now, "url": url})
        if reader in (10, 20):
            peers[1].stop(kill=True)
            peers[1].start()

    expected = sums_of(central, at=start + 1000)
    libraries = [Library(peer.home) for peer in peers]
    assert len(expected) > 100
    eventually(lambda: held_by(*libraries, at=start + 1000) == approx(expected, rel=1e-4))

    peers[0].run("group", "remove", "c")
    eventually(lambda: [member["name"] for member in peers[1].json("group", "members")["members"]] == ["a", "b"])
    eventually(lambda: all(int(target[2:]) % 3 != 2 for _, target in held_by(libraries[1])))


def test_serve_follows_a_log_across_a_kill(agents, tmp_path):
    (log := tmp_path / "access.log").write_text("".join(trails(range(5), "/a", "/b")))
    agent = agents("a").start("--follow", log)
    assert eventually(lambda: agent.get("/v1/related?document=/a")["results"])[0]["document"] == "/b"
    second = subprocess.run(agent.command("serve"), capture_output=True, text=True)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    agent.stop(kill=True)
    log.rename(tmp_path / "access.log.1")
    log.write_text("".join(trails(range(5), "/c", second=120)))
    agent.start("--follow", log)
    eventually(lambda: len(agent.get("/v1/related?document=/a")["results"]) == 2)
    assert agent.json("status")["lines"] == {"learned": 15}
