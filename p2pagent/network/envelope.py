"""Envelopes: addressed, sealed to the recipient, signed by the sender. See protocol/envelopes.md."""

from typing import NamedTuple

import msgpack
import msgspec

from p2pagent.network import identity as keys
from p2pagent.network.identity import Identity
from p2pagent.network.wire import MAX_MESSAGE_BYTES, Id, Nonce, Reason, Refused, decode, encode
from p2pagent.settings.section import DAY, HOUR

VERSION = 1
LONGEST_LIFE = 14 * DAY  # outlasts a holiday; recipients must remember message ids for this long
CLOCK_TOLERANCE = HOUR
_CONTEXT = b"p2pagent envelope\0"


class Header(msgspec.Struct, frozen=True):
    group: Id
    sender: Id
    recipient: Id
    id: Nonce
    expires: int
    reply: bool = False  # a reply repeats the id of its request


class Envelope(NamedTuple):
    header: Header
    header_bytes: bytes
    sealed: bytes
    signature: bytes

    def is_signed_by(self, key: bytes) -> bool:
        return keys.is_signed(_CONTEXT + self.header_bytes + self.sealed, self.signature, key)

    def check_delivery(self, recipient: str, now: float) -> None:
        if self.header.recipient != recipient:
            raise Refused(Reason.MISADDRESSED)
        if not now < self.header.expires <= now + LONGEST_LIFE + CLOCK_TOLERANCE:
            raise Refused(Reason.EXPIRED)

    def open(self, recipient: Identity) -> bytes:
        body = recipient.unseal(self.sealed, _CONTEXT + self.header_bytes)
        if body is None:
            raise Refused(Reason.FORGED)
        return body


def wrap(header: Header, body: bytes, sender: Identity, encryption_key: bytes) -> bytes:
    header_bytes = encode(header)
    # Sealing under the header keeps a relay from signing someone else's message as its own.
    sealed = keys.seal(body, encryption_key, _CONTEXT + header_bytes)
    return bytes(msgpack.packb([VERSION, header_bytes, sealed, sender.sign(_CONTEXT + header_bytes + sealed)]))


def parse(data: bytes) -> Envelope:
    """Needs no key, so a relay can do it too. Nothing is verified yet."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise Refused(Reason.OVERSIZED)
    try:
        parts = msgpack.unpackb(data, max_array_len=8, max_map_len=0, max_ext_len=0)
    except ValueError:
        raise Refused(Reason.MALFORMED) from None
    match parts:
        case [int(version), *_] if version != VERSION:
            raise Refused(Reason.VERSION)
        case [int(), bytes(header_bytes), bytes(sealed), bytes(signature)]:
            return Envelope(decode(header_bytes, Header), header_bytes, sealed, signature)
    raise Refused(Reason.MALFORMED)
