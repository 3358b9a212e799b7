"""The experiment `library` with each agent a real process on loopback, driven as its operator and site would."""

import asyncio
import os
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from math import isnan
from pathlib import Path
from random import SystemRandom
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp

from p2pagent.documents.visits import ACTIONS
from p2pagent.errors import UserError
from p2pagent.evaluation.measures import LIST_LENGTH
from p2pagent.peers.directory import Directory
from p2pagent.progress import Progress
from p2pagent.settings import text
from p2pagent.simulation.demo.agents import loopback_settings
from p2pagent.simulation.libraries.comparing import compared, described, quality
from p2pagent.simulation.libraries.federation import site_name, token_of
from p2pagent.simulation.libraries.workload import Report, Workload, workload_of
from p2pagent.simulation.results import Figures, Result, Steps
from p2pagent.simulation.scenario import NO_FAULTS, Scenario
from p2pagent.storage.database import Database
from p2pagent.storage.home import Home
from p2pagent.storage.peers import PeerStore
from p2pagent.storage.rows import RowStore

MOST_PROCESSES = 24  # each takes about 100 MB
_EVENTS_AT_ONCE = 2000
_REFRESH_SECONDS = 1.0
_QUIET_SECONDS = 4  # with no change in any store, after which rows have been fetched
_PATIENCE_SECONDS = 900


def check(scenario: Scenario) -> None:
    if scenario.experiment != "library":
        raise UserError(f"--processes runs the experiment library, and this scenario's is {scenario.experiment}.")
    if scenario.faults != NO_FAULTS:
        raise UserError("--processes has a real network, on which the scenario's faults cannot be arranged.")
    if scenario.peers > MOST_PROCESSES:
        raise UserError(f"--processes runs at most {MOST_PROCESSES} peers, not {scenario.peers}; lower --peers.")


async def run(scenario: Scenario, progress: Progress) -> Result:
    workload, arms = workload_of(scenario), dict.fromkeys(scenario.reading.compare)
    figures, steps = Figures(), Steps(progress, len(arms) * (scenario.rounds + 2))
    for arm in arms:
        own = workload.arranged(arm)
        async with AsyncExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="p2pagent-simulation-")))
            client = await stack.enter_async_context(aiohttp.ClientSession(raise_for_status=True))
            agents = [_Process(folder, peer, scenario, client, stack) for peer in range(own.peers)]
            await _start(agents, grouped=arm == "federated")
            steps()
            for number in range(1, scenario.rounds + 1):
                await asyncio.gather(*(agents[each.peer].report(each, agents) for each in own.reports(number)))
                steps()
            await _until_quiet(agents)
            await asyncio.gather(*(agent.restart() for agent in agents))
            figures[arm] = quality(own, await _lists(own, agents))
            steps()
    return Result(compared(figures) | described(workload))


class _Process:
    def __init__(
        self, folder: Path, peer: int, scenario: Scenario, client: aiohttp.ClientSession, stack: AsyncExitStack
    ) -> None:
        self.name, self.site = site_name(peer), f"https://library{peer + 1}.example"
        self._home, self._client, self._stack = folder / str(peer), client, stack
        fixed = {"name": self.name, "site_url": self.site, "refresh_seconds": _REFRESH_SECONDS, "tune_days": 0}
        settings = scenario.agent_settings.updated(loopback_settings() | fixed)
        self._public = settings.serving.reached_at
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(text.PREFIX)}
        self._environment = inherited | text.as_environment(settings)
        self.database: Database = Home(self._home).database
        stack.callback(self.database.close)
        self.id = Directory(self.database, SystemRandom()).id

    async def _spawn(self, *words: str) -> asyncio.subprocess.Process:
        command = sys.executable, "-m", "p2pagent", "--home", str(self._home), *words
        process = await asyncio.create_subprocess_exec(*command, env=self._environment, stdout=asyncio.subprocess.PIPE)
        self._stack.push_async_callback(_stop, process)
        return process

    async def command(self, *words: str) -> str:
        process = await self._spawn(*words)
        printed, _ = await process.communicate()
        if process.returncode:
            raise UserError(f"`{' '.join(words[:2])}` failed at {self.name}.")
        return printed.decode().strip()

    async def serve(self) -> None:
        process = self._server = await self._spawn("serve")
        assert process.stdout
        async for line in process.stdout:
            if b"/?token=" in line:
                self._owner, self._token = line.decode().split()[-1].split("/?token=")
                return
        raise UserError(f"{self.name} stopped before it served.")

    async def restart(self) -> None:
        """A server starts with lists of all that it has learned, where a running one rests between builds."""
        await _stop(self._server)
        await self.serve()

    async def report(self, report: Report, agents: Sequence["_Process"]) -> None:
        visits = report.visits
        events: list[dict[str, Any]] = [
            {"reader": visits.readers[reader], "time": time, "document": visits.documents[document]}
            | {"action": ACTIONS[action], "rating": None if isnan(rating) else rating}
            for reader, time, document, action, rating in zip(
                *(c.tolist() for c in (visits.reader, visits.time, visits.document, visits.action, visits.rating)),
                strict=True,
            )
        ]
        for at, move, issuer in report.arrived:
            events[at]["url"] = _link(agents[issuer], self, move)
        events += [{"reader": r, "time": t, "leaving": _link(self, agents[to], move)} for r, t, move, to in report.left]
        headers = {"Authorization": f"Bearer {self._token}"}
        for start in range(0, len(events), _EVENTS_AT_ONCE):
            body = {"visits": events[start : start + _EVENTS_AT_ONCE]}
            async with self._client.post(f"{self._owner}/v1/visits", json=body, headers=headers):
                pass

    async def recommend(self, trail: list[str]) -> list[str]:
        query = [("n", str(LIST_LENGTH)), *(("document", name) for name in trail)]
        async with self._client.get(f"{self._public}/v1/recommend", params=query) as reply:
            return [result["document"] for result in (await reply.json())["results"]]


def _link(issuer: _Process, destination: _Process, move: int) -> str:
    return f"{destination.site}/?p2pagent={issuer.id}.{token_of(move).hex()}"


async def _stop(process: asyncio.subprocess.Process) -> None:
    if process.returncode is None:
        process.kill()
    await process.wait()


async def _start(agents: Sequence[_Process], grouped: bool) -> None:
    await asyncio.gather(*(agent.serve() for agent in agents))
    if grouped:
        founder, *others = agents

        async def join(agent: _Process) -> None:
            await agent.command("group", "join", await founder.command("group", "invite"), "--kind", "library")

        await founder.command("group", "create", "Simulated", "--kind", "library")
        await asyncio.gather(*map(join, others))
        await _until_quiet(agents)


async def _until_quiet(agents: Sequence[_Process]) -> None:
    before = None
    for _ in range(_PATIENCE_SECONDS // _QUIET_SECONDS):
        state = [(RowStore(agent.database).revision(), PeerStore(agent.database).waiting()) for agent in agents]
        if state == before and not any(waiting for _, waiting in state):
            return
        before = state
        await asyncio.sleep(_QUIET_SECONDS)
    raise UserError(f"The agents were still busy after {_PATIENCE_SECONDS} seconds; try a smaller scenario.")


async def _lists(workload: Workload, agents: Sequence[_Process]) -> list[list[str]]:
    names = workload.visits.documents
    return [
        await agents[workload.owner[q.trail[-1]]].recommend([names[d] for d in q.trail]) for q in workload.questions
    ]
