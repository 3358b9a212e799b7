"""What personal agents say to each other. See protocol/folders.md."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Self, TypeVar

from msgspec import Meta, Struct

from p2pagent.documents.urls import web_address, without_login
from p2pagent.folders.document import DEEPEST_FOLDER, LONGEST_NAME, Document
from p2pagent.folders.summaries import LONGEST_KEYWORD, SUMMARY_SIZE
from p2pagent.network.wire import Id, Message, Nonce, encode

LONGEST_URL = 2000
LONGEST_TITLE = 300
LONGEST_DESCRIPTION = 1000
MOST_KEYWORDS = 32
MOST_LINKS = 20
LONGEST_LINK = 200
MOST_AUTHORS = 20
LONGEST_AUTHOR = 60
LONGEST_VENUE = 200
PAGE_SIZE = 100  # documents, in a page or a question; at their longest they still fit one message
MOST_QUESTIONS = 100
MOST_MATCHES = 10
MOST_REFERRALS = 3
MOST_PAGES = 20_000  # that one member may hold of another
MESSAGE_BUDGET = 1 << 20  # bytes at which a batch of questions or pages is closed

T = TypeVar("T")
Keyword = Annotated[str, Meta(max_length=LONGEST_KEYWORD)]
Path = Annotated[
    tuple[Annotated[str, Meta(min_length=1, max_length=LONGEST_NAME)], ...], Meta(max_length=DEEPEST_FOLDER)
]
Share = Annotated[float, Meta(ge=0, le=1)]
Digests = Annotated[tuple[Nonce, ...], Meta(max_length=MOST_PAGES)]


def digest(value: object) -> bytes:
    return hashlib.sha256(encode(value)).digest()[:16]


def first_batch(items: Sequence[T], most: int) -> tuple[T, ...]:
    """As many items as one message should carry, and at least one."""
    size = 0
    for count, item in enumerate(items[:most]):
        size += len(encode(item))
        if count and size > MESSAGE_BUDGET:
            return tuple(items[:count])
    return tuple(items[:most])


class Shared(Document, frozen=True):
    """A document within the bounds of a message."""

    url: Annotated[str, Meta(min_length=1, max_length=LONGEST_URL)]
    title: Annotated[str, Meta(max_length=LONGEST_TITLE)] = ""
    description: Annotated[str, Meta(max_length=LONGEST_DESCRIPTION)] = ""
    keywords: Annotated[tuple[Keyword, ...], Meta(max_length=MOST_KEYWORDS)] = ()
    links: Annotated[tuple[Annotated[str, Meta(max_length=LONGEST_LINK)], ...], Meta(max_length=MOST_LINKS)] = ()
    authors: Annotated[tuple[Annotated[str, Meta(max_length=LONGEST_AUTHOR)], ...], Meta(max_length=MOST_AUTHORS)] = ()
    year: Annotated[int, Meta(ge=0, le=9999)] = 0
    venue: Annotated[str, Meta(max_length=LONGEST_VENUE)] = ""

    @classmethod
    def of(cls, document: Document) -> Self:
        return cls(
            without_login(document.url),
            without_login(document.title)[:LONGEST_TITLE],  # an untitled page is titled with its address
            document.description[:LONGEST_DESCRIPTION],
            tuple(word[:LONGEST_KEYWORD] for word in document.keywords[:MOST_KEYWORDS]),
            tuple(without_login(link) for link in document.links if len(link) <= LONGEST_LINK)[:MOST_LINKS],
            tuple(author[:LONGEST_AUTHOR] for author in document.authors[:MOST_AUTHORS]),
            document.year if 0 <= document.year <= 9999 else 0,
            document.venue[:LONGEST_VENUE],
        )


def can_travel(document: Document) -> bool:
    """Local files and bookmarklets are of no use to others, and may tell them too much."""
    return len(document.url) <= LONGEST_URL and web_address(document.url) is not None


Documents = Annotated[tuple[Shared, ...], Meta(max_length=PAGE_SIZE)]


class Question(Struct, frozen=True, omit_defaults=True):
    path: Path
    summary: Annotated[tuple[Keyword, ...], Meta(max_length=SUMMARY_SIZE)] = ()
    documents: Documents = ()


class AskFolders(Message, frozen=True, tag="ask-folders"):
    """The first step: which of your folders match each of these?"""

    questions: Annotated[tuple[Question, ...], Meta(max_length=MOST_QUESTIONS)]


class Match(Struct, frozen=True):
    path: Path
    correlation: Share
    fit: Share


class Answer(Struct, frozen=True, omit_defaults=True):
    matches: Annotated[tuple[Match, ...], Meta(max_length=MOST_MATCHES)] = ()
    referrals: Annotated[tuple[Id, ...], Meta(max_length=MOST_REFERRALS)] = ()


class Answers(Message, frozen=True, tag="folders"):
    answers: Annotated[tuple[Answer, ...], Meta(max_length=MOST_QUESTIONS)]
    later: bool = False  # no answers yet, since it is learning its folders: ask again shortly


class Fetch(Message, frozen=True, tag="fetch-pages"):
    """The second step, and CoWing's pull: the pages that I lack, of these folders or of all."""

    have: Digests = ()  # of pages
    want: Digests = ()  # of paths
    everything: bool = False


class Page(Struct, frozen=True, omit_defaults=True, dict=True):
    """Part of a folder."""

    path: Path
    documents: Documents = ()
    number: Annotated[int, Meta(ge=0, le=MOST_PAGES)] = 0
    writable: bool = False  # the reader may add links
    open: bool = False  # the whole group may read it

    @cached_property
    def digest(self) -> bytes:
        return digest(self)


class Pages(Message, frozen=True, tag="pages"):
    pages: Annotated[tuple[Page, ...], Meta(max_length=MOST_PAGES)] = ()
    gone: Digests = ()
    more: bool = False


class Subscribe(Message, frozen=True, tag="subscribe-pages"):
    """A Fetch that cannot wait for its answer: post me these pages, and later their changes."""

    name: Nonce
    have: Digests = ()
    want: Digests = ()
    everything: bool = False


class PostedPages(Message, frozen=True, tag="posted-pages"):
    subscription: Nonce
    serial: Annotated[int, Meta(ge=0, le=1 << 62)]
    current: Digests = ()  # all the pages subscribed to, whether or not they are in this message
    pages: Annotated[tuple[Page, ...], Meta(max_length=MOST_PAGES)] = ()


class Changed(Message, frozen=True, tag="folders-changed"):
    """Something that you follow here has changed, or there are new folders for you."""

    new_folders: bool = False


class AddLink(Message, frozen=True, tag="add-link"):
    path: Path
    document: Shared


class Added(Message, frozen=True, tag="added"):
    accepted: bool = False
