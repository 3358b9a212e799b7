"""An invitation, as the one line that an administrator passes to a newcomer."""

import base64
from typing import Self

import msgspec

from p2pagent.errors import UserError
from p2pagent.network.changes import Card
from p2pagent.network.wire import Id, Nonce, Refused, decode, encode

_PREFIX = "p2pagent-"


class Invitation(msgspec.Struct, frozen=True, array_like=True):
    group: Id
    secret: Nonce
    inviter: Card

    def __str__(self) -> str:
        return _PREFIX + base64.urlsafe_b64encode(encode(self)).decode().rstrip("=")

    @classmethod
    def parse(cls, text: str) -> Self:
        code = "".join(text.split()).removeprefix(_PREFIX)  # mail programs wrap long lines
        try:
            return decode(base64.urlsafe_b64decode(code + "=="), cls)
        except (ValueError, Refused):
            raise UserError("That is not a whole invitation; copy all of what `group invite` printed.") from None
