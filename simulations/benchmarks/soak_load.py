"""What happens during the soak: readers, owners, log rotation, and agents that stop, are killed and come back."""

import json
import time
from collections import Counter
from itertools import cycle
from random import Random
from urllib.parse import urlencode

from simulations.benchmarks.inputs import Inputs, write_lines
from tests.support.logs import START, line
from tests.support.processes import Agent, form_group, request

DOCUMENTS, LINKS, TOPICS = 150, 120, 8
TICK_SECONDS = 3
READERS_A_TICK = 8
OUTAGE_TICKS = 40  # one agent is away for the first half of each such period
SETTINGS = {"keep_days": 5.0, "keep_visits": 5000, "row_limit": 20, "tune_days": 0.0}
SETTINGS |= {"refresh_seconds": 30.0, "sync_seconds": 120.0, "map_refresh_seconds": 60.0, "collect_seconds": 20.0}


def answered(url, body=None, headers=()):
    status, _, content = request(url, body, headers)
    assert status < 300, (url, status, content)
    return content


def as_owner(agent, path, body=None):
    return answered(agent.owner_address + path, body, {"Authorization": f"Bearer {agent.token}"})


class Load:
    def __init__(self, folder, stack, calendar):
        self.done, self._calendar, self._random, self._inputs = Counter(), calendar, Random(), Inputs(TOPICS)
        self._libraries = [self._library(folder, name) for name in ("steady-library", "library-2", "library-3")]
        self._people = [self._person(folder, name) for name in ("steady-person", "person-2")]
        self._agents = self._libraries + self._people
        for agent in self._agents:
            stack.callback(agent.stop)
            agent.start()
        form_group(*self._agents)
        for agent in self._agents:
            agent.id = agent.json("status")["id"]
        for person in self._people:
            person.run("bookmarks", "share", "Part 0")
        self._restless = cycle(agent for agent in self._agents if not agent.home.name.startswith("steady"))
        self._tick, self._due = 0, time.monotonic()

    def _library(self, folder, name):
        site, log = f"https://{name}.example", folder / f"{name}.log"
        tunes = {"tune_days": 20.0} if name.startswith("steady") else {}
        agent = Agent(folder / name, name=name, site_url=site, follow=[str(log)], **SETTINGS | tunes)
        agent.site, agent.log = site, log
        log.touch()
        agent.run("catalog", "import", write_lines(folder / "records", self._inputs.records(DOCUMENTS, 40, site)))
        agent.run("map", "build", "--size", "4x4")
        return agent

    def _person(self, folder, name):
        agent = Agent(folder / name, name=name, **SETTINGS)
        agent.run("bookmarks", "import", write_lines(folder / "links.jsonl", self._inputs.links(LINKS)))
        return agent

    def present(self, agents=None):
        return [agent for agent in agents or self._agents if agent.process]

    def run_until(self, moment):
        while self._due < moment:
            time.sleep(max(self._due - time.monotonic(), 0))
            self._due, self._tick = self._due + TICK_SECONDS, self._tick + 1
            self._come_and_go()
            self._read()
            for library in self.present(self._libraries):
                self._ask(library)
                if self._tick % 100 == 0:
                    library.log.replace(f"{library.log}.1")
                    library.log.touch()
            for person in self.present(self._people):
                self._file(person)

    def _come_and_go(self):
        if self._tick % OUTAGE_TICKS == 1:
            killed = bool(self._tick // OUTAGE_TICKS % 2)
            self._away = next(self._restless)
            self._away.stop(kill=killed)
            self.done["kills" if killed else "stops"] += 1
        elif self._tick % OUTAGE_TICKS == OUTAGE_TICKS // 2:
            self._away.start()

    def _read(self):
        """Each reader is new, and reads at one library and then at another. Logs are written even with no agent."""
        for _ in range(READERS_A_TICK):
            address = "10.{}.{}.{}".format(*self._random.randbytes(3))
            here, there = self._random.sample(self._libraries, 2)
            before, after = self._inputs.trail(DOCUMENTS), self._inputs.trail(DOCUMENTS)
            after[0] += f"?p2pagent={here.id}.{self._random.randbytes(16).hex()}"
            self._visit(here, address, before, self._calendar() - 2 * len(before))
            self._beacon(here, address, url=here.site + before[-1], leaving=there.site + after[0])
            self._visit(there, address, after, self._calendar() + 1)

    def _visit(self, library, address, pages, first):
        with library.log.open("a") as log:
            for step, page in enumerate(pages):
                log.writelines(line(address, first + 2 * step - START, target) for target in (page, "/site.css"))
        self.done["log lines"] += 2 * len(pages)
        self._beacon(library, address, url=library.site + pages[0])

    def _beacon(self, library, address, **beacon):
        if library.process:
            answered(f"{library.address}/v1/beacon", beacon, {"X-Forwarded-For": address})
            self.done["beacons"] += 1

    def _ask(self, library):
        trail = self._inputs.trail(DOCUMENTS)
        asked = urlencode([("document", page) for page in trail])
        ticket = json.loads(answered(f"{library.address}/v1/widget?{asked}"))["ticket"]
        if ticket:
            self._beacon(library, "10.0.0.1", url=library.site + trail[0], ticket=ticket)
        paths = [f"/v1/related?{asked}", f"/v1/recommend?{asked}", "/ready"]
        if self._tick % 10 == 0:
            words = urlencode({"q": self._inputs.topic_name(self._random.randrange(TOPICS))})
            paths += [f"/v1/similar?{asked}", "/v1/top", "/v1/clusters", "/map", f"/v1/search?{words}"]
            as_owner(library, "/library")
        for path in paths:
            answered(library.address + path)
        self.done["queries"] += len(paths) + 1

    def _file(self, person):
        folder = "/".join(self._inputs.folder(self._random.randrange(TOPICS)))
        as_owner(
            person, "/bookmarks/move", urlencode({"link": self._random.randint(1, LINKS), "path": folder}).encode()
        )
        self.done["links moved"] += 1

    def faults(self):
        """Flat figures mean nothing unless the agents did their work."""
        faults = [
            f"{a.home.name} logged {a.errors.read_text()}" for a in self._agents if "Traceback" in a.errors.read_text()
        ]
        library, person = self._libraries[0], self._people[0]
        self.done["visits learned at the steady library"] = library.json("status")["lines"].get("learned", 0)
        metrics = as_owner(library, "/metrics").decode().splitlines()
        traced = [float(each.split()[-1]) for each in metrics if each.startswith("p2pagent_peer_sent_visits")]
        self.done["visits that it forwarded"] = int(sum(traced))
        self.done["suggestions for the steady person"] = len(person.json("bookmarks", "suggestions")["suggestions"])
        return faults + [f"no {what}" for what, count in self.done.items() if not count]
