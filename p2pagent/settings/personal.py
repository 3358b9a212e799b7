from typing import Annotated, Literal

from msgspec import Meta

from p2pagent.settings.section import Section


class Personal(Section, frozen=True):
    """The personal agent"""

    suggestions: Annotated[int, Meta(ge=1, le=100, description="Suggestions shown in a folder at once.")] = 10
    sync_seconds: Annotated[
        float, Meta(ge=1, description="Seconds between contacts with a member who has announced no change.")
    ] = 3600.0
    open_port: Annotated[
        bool, Meta(description="Listen on the public port. False, for a laptop: other members hold its messages.")
    ] = True
    use_mailboxes: Annotated[
        bool, Meta(description="Leave messages with another member for a person who is away, and collect your own.")
    ] = True
    collect_seconds: Annotated[float, Meta(ge=1, description="Seconds between looks into your mailboxes.")] = 60.0
    mailbox_megabytes: Annotated[
        int, Meta(ge=0, le=10_000, description="What is held here for each member who is away. 0: nothing.")
    ] = 100
    ask: Annotated[
        Literal["community", "everyone"],
        Meta(description="Whom a shared folder asks: its community, or everyone who may read it."),
    ] = "community"
    pull: Annotated[
        Literal["private", "always", "never"],
        Meta(
            description="When to fetch all that a member shares and classify it at home: private (if you have a "
            "folder which that member may not read), always or never."
        ),
    ] = "private"
    community_size: Annotated[int, Meta(ge=1, le=1000, description="Members in a folder's community.")] = 5
    explore_share: Annotated[
        float, Meta(ge=0, le=1, description="Requests to members outside a community, as a share of those within.")
    ] = 0.05
    trust_smoothing: Annotated[
        float, Meta(ge=0, le=100, description="Neutral verdicts that each member starts with. 0: the paper's trust.")
    ] = 2.0
    least_correlation: Annotated[
        float, Meta(ge=0, le=1, description="The correlation from which two folders count as matching.")
    ] = 0.1
    address_share: Annotated[float, Meta(ge=0, le=1, description="The address's share in similarity.")] = 0.05
    link_share: Annotated[float, Meta(ge=0, le=1, description="Outgoing links' share. Content has the rest.")] = 0.1
    content_measure: Annotated[
        Literal["letters", "keywords"],
        Meta(description="Content is compared by weighted letters and words, or by the papers' sets of keywords."),
    ] = "letters"
    text_model: Annotated[
        str,
        Meta(
            description="A sentence-embedding model in ONNX form, by Hugging Face name or folder, such as "
            "Xenova/all-MiniLM-L6-v2. Needs the extra `embeddings`. Empty: texts are compared by wording alone."
        ),
    ] = ""
    prototype_radius: Annotated[float, Meta(gt=0, le=1, description="The radius of a new prototype.")] = 1.0
    conflict_radius: Annotated[
        float, Meta(ge=0, le=1, description="A wrong example shrinks a prototype only within this. 1: the papers.")
    ] = 0.5
    readout: Annotated[
        Literal["ridge", "nearest"],
        Meta(description="A link is filed by ridge regression on its neighbours, or by the papers' nearest example."),
    ] = "ridge"

    def __post_init__(self) -> None:
        if self.address_share + self.link_share > 1:
            raise ValueError("address_share and link_share together must not exceed 1")
