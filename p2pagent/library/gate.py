"""Which incoming visits are let through to learning: new ones, within their network's cap."""

from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from p2pagent.associations.arrays import Flags, Ints, changes, mixed, rank_in_run
from p2pagent.documents.visits import STABLE_PREFIX
from p2pagent.library.readers import Readers
from p2pagent.network.addresses import network_of
from p2pagent.settings.section import HOUR
from p2pagent.storage.database import Database
from p2pagent.storage.ledger import Fingerprints, LedgerStore

_DAILY_BITS = np.uint64(16)
_READER_BITS = np.uint64(24)  # of an account: enough that a newcomer does not pass for a reader who was let through
_READER = np.uint64((1 << _READER_BITS) - 1)


class Ledger:
    """Remembers every visit for good, without remembering who made it.

    A fingerprint's upper 48 bits hash the time, document and action with one byte that depends on the reader and
    differs from visit to visit. The lower 16 depend on the reader under the daily secret: they tell apart readers
    who did the same thing in the same second, and mean nothing once that secret is destroyed.
    """

    def __init__(self, database: Database) -> None:
        self._store = LedgerStore(database)

    def admit(self, visits: NDArray[Any], reader: Ints, readers: Readers) -> tuple[Flags, Flags]:
        """Which visits were learned before, and which repeat an earlier one of this batch. Records the rest."""
        time = visits["time"]
        event = mixed(np.floor(time * 1000), visits["document"], visits["action"], visits["rating"].view(np.uint16))
        upper = mixed(event, mixed(event, readers.lasting[reader]) & np.uint64(0xFF)) >> _DAILY_BITS
        whole = {
            generation: upper << _DAILY_BITS | mixed(event, keys[reader]) >> (np.uint64(64) - _DAILY_BITS)
            for generation, keys in readers.daily.items()
        }
        known = np.zeros(len(visits), bool)
        for generation, stored in self._store.fingerprints(time.min(), time.max()).items():
            known |= _among(whole[generation], stored) if generation in whole else _among(upper, stored >> _DAILY_BITS)

        generation, fingerprints = next(iter(whole.items()))
        order = np.argsort(fingerprints)
        firsts = np.minimum.reduceat(order, np.flatnonzero(changes(fingerprints[order])))
        new = np.zeros(len(visits), bool)
        new[firsts] = ~known[firsts]
        self._store.record(generation, fingerprints[new], time[new])
        return known, ~known & ~new


def _among(values: Fingerprints, stored: Fingerprints) -> Flags:
    stored = np.sort(stored)
    found: Flags = stored[np.minimum(np.searchsorted(stored, values), len(stored) - 1)] == values
    return found


class NetworkCap:
    """Counts visits by network, document and hour. The counts stay in memory, and only for the latest hours."""

    def __init__(self, cap: int) -> None:
        self._cap = cap
        self._accounts: dict[int, Fingerprints] = {}  # by hour, sorted: each reader let through to each document

    def exceeded(self, visits: NDArray[Any], reader: Ints, names: list[str], keys: Ints, candidates: Flags) -> Flags:
        over = np.zeros(len(visits), bool)
        if not self._cap:
            return over
        hour = (visits["time"] // HOUR).astype(np.int64)
        counted = np.flatnonzero(candidates & self._may_matter(visits["document"], hour))
        those, position = np.unique(reader[counted], return_inverse=True)
        network = np.array([_network_code(names[at]) for at in those.tolist()], np.int64)[position]
        counted, network = counted[network >= 0], network[network >= 0]
        if not len(counted):
            return over
        hour = hour[counted]
        # A reader who reloads a page all day must not use up the allowance of everyone on the same network.
        accounts = mixed(network, visits["document"][counted], hour) << _READER_BITS
        accounts |= mixed(keys[reader[counted]]) >> (64 - _READER_BITS)
        distinct, first, inverse = np.unique(accounts, return_index=True, return_inverse=True)
        is_new, rank = np.ones(len(distinct), bool), np.zeros(len(distinct), np.intp)
        for earlier in self._accounts.values():
            is_new &= earlier.searchsorted(distinct) == earlier.searchsorted(distinct, "right")
            rank += earlier.searchsorted(distinct | _READER, "right") - earlier.searchsorted(distinct & ~_READER)
        new = np.flatnonzero(is_new)
        by_arrival = new[np.lexsort((first[new], distinct[new] >> _READER_BITS))]
        rank[by_arrival] += rank_in_run(changes(distinct[new] >> _READER_BITS))
        is_within = rank < self._cap
        over[counted] = (is_new & ~is_within)[inverse]
        self._remember(distinct[is_new & is_within], hour[first][is_new & is_within], int(hour.max()))
        return over

    def _remember(self, accounts: Fingerprints, hours: Ints, latest: int) -> None:
        self._accounts = {hour: kept for hour, kept in self._accounts.items() if hour >= latest - 1}
        for hour in (latest - 1, latest):
            if len(more := accounts[hours == hour]):
                earlier = self._accounts.get(hour, more[:0])
                self._accounts[hour] = np.insert(earlier, earlier.searchsorted(more), more)

    def _may_matter(self, document: Ints, hour: Ints) -> Flags:
        """Looking up networks is slow, and needless for a past hour in which a document had few visits in all."""
        bucket = (mixed(document, hour) % np.uint64(len(hour))).astype(np.intp)
        matters: Flags = (np.bincount(bucket)[bucket] > self._cap) | (hour >= hour.max() - 1)
        return matters | np.isin(hour, list(self._accounts))


def _network_code(reader: str) -> int:
    return -1 if reader.startswith(STABLE_PREFIX) else crc32(network_of(reader.partition(" ")[0]).encode())
