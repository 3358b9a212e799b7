"""Messages that agents of both kinds use."""

from typing import Annotated

from msgspec import Meta, Struct

from p2pagent.network.changes import Card, Signed
from p2pagent.network.wire import Key, Message, Nonce

Link = Annotated[str, Meta(max_length=2000)]
Title = Annotated[str, Meta(max_length=1000)]


class Done(Message, frozen=True, tag="done"):
    """The reply to a message that needs no other."""


class Join(Message, frozen=True, tag="join"):
    secret: Nonce
    card: Card


class RosterNews(Message, frozen=True, tag="roster"):
    """The digest of the sender's roster, with some or all of its changes."""

    digest: Key
    changes: tuple[Signed, ...] = ()


class AskRelated(Message, frozen=True, tag="ask-related"):
    """To a library: which of your documents do readers associate with these, taken together?"""

    urls: Annotated[tuple[Link, ...], Meta(max_length=200)]
    count: Annotated[int, Meta(ge=1, le=50)] = 10


class RelatedDocument(Struct, frozen=True):
    url: Link
    title: Title


class Related(Message, frozen=True, tag="related"):
    """Best first."""

    documents: Annotated[tuple[RelatedDocument, ...], Meta(max_length=50)] = ()
