"""What library agents say to each other. See protocol/libraries.md."""

from typing import Annotated

from msgspec import Meta, Struct

from p2pagent.documents.ids import MAX_ID_LENGTH
from p2pagent.documents.persistent import MAX_DOI_LENGTH
from p2pagent.documents.visits import MAX_RATING
from p2pagent.network.messages import Link, Title
from p2pagent.network.wire import Id, Message, Nonce
from p2pagent.settings.section import DAY

MAX_ITEMS = 1000  # in any one list of a hand-off message
PUBLISHED_CHARACTERS = 1000  # of a document's text: most of an abstract

DocumentName = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH, pattern=r"^[^\x00]*\Z")]
Time = Annotated[float, Meta(ge=0, le=0xFFFFFFFF)]
Seconds = Annotated[float, Meta(ge=0, le=7 * DAY)]
Weight = Annotated[float, Meta(ge=-1e12, le=1e12)]
Rating = Annotated[float, Meta(ge=-MAX_RATING, le=MAX_RATING)]
Cursor = Annotated[bytes, Meta(max_length=100)]


class Claim(Struct, frozen=True, array_like=True):
    token: Nonce
    time: Time


class Handle(Struct, frozen=True, array_like=True):
    token: Nonce  # the claim that this answers
    peer: Id
    handle: Nonce
    steps: Annotated[int, Meta(ge=1, le=1000)]
    elapsed: Seconds
    horizon: Seconds


class TracedVisit(Struct, frozen=True, array_like=True):
    handle: Nonce
    elapsed: Seconds
    document: DocumentName
    action: Annotated[str, Meta(max_length=30)]
    rating: Rating | None


class Redeem(Message, frozen=True, tag="redeem"):
    claims: Annotated[tuple[Claim, ...], Meta(max_length=MAX_ITEMS)]


class Handles(Message, frozen=True, tag="handles"):
    handles: Annotated[tuple[Handle, ...], Meta(max_length=MAX_ITEMS)]


class Trace(Message, frozen=True, tag="trace"):
    visits: Annotated[tuple[TracedVisit, ...], Meta(max_length=MAX_ITEMS)]


class AskRows(Message, frozen=True, tag="ask-rows"):
    cursor: Cursor = b""


class PublishedRow(Struct, frozen=True, array_like=True):
    document: DocumentName
    url: Link
    title: Title
    popularity: Weight
    targets: list[Annotated[int, Meta(ge=0)]]  # positions in the page's `targets`
    weights: list[Weight]
    text: Annotated[str, Meta(max_length=PUBLISHED_CHARACTERS)] = ""
    doi: Annotated[str, Meta(max_length=MAX_DOI_LENGTH)] = ""


class Rows(Message, frozen=True, tag="rows"):
    cursor: Cursor
    time: Time  # at which the weights stand
    rows: list[PublishedRow]
    targets: list[tuple[Id, DocumentName]]
    restart: bool = False  # what was published before no longer holds
    more: bool = False
    withdrawn: tuple[DocumentName, ...] = ()

    def __post_init__(self) -> None:
        for row in self.rows:
            if len(row.targets) != len(row.weights) or max(row.targets, default=-1) >= len(self.targets):
                raise ValueError("a row does not match the page's targets")
