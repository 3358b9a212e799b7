"""An agent's keys: Ed25519 to sign, X25519 to be written to."""

import base64
import hashlib
from functools import cached_property
from random import Random
from typing import Self

import msgspec
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)


def short_id(data: bytes) -> str:
    """The id of a member or group: 80 bits of a hash, in 16 letters and digits."""
    return base64.b32encode(hashlib.sha256(data).digest()[:10]).decode().lower()


class Identity(msgspec.Struct, frozen=True, dict=True):
    id: str  # from the first key; it stays when the keys are replaced
    signing_secret: bytes
    opening_secrets: tuple[bytes, ...]  # newest first: what was sealed before a replacement still opens

    @classmethod
    def generate(cls, random: Random) -> Self:
        secret = random.randbytes(32)
        key = Ed25519PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw()
        return cls(short_id(key), secret, (random.randbytes(32),))

    def with_new_keys(self, random: Random) -> "Identity":
        return Identity(self.id, random.randbytes(32), (random.randbytes(32), self.opening_secrets[0]))

    @cached_property
    def _signer(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self.signing_secret)

    @cached_property
    def _openers(self) -> list[X25519PrivateKey]:
        return [X25519PrivateKey.from_private_bytes(secret) for secret in self.opening_secrets]

    @property
    def key(self) -> bytes:
        return self._signer.public_key().public_bytes_raw()

    @property
    def encryption_key(self) -> bytes:
        return self._openers[0].public_key().public_bytes_raw()

    def sign(self, data: bytes) -> bytes:
        return self._signer.sign(data)

    def unseal(self, sealed: bytes, context: bytes) -> bytes | None:
        for opener in self._openers:
            try:
                return _SUITE.decrypt(sealed, opener, context)
            except (InvalidTag, ValueError):
                continue
        return None


def seal(content: bytes, encryption_key: bytes, context: bytes) -> bytes:
    return _SUITE.encrypt(content, X25519PublicKey.from_public_bytes(encryption_key), context)


def is_signed(data: bytes, signature: bytes, key: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, data)
    except (InvalidSignature, ValueError):
        return False
    return True
