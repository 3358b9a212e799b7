"""The signed changes that a roster is made of. See protocol/groups.md."""

import hashlib
from functools import cached_property
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta

from p2pagent.network.identity import Identity, is_signed
from p2pagent.network.wire import Id, Key, Name, Nonce, decode, encode
from p2pagent.settings.serving import is_peer_address, is_web_url

_CONTEXT = b"p2pagent roster\0"
MAX_ROLES = 200  # far more than an organisation chart has kinds of post

Kind = Literal["library", "personal"]
Url = Annotated[str, Meta(max_length=500)]
Roles = Annotated[tuple[Name, ...], Meta(max_length=MAX_ROLES)]


class Card(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a member says about itself."""

    id: Id
    key: Key
    encryption_key: Key
    name: Name
    kind: Kind
    address: Url = ""  # empty for an agent with no open port
    certificate: Key | None = None  # SHA-256 of a self-signed certificate
    site: Url = ""

    def __post_init__(self) -> None:
        if (self.address and not is_peer_address(self.address)) or (self.site and not is_web_url(self.site)):
            raise ValueError("not an acceptable address")


class _Change(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="type"):
    pass


class Found(_Change, frozen=True, tag="found"):
    name: Name
    nonce: Nonce
    card: Card


class Admit(_Change, frozen=True, tag="admit"):
    card: Card
    admin: bool = False
    overrules: tuple[Key, ...] = ()  # earlier removals of this member, which the author knew of


class Remove(_Change, frozen=True, tag="remove"):
    member: Id
    honours: tuple[Key, ...] = ()  # the member's changes that the author knew of; all others are void


class Leave(_Change, frozen=True, tag="leave"):
    pass


class Update(_Change, frozen=True, tag="update"):
    card: Card


class DefineRoles(_Change, frozen=True, tag="roles"):
    parents: Annotated[dict[Name, Roles], Meta(max_length=MAX_ROLES)]  # the whole organisation model


class Assign(_Change, frozen=True, tag="assign"):
    member: Id
    roles: Roles


Change = Found | Admit | Remove | Leave | Update | DefineRoles | Assign


class Entry(msgspec.Struct, frozen=True):
    group: str  # empty when founding, since the group's id is this entry's hash
    author: Id
    clock: Annotated[int, Meta(ge=0, le=1 << 53)]
    change: Change


class Signed(msgspec.Struct, frozen=True, array_like=True, dict=True):
    content: bytes
    signature: bytes

    @classmethod
    def by(cls, author: Identity, entry: Entry) -> Self:
        content = encode(entry)
        return cls(content, author.sign(_CONTEXT + content))

    @cached_property
    def entry(self) -> Entry:
        return decode(self.content, Entry)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.content).digest()

    @cached_property
    def _verdicts(self) -> dict[bytes, bool]:
        return {}

    def is_signed_by(self, key: bytes) -> bool:
        # Remembered, because every change to a roster replays all the earlier ones.
        if key not in self._verdicts:
            self._verdicts[key] = is_signed(_CONTEXT + self.content, self.signature, key)
        return self._verdicts[key]
