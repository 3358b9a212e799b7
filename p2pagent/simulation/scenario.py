"""What a scenario file may say: each key with its default, its bounds and its meaning."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from p2pagent.settings import Settings

Arm = Literal["central", "federated", "isolated"]
Experiment = Literal["library", "faults", "bookmarks", "folders", "suggestions", "misbehaviour"]


def _share(description: str, most: float = 1) -> Meta:
    return Meta(ge=0, le=most, description=description)


class Reading(Struct, frozen=True):
    """The libraries' workload"""

    visits: Annotated[str, Meta(description="A visit table or an access log. Empty: made-up readers.")] = ""
    spread: Annotated[
        Literal["random", "uneven", "clustered"],
        Meta(description="Documents go to peers at random, in Zipf-sized shares, or with those read together."),
    ] = "random"
    handed_off: Annotated[float, _share("The share of moves between servers that carry a token.")] = 1.0
    held_out: Annotated[
        float, Meta(ge=0.01, le=0.9, description="The latest share of trails, which is predicted and not learned.")
    ] = 0.2
    questions: Annotated[int, Meta(ge=1, le=1_000_000, description="The most next documents to predict.")] = 20_000
    compare: Annotated[tuple[Arm, ...], Meta(min_length=1, description="The arrangements to run.")] = (
        "central",
        "federated",
        "isolated",
    )
    every_round: Annotated[bool, Meta(description="Fetch rows and measure after each round, or only the last.")] = True
    visits_per_peer: Annotated[int, Meta(ge=50, le=1_000_000, description="Made up: visits to learn.")] = 2000
    documents_per_peer: Annotated[int, Meta(ge=10, le=100_000, description="Made up: documents.")] = 100
    crossing: Annotated[float, _share("Made up: the share of moves that leave a document's home collection.")] = 0.2
    kin: Annotated[
        int, Meta(ge=1, le=10_000, description="Made up: the collections to which one collection's links lead.")
    ] = 5


class Folders(Struct, frozen=True):
    """The personal agents' workload"""

    collections: Annotated[
        str, Meta(description="JSON lines of owner, folder, url and title. Empty: made-up collections.")
    ] = ""
    topics: Annotated[int, Meta(ge=2, le=1000, description="Made-up topics; in `bookmarks`, folders.")] = 30
    links_per_topic: Annotated[int, Meta(ge=4, le=1000, description="Links that there are on each.")] = 30
    folders_per_owner: Annotated[int, Meta(ge=1, le=100, description="Made up: topics of each owner.")] = 3
    withheld: Annotated[
        float, Meta(ge=0.05, le=0.9, description="The share of links that an owner lacks, and would accept.")
    ] = 0.4
    attention: Annotated[float, _share("The chance that an owner looks at suggestions in a round.")] = 0.2
    panel: Annotated[
        int, Meta(ge=1, description="In `folders`: the owners who are measured, and who ask everyone in the rival run.")
    ] = 10_000
    skip_unseen: Annotated[
        bool, Meta(description="In the rival run: count, but do not send, questions whose answers no one would see.")
    ] = True
    changed: Annotated[float, _share("In `bookmarks`: the most of a collection that is deleted or moved.", 0.9)] = 0.35


class Faults(Struct, frozen=True):
    """What goes wrong"""

    delay_seconds: Annotated[float, _share("The time that a message takes.", 10)] = 0.02
    jitter_seconds: Annotated[float, _share("Up to this much more, at random.", 10)] = 0.0
    loss: Annotated[float, _share("The share of requests, and of replies, that are lost.", 0.6)] = 0.0
    duplication: Annotated[float, _share("The share of requests that arrive a second time.")] = 0.0
    reordering: Annotated[float, _share("The share that time out, and arrive after later ones.", 0.6)] = 0.0
    partition_rounds: Annotated[
        tuple[Annotated[int, Meta(ge=1)], ...], Meta(description="Rounds, from 1, in which the group is cut in halves.")
    ] = ()
    churn: Annotated[float, _share("The chance that a peer is away for a round.")] = 0.0
    restart: Annotated[float, _share("The chance that a peer is killed and started again in a round.")] = 0.0
    skew_seconds: Annotated[float, _share("Each peer's clock is off by up to this much.", 86_400)] = 0.0


NO_FAULTS = Faults()


class Cheating(Struct, frozen=True):
    """In `misbehaviour`"""

    fakes: Annotated[
        int, Meta(ge=10, le=1_000_000, description="Faked visits. Each cheat is also run with a tenth as many.")
    ] = 10_000
    junk_per_folder: Annotated[int, Meta(ge=1, le=1000, description="Junk links in each of the junk's folders.")] = 30


class Scenario(Struct, frozen=True):
    """The run"""

    about: Annotated[str, Meta(description="One sentence, for the list and the report.")] = ""
    experiment: Annotated[Experiment, Meta(description="What is run and measured.")] = "library"
    peers: Annotated[int, Meta(ge=2, le=10_000, description="Agents. Your own collections get one for each owner.")] = (
        20
    )
    rounds: Annotated[int, Meta(ge=1, le=300, description="Hours of virtual time, over which the work is dealt.")] = 4
    seed: Annotated[int, Meta(ge=0, le=1 << 62, description="The first seed.")] = 0
    seeds: Annotated[int, Meta(ge=1, le=1000, description="Runs of each point. Two or more give intervals.")] = 1
    reading: Reading = Reading()
    folders: Folders = Folders()
    faults: Faults = NO_FAULTS
    cheating: Cheating = Cheating()
    settings: dict[str, Any] = {}

    @property
    def agent_settings(self) -> Settings:
        return Settings().updated(self.settings)
