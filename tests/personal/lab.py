"""A few made-up topics, and agents on a network in memory that are driven through the Python interface."""

import asyncio
import json

import msgpack

from p2pagent import Bookmarks
from p2pagent.network import envelope
from p2pagent.peers.tasks import Tasks
from p2pagent.settings import Settings
from p2pagent.simulation.loop import VirtualLoop
from p2pagent.simulation.network import Network

TOPICS = {
    "bees": "honey hive queen swarm pollen beekeeping apiary nectar",
    "stars": "telescope galaxy nebula orbit comet astronomy eclipse quasar",
    "bread": "sourdough flour yeast crust baking dough oven loaf",
}


def url(topic, number):
    return f"https://{topic}.example/{number}"


def title(topic, number):
    words = TOPICS[topic].split()
    return " ".join(words[(number * 3 + step * (1 + number % 3)) % len(words)] for step in range(4))


def lines(folders):
    """JSON lines from {folder: (topic, numbers)}."""
    rows = [
        {"folder": path, "url": url(topic, number), "title": title(topic, number)}
        for path, (topic, numbers) in folders.items()
        for number in numbers
    ]
    return "".join(json.dumps(row) + "\n" for row in rows)


class Person(Bookmarks):
    def __init__(self, lab, name, database=None):
        super().__init__(**lab.settings)
        self.lab, self.name = lab, name
        self.membership = lab.network.start(name, self.home.settings, database)
        self.id = self.agent.node.id

    def converse(self, conversation):
        return self.lab.loop.run_until_complete(conversation)

    def keep(self, folder, topic, numbers):
        for number in numbers:
            self.add(url(topic, number), folder, title(topic, number))

    def suggested(self, folder=()):
        return [each.url for each in self.suggestions(folder)]

    def trust(self, folder):
        return {each.member: each.trust for each in self.community(folder)}

    def restarted(self):
        return Person(self.lab, self.name, self.agent.node.database)


class Lab:
    def __init__(self, names, **settings):
        self.settings, self.network, self.loop = settings, Network(), VirtualLoop()
        self.people = [Person(self, name) for name in names]
        self.network.form_group("Lab", names, "personal")
        self.opened = []  # (sender, recipient, plaintext) of every envelope
        self.network.taps.append(self._open)

    def _open(self, sender, recipient, data):
        identity = self.network.members[recipient].node.directory.identity
        self.opened.append((sender, recipient, envelope.parse(data).open(identity)))

    def messages(self, sender, kind):
        """(recipient, message) for each of a kind that one person sent."""
        sent = [(to, msgpack.unpackb(body)) for by, to, body in self.opened if by == sender]
        return [(to, message) for to, message in sent if message["type"] == kind]

    def admit(self, name, kind="personal", settings=None):
        member = self.network.start(name, settings or Settings()) if kind == "library" else Person(self, name)
        membership, founder = getattr(member, "membership", member), self.people[0].membership
        invitation = founder.groups.invite(founder.node.directory.find_group(None).group, 60)
        self.loop.run_until_complete(membership.groups.join(invitation, membership.groups.card(kind, name)))
        self.loop.run_until_complete(founder.flush())
        return member

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.loop.close()


def serving(lab, seconds, people=None):
    """Let the agents' background work run for a while."""

    async def run():
        tasks = [Tasks() for _ in people or lab.people]
        for person, own in zip(people or lab.people, tasks, strict=True):
            person.agent.keep_up(own)
            person.membership.keep_in_touch(own)
        await asyncio.sleep(seconds)
        for own in tasks:
            await own.close()

    lab.loop.run_until_complete(run())
