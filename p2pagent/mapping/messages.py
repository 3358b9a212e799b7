"""What agents say to each other about maps. See protocol/maps.md."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from p2pagent.documents.terms import LONGEST_WORD
from p2pagent.maps.grid import LONGEST_SIDE, Grid
from p2pagent.maps.labels import LABELS
from p2pagent.maps.sketch import MOST_QUERY_TERMS, WEIGHTS_A_CELL
from p2pagent.network.messages import Link, Title
from p2pagent.network.wire import Id, Message

MOST_TERMS = 100_000  # with their counts, about a third of a message
MOST_DOCUMENTS = 2_000_000  # on one map; as many as a peer may publish rows for
MOST_MAPS = 100  # on one map of maps, which holds all their vocabularies in memory
MOST_RESULTS = 100
DEEPEST_CELL = 4  # maps within maps
PAGE_SIZE = 50

Source: TypeAlias = Literal["catalog", "bookmarks"]
Word = Annotated[str, Meta(min_length=1, max_length=LONGEST_WORD)]
Side = Annotated[int, Meta(ge=1, le=LONGEST_SIDE)]
Count = Annotated[int, Meta(ge=0, le=MOST_DOCUMENTS)]
CellNumber = Annotated[int, Meta(ge=0, lt=LONGEST_SIDE**2)]
Path = Annotated[tuple[CellNumber, ...], Meta(max_length=DEEPEST_CELL)]
Version = Annotated[bytes, Meta(max_length=32)]
DocumentId = Annotated[str, Meta(max_length=2000)]
Positions = Annotated[list[Annotated[int, Meta(ge=0, lt=MOST_TERMS)]], Meta(max_length=WEIGHTS_A_CELL)]


class Outline(Struct, frozen=True):
    """Enough to draw a map."""

    rows: Side
    columns: Side
    counts: list[Count]
    labels: list[Annotated[list[Word], Meta(max_length=LABELS)]]

    def __post_init__(self) -> None:
        if not len(self.counts) == len(self.labels) == self.rows * self.columns:
            raise ValueError("counts and labels must have one entry a cell")
        if not 0 < sum(self.counts) <= MOST_DOCUMENTS:
            raise ValueError(f"a map must hold 1 to {MOST_DOCUMENTS:,} documents")

    @property
    def grid(self) -> Grid:
        return Grid(self.rows, self.columns)


class Weights(Struct, frozen=True, array_like=True):
    """Term `positions[i]` weighs `peak * levels[i] / 255`."""

    peak: Annotated[float, Meta(ge=0, le=1)]
    positions: Positions
    levels: bytes

    def __post_init__(self) -> None:
        if not len(self.positions) == len(set(self.positions)) == len(self.levels):
            raise ValueError("weights must have one level for each of their different positions")


class PublishedMap(Struct, frozen=True):
    source: Source
    outline: Outline
    terms: Annotated[list[Word], Meta(max_length=MOST_TERMS)]
    frequencies: list[Count]
    spellings: Annotated[list[Word], Meta(max_length=MOST_TERMS)]
    weights: list[Weights]
    complete: bool = True  # false if rare terms were left out

    def __post_init__(self) -> None:
        if not len(self.terms) == len(set(self.terms)) == len(self.frequencies):
            raise ValueError("terms must differ, and each have a frequency")
        if max(self.frequencies, default=0) > sum(self.outline.counts):
            raise ValueError("a term is in more documents than there are")
        if len(self.weights) != len(self.outline.counts):
            raise ValueError("weights must have one entry a cell")
        if any(max(cell.positions, default=-1) >= len(self.terms) for cell in self.weights):
            raise ValueError("a weight is for a term that is not listed")


class AskMap(Message, frozen=True, tag="ask-map"):
    version: Version = b""  # of the copy held


class MapNews(Message, frozen=True, tag="map"):
    version: Version = b""  # empty if there is no map
    map: bytes | None = None  # an encoded PublishedMap, unless the asker holds this version
    includes: Annotated[tuple[Id, ...], Meta(max_length=MOST_MAPS)] = ()


class MapShrank(Message, frozen=True, tag="map-shrank"):
    """The copy that you hold may have words that are no longer to be shown."""


class Entry(Struct, frozen=True, array_like=True):
    document: DocumentId
    url: Link
    title: Title


class AskCell(Message, frozen=True, tag="ask-cell"):
    """By its path, or by a document in it."""

    path: Path = ()
    skip: Count = 0
    document: DocumentId = ""


class Cell(Message, frozen=True, tag="cell"):
    path: Path = ()  # empty if there is no such cell
    total: Count = 0
    skip: Count = 0
    documents: Annotated[tuple[Entry, ...], Meta(max_length=PAGE_SIZE)] = ()
    finer: Annotated[tuple[Outline, ...], Meta(max_length=DEEPEST_CELL - 1)] = ()  # of each crowded cell on the path

    def __post_init__(self) -> None:
        within = zip(self.path[1:], self.finer, strict=False)
        if not 0 <= len(self.path) - len(self.finer) <= 1 or any(cell >= len(on.counts) for cell, on in within):
            raise ValueError("each step of the path must be a cell of the finer map before it")


class AskSearch(Message, frozen=True, tag="search"):
    terms: Annotated[dict[Word, Annotated[float, Meta(gt=0, le=1e6)]], Meta(max_length=MOST_QUERY_TERMS)]
    length: Annotated[float, Meta(ge=1, le=1e6)]
    count: Annotated[int, Meta(ge=1, le=MOST_RESULTS)] = 10


class Hit(Struct, frozen=True, array_like=True):
    entry: Entry
    cell: CellNumber
    score: Annotated[float, Meta(ge=0, le=1e8)]


class Hits(Message, frozen=True, tag="hits"):
    hits: Annotated[tuple[Hit, ...], Meta(max_length=MOST_RESULTS)] = ()
