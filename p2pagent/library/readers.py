"""Readers as keyed hashes, under secrets that rotate and are then destroyed."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from p2pagent.associations.arrays import mixed
from p2pagent.documents.visits import STABLE_PREFIX
from p2pagent.peers.world import World
from p2pagent.settings.library import Keeping
from p2pagent.settings.section import DAY
from p2pagent.storage.database import Database
from p2pagent.storage.ledger import LedgerStore, Secret
from p2pagent.storage.namesakes import NamesakeStore
from p2pagent.storage.trails import TrailStore

Keys = NDArray[np.int64]
Digests = NDArray[np.void]


class Readers(NamedTuple):
    """Each array has one element per reader."""

    keys: Keys
    lasting: Keys  # never stored whole: only a mark, and one byte per visit, are taken from it
    daily: dict[int, Keys]  # under each living daily secret, by generation, newest first
    marks: NDArray[np.uint8]


class Pseudonyms:
    def __init__(self, database: Database, keeping: Keeping, world: World) -> None:
        self._ledger = LedgerStore(database)
        self._trails = TrailStore(database)
        self._namesakes = NamesakeStore(database)
        self._world = world
        # A login's trails are linked for as long as they are kept; an address only while it keeps coming daily.
        self._periods = {"daily": DAY, "stable": keeping.keep_days * DAY, "lasting": float("inf")}

    def of(self, names: Sequence[str]) -> Readers:
        """Whatever is stored under these readers' previous keys moves to the current ones."""
        digests = _digests(names)
        stable = np.array([name.startswith(STABLE_PREFIX) for name in names], bool)
        daily = {secret.generation: _hashed(digests, secret) for secret in self._living("daily")}
        keys = np.empty(len(names), np.int64)
        keys[~stable] = self._current([hashes[~stable] & ~1 for hashes in daily.values()])
        if len(logins := digests[stable]):
            keys[stable] = self._current([_hashed(logins, secret) | 1 for secret in self._living("stable")])
        lasting = _hashed(digests, self._living("lasting")[0])
        return Readers(keys, lasting, daily, mixed(lasting).astype(np.uint8))

    def daily_hashes(self, names: Sequence[str]) -> list[list[int]]:
        """Under each living daily secret, newest first."""
        digests = _digests(names)
        return [_hashed(digests, secret).tolist() for secret in self._living("daily")]

    def lasting_hashes(self, names: Sequence[str]) -> Keys:
        return _hashed(_digests(names), self._living("lasting")[0])

    def destroy_old_secrets(self) -> None:
        for purpose, period in self._periods.items():
            self._ledger.destroy_secrets(purpose, self._world.clock() - 2 * period)

    def _current(self, newest_first: list[Keys]) -> Keys:
        for previous in newest_first[1:]:
            new_keys = dict(zip(previous.tolist(), newest_first[0].tolist(), strict=True))
            self._trails.rekey(new_keys)
            self._namesakes.rekey(new_keys)
        return newest_first[0]

    def _living(self, purpose: str) -> list[Secret]:
        """A secret is used for one period, and recognises returning readers for one more."""
        now, period = self._world.clock(), self._periods[purpose]
        secrets = self._ledger.secrets(purpose)
        if secrets and now < secrets[0].created + period:
            return secrets
        self.destroy_old_secrets()
        self._ledger.add_secret(purpose, now, self._world.random.randbytes(32))
        return self._ledger.secrets(purpose)


def _digests(names: Sequence[str]) -> Digests:
    return np.frombuffer(b"".join([blake2b(name.encode(), digest_size=16).digest() for name in names]), "V16")


def _hashed(digests: Digests, secret: Secret) -> Keys:
    """Encrypting a digest as one block is a keyed hash, and takes one call for any number of names."""
    blocks = Cipher(algorithms.AES(secret.secret), modes.ECB()).encryptor().update(digests.tobytes())
    return np.frombuffer(blocks, "<i8")[::2].copy()
