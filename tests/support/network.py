"""Library agents in one process, on a clock and a network that the test controls.

Here a test sets the time, and a call succeeds or fails at once, on any event loop. For delays, timeouts and
background tasks there is `p2pagent.simulation.network`, which needs the virtual loop.
"""

import asyncio
from random import Random

from p2pagent.documents.ids import Token
from p2pagent.documents.visits import Batch, Visit, stable_reader
from p2pagent.library.agent import LibraryAgent
from p2pagent.network.wire import Unreachable
from p2pagent.peers.membership import Membership
from p2pagent.peers.world import World
from p2pagent.settings import Settings
from p2pagent.storage.database import Database

NOW = 1_800_000_000.0
UNBOUNDED = {"row_limit": 0, "reader_cap": 0, "min_readers": 1}


class Network:
    def __init__(self, seed=0):
        self.now = NOW
        self.random = Random(seed)
        self.agents = {}
        self.down = set()
        self.loss = 0.0  # of requests, and again of replies
        self.carried = []  # (recipient, envelope)

    def add(self, name, database=None, **settings):
        settings = Settings().updated({"name": name, "site_url": f"https://{name}.example", **settings})
        world = World(self, lambda: self.now, self.random)
        agent = LibraryAgent(Membership(database or Database(), settings, world), settings)
        self.agents[agent.node.id] = agent
        return agent

    def group(self, *names, **settings):
        founder, *others = agents = [self.add(name, **settings) for name in names]
        self.found(founder, *others)
        return agents

    def found(self, founder, *others, name="Group"):
        groups = founder.membership.groups
        group = groups.create(name, groups.card("library")).group
        for other in others:
            self.join(other, groups.invite(group, 60))
        self.settle()
        return group

    def join(self, agent, invitation):
        return asyncio.run(agent.membership.groups.join(invitation, agent.membership.groups.card("library")))

    async def send(self, to, envelope):
        if to.id in self.down or self.random.random() < self.loss:
            raise Unreachable("lost")
        self.carried.append((to.id, envelope))
        reply = self.agents[to.id].node.receive(envelope)
        if self.random.random() < self.loss:
            raise Unreachable("the reply was lost")
        return reply

    def flush(self):
        async def flush_all():
            for agent in self.agents.values():
                if agent.node.id not in self.down:
                    await agent.membership.flush()

        asyncio.run(flush_all())

    def settle(self):
        up = [agent for agent in self.agents.values() if agent.node.id not in self.down]
        for _ in range(200):
            if not any(agent.node.store.waiting().keys() - self.down for agent in up):
                return
            self.flush()
        raise AssertionError("the outboxes do not empty")

    def refresh(self):
        for agent in self.agents.values():
            for peer in agent.libraries().values():
                asyncio.run(agent.publishing.refresh(peer))

    def walk(self, reader, stops, start=NOW - 100_000, pause=60, after_each=lambda: None):
        """`stops` are (agent, document), and every move between agents is handed off."""
        previous = None
        for step, (agent, document) in enumerate(stops):
            time, token = start + step * pause, None
            if previous not in (None, agent):
                token = Token(previous.node.id, self.random.randbytes(16))
                previous.depart(stable_reader(reader), time, agent.node.id, token.value)
            agent.learn(Batch.of([Visit(stable_reader(reader), time, document, token=token)]))
            previous = agent
            after_each()


def read(agent, reader, documents, start=NOW - 100_000, pause=60):
    visits = [Visit(stable_reader(reader), start + step * pause, name) for step, name in enumerate(documents)]
    return agent.learn(Batch.of(visits))


def sums_of(*agents, at=None):
    """{(source, target): weight} of the agents' own rows, without popularity, all faded to one time."""
    found = {}
    for agent in agents:
        agent.reconcile()
        names = {document.number: document.name for document in agent.documents.every()}
        sums = agent.memory.rows.read(agent.documents.numbers_of(""))
        weights = sums.weight if at is None else sums.weight_at(at, agent.memory.rule)
        for source, target, weight in zip(sums.source.tolist(), sums.target.tolist(), weights.tolist(), strict=True):
            if source != target:
                found[names[source], names[target]] = weight
    return found


def related(agent, document, count=10):
    snapshot = agent.snapshot()
    return [result.document for result in snapshot.results(snapshot.related(document, count))]


def dump(database):
    """All that a database holds."""
    tables = database.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {table: database.rows(f"SELECT * FROM {table}") for table in tables}
