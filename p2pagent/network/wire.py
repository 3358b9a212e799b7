"""What all wire types share: bounded fields, decoding, and the reasons for a refusal."""

from enum import StrEnum
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

MAX_MESSAGE_BYTES = 4 << 20  # a roster of 10,000 members fits; anything longer is sent in pages

Id = Annotated[str, Meta(pattern=r"^[a-z2-7]{16}\Z")]
Key = Annotated[bytes, Meta(min_length=32, max_length=32)]
Nonce = Annotated[bytes, Meta(min_length=16, max_length=16)]
Name = Annotated[str, Meta(min_length=1, max_length=100)]

T = TypeVar("T")


class Message(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="type"):
    """What an envelope carries. A subclass names its type: `class Trace(Message, frozen=True, tag="trace")`."""


class Reason(StrEnum):
    OVERSIZED = "oversized"
    MALFORMED = "malformed"
    VERSION = "version"
    MISADDRESSED = "misaddressed"
    EXPIRED = "expired"
    STRANGER = "stranger"
    REMOVED = "removed"
    FORGED = "forged"
    REPLAYED = "replayed"
    UNSUPPORTED = "unsupported"
    DENIED = "denied"


class PeerError(Exception):
    """A message did not get its answer."""


class Unreachable(PeerError):
    """The message may or may not have arrived."""


class Refused(PeerError):
    """The message arrived, and changed nothing."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(f"refused: {reason}")
        self.reason = reason


encode = msgspec.msgpack.encode


def decode(data: bytes, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError, OverflowError):
        raise Refused(Reason.MALFORMED) from None
