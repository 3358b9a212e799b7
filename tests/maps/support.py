"""Made-up documents on a few topics, and map agents on a network in memory."""

from random import Random

from p2pagent.formats.catalog import Record
from p2pagent.library import curating
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.catalog import import_records
from p2pagent.mapping.agent import MapAgent
from p2pagent.settings import Settings
from p2pagent.simulation.loop import run_virtually
from p2pagent.simulation.network import Network

TOPICS = {
    "bees": "honey hive queen swarm pollen apiary nectar drone wax comb",
    "stars": "telescope galaxy nebula orbit comet eclipse quasar planet pulsar meteor",
    "bread": "sourdough flour yeast crust baking dough oven loaf rye crumb",
    "ships": "harbour keel mast anchor rudder cargo hull sail voyage deck",
    "music": "violin chord melody rhythm choir sonata tempo organ flute fugue",
    "rocks": "granite basalt quartz magma fossil shale marble slate mineral crystal",
}
FILLER = "the of and study results method new"


def records(topic, count, first=0):
    made = []
    for number in range(first, first + count):
        random = Random(f"{topic} {number}")
        words = random.sample(TOPICS[topic].split(), 6)
        text = " ".join([*words[2:], *random.sample(FILLER.split(), 5)])
        url = f"https://{topic}.example/{number}"
        made.append(Record(f"{topic}-{number}", " ".join(words[:2]), text, [topic], url))
    return made


def collection(count=20, topics=TOPICS):
    return [record for topic in topics for record in records(topic, count)]


def topic_of(document):
    return document.partition("-")[0]


class Federation:
    def __init__(self):
        self.network, self.agents = Network(), {}

    def add(self, name, held=(), grid=None, **settings):
        settings = Settings().updated({"name": name, **settings})
        membership = self.network.start(name, settings)
        library = LibraryAgent(membership, settings)
        agent = self.agents[name] = MapAgent(membership.node, settings, library.snapshot)
        agent.library = library
        if held:
            import_records(agent.node.database, held)
            agent.keepers["catalog"].build(grid)
        return agent

    def group(self, *names):
        self.network.form_group("Group", names or list(self.agents), "library")


def gathered(agent, public=False):
    run_virtually(agent.gathering.refresh(at_once=True))
    return agent.reading(public)


def search(agent, text, count=10):
    return run_virtually(agent.reading(public=False).search(text, count))


def hide(agent, name):
    curating.hide(agent.library, agent.library.snapshot().shelf, name)
