"""One person, seen by both the log and the widget.

A beacon knows its reader by address and user agent. A log may know her by a login, or by her address alone. Whichever
sees her first gives her key, and the other adopts it while she stays.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from p2pagent.associations.arrays import Flags, Ints, mixed
from p2pagent.associations.trails import DOUBLE_CLICK_SECONDS, IDLE_SECONDS
from p2pagent.documents.visits import ACTION_CODES, STABLE_PREFIX, Batch, passing_reader
from p2pagent.library.readers import Pseudonyms, Readers
from p2pagent.settings.section import DAY, HOUR
from p2pagent.storage.database import Database
from p2pagent.storage.namesakes import Namesake, NamesakeStore

_LATE = HOUR  # after which a log's view is matched with a beacon's by its print, which outlives the daily secret


def _address_only(browser: str) -> str:
    return passing_reader(browser.partition(" ")[0], "")


def _lacks_agent(name: str) -> bool:
    return name.endswith(" ") and not name.startswith(STABLE_PREFIX)


class Namesakes:
    def __init__(self, database: Database, pseudonyms: Pseudonyms) -> None:
        self._store = NamesakeStore(database)
        self._pseudonyms = pseudonyms

    def join_beacons(self, names: Sequence[str], readers: Readers, now: float) -> None:
        """Give these readers the keys under which a log has just seen them."""
        spellings = [*names, *map(_address_only, names)]
        hashes = self._pseudonyms.daily_hashes(spellings)
        found = self._store.near(hashes, now, now, by_beacon=False)
        for at in range(len(names)):
            if namesake := found.get(at) or found.get(len(names) + at):
                readers.keys[at], readers.marks[at] = namesake.reader, namesake.mark
        keys, marks = readers.keys.tolist() * 2, readers.marks.tolist() * 2
        self._store.note(map(Namesake, hashes[0], keys, marks, [now] * len(keys), [now] * len(keys)), by_beacon=True)

    def join_log(self, batch: Batch, readers: Readers, now: float) -> None:
        """Give these readers the keys under which beacons saw them at the time."""
        first, last = np.full(len(batch.readers), np.inf), np.zeros(len(batch.readers))
        reader = np.append(batch.reader, [arrival.reader for arrival in batch.arrivals]).astype(np.intp)
        time = np.append(batch.time, [arrival.time for arrival in batch.arrivals])
        recent = time > now - 2 * DAY
        np.minimum.at(first, reader[recent], time[recent])
        np.maximum.at(last, reader[recent], time[recent])
        browsers = {at: batch.browsers.get(at, batch.readers[at]) for at in np.flatnonzero(last).tolist()}
        those = [at for at, name in browsers.items() if at in batch.browsers or _lacks_agent(name)]
        if not those:
            return
        hashes = self._pseudonyms.daily_hashes([browsers[at] for at in those])
        found = self._store.near(hashes, first[those], last[those], by_beacon=True)
        for position, namesake in found.items():
            readers.keys[those[position]], readers.marks[those[position]] = namesake.reader, namesake.mark
        columns = hashes[0], *(column[those].tolist() for column in (readers.keys, readers.marks, first, last))
        present = (seen for seen in map(Namesake, *columns) if seen.last > now - IDLE_SECONDS)
        self._store.note(present, by_beacon=False)

    def note_views(self, batch: Batch, visits: NDArray[Any], reader: Ints) -> None:
        views = np.flatnonzero(visits["action"] == ACTION_CODES["view"])
        prints = self._prints(batch, visits[views], reader[views])
        self._store.add_prints(zip(visits["time"][views].astype(int).tolist(), prints.tolist(), strict=True))

    def seen_by_beacon(self, batch: Batch, visits: NDArray[Any], reader: Ints, now: float) -> Flags:
        seen, time = np.zeros(len(visits), bool), visits["time"]
        noted = np.array(self._store.prints(time.min(), min(time.max(), now - _LATE)), np.int64).reshape(-1, 2)
        if len(noted):
            late = np.flatnonzero((time < now - _LATE) & (visits["action"] == ACTION_CODES["view"]))
            stored = np.sort(noted[:, 1] << 32 | noted[:, 0])
            wanted = self._prints(batch, visits[late], reader[late]) << 32 | time[late].astype(np.int64)
            before, after = (
                np.searchsorted(stored, wanted + gap) for gap in (-DOUBLE_CLICK_SECONDS, DOUBLE_CLICK_SECONDS)
            )
            seen[late] = after > before
        return seen

    def forget_old(self, now: float, keep_days: float) -> None:
        self._store.forget(now - 2 * DAY, now - keep_days * DAY)

    def _prints(self, batch: Batch, visits: NDArray[Any], reader: Ints) -> NDArray[np.int64]:
        """The document, mixed with one byte of the address that differs from document to document."""
        those, position = np.unique(reader, return_inverse=True)
        addresses = [_address_only(batch.browsers.get(at, batch.readers[at])) for at in those.tolist()]
        byte = mixed(visits["document"], self._pseudonyms.lasting_hashes(addresses)[position]) & np.uint64(0xFF)
        return (mixed(visits["document"], byte) >> np.uint64(34)).astype(np.int64)
