"""Library agents on the simulator's network, with a clock that the test sets and calls that take no time."""

import asyncio
from random import Random

from p2pagent.documents.ids import Token
from p2pagent.documents.visits import Batch, Visit, stable_reader
from p2pagent.library.agent import LibraryAgent
from p2pagent.network.wire import Unreachable
from p2pagent.settings import Settings
from p2pagent.simulation import network as simulated
from p2pagent.simulation.libraries.federation import named_sums
from p2pagent.simulation.scenario import Faults

NOW = simulated.EPOCH
UNBOUNDED = {"row_limit": 0, "reader_cap": 0, "min_readers": 1}


class Network(simulated.Network):
    """Since nothing waits, it runs on any event loop."""

    def __init__(self, seed=0):
        super().__init__(seed)
        self.now, self.random = NOW, Random(f"{seed} readers")
        self.agents = {}  # by id
        self.down = set()  # ids
        self.loss = 0.0  # of requests, and again of replies
        self.carried = []  # (recipient's id, envelope)

    def clock(self, skew=0):
        return self.now

    async def carry(self, sender, to, envelope):
        self.faults, self.away = Faults(delay_seconds=0, loss=self.loss), {self.names[each] for each in self.down}
        return await super().carry(sender, to, envelope)

    async def _time_out(self):
        raise Unreachable("lost")

    def _receive(self, recipient, envelope):
        self.carried.append((member := self.members[recipient].node.id, envelope))
        return self.agents[member].node.receive(envelope)

    def add(self, name, database=None, **settings):
        settings = Settings().updated({"name": name, "site_url": f"https://{name}.example", **settings})
        agent = LibraryAgent(self.start(name, settings, database), settings)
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
    return {(a, b): weight for agent in agents for (a, b), weight in named_sums(agent, at).items() if a != b}


def related(agent, document, count=10):
    snapshot = agent.snapshot()
    return [result.document for result in snapshot.results(snapshot.related(document, count))]


def dump(database):
    """All that a database holds."""
    tables = database.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {table: database.rows(f"SELECT * FROM {table}") for table in tables}
