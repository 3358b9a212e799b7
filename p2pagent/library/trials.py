"""What became of the widget's lists, and the paper's live test: ours blindly mixed with popular and random ones."""

import base64
import math
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

import msgspec
import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from p2pagent.library.snapshot import Snapshot
from p2pagent.settings.section import DAY
from p2pagent.storage.database import Database
from p2pagent.storage.exposure import ExposureStore, Trial
from p2pagent.storage.traffic import TrafficStore

ORIGINS = ("readers", "text", "pinned", "popular", "random")
OURS = ("readers", "text")
_POPULAR_TO_DRAW_FROM = 20
_ENTRY = np.dtype([("target", "<u4"), ("strength", "<f4"), ("origin", "u1")])  # of one size, so that none shows
_REMEMBERED = 500_000


class Entry(NamedTuple):
    target: int
    strength: float
    origin: str


class Listing(NamedTuple):
    source: int
    mixed: bool
    entries: list[Entry]


def mixed_in(snapshot: Snapshot, source: int, entries: list[Entry], count: int, random: Random) -> list[Entry]:
    """One popular and one random document replace the weakest, and all are shuffled, so that no place is favoured."""
    entries, shelf = entries[: max(count - 2, 1)], snapshot.shelf
    popular = snapshot.spreader.popular(_POPULAR_TO_DRAW_FROM)
    anything = random.choices(shelf.local_listed.data, k=_POPULAR_TO_DRAW_FROM) if len(shelf.local_listed) else []
    for origin, candidates in (("popular", random.sample(popular, len(popular))), ("random", anything)):
        taken = {shelf.same_as[number] for number in (source, *(entry.target for entry in entries))}
        free = (n for n in candidates if shelf.same_as[n] not in taken and snapshot.may_follow(source, n))
        if len(entries) < count and (target := next(free, 0)):
            entries.append(Entry(target, 0.0, origin))
    return random.sample(entries, len(entries))


class Tickets:
    """A list goes to the widget with a sealed copy, which comes back with each report. It hides scores and origins,
    and no one can report a list that was never served."""

    def __init__(self, database: Database, random: Random) -> None:
        with database.transaction():
            database.set_fact("ticket_key", key := database.fact("ticket_key") or random.randbytes(32))
        self._cipher, self._random = AESGCM(key), random

    def seal(self, listing: Listing) -> str:
        rows = [(listing.source, 0, listing.mixed), *((t, s, ORIGINS.index(o)) for t, s, o in listing.entries)]
        nonce = self._random.randbytes(12)
        return base64.b64encode(nonce + self._cipher.encrypt(nonce, np.array(rows, _ENTRY).tobytes(), None)).decode()

    def open(self, ticket: str) -> Listing | None:
        try:
            sealed = base64.b64decode(ticket)
            content = self._cipher.decrypt(sealed[:12], sealed[12:], None)
        except (ValueError, InvalidTag):
            return None
        (source, _, mixed), *rows = np.frombuffer(content, _ENTRY).tolist()
        return Listing(source, bool(mixed), [Entry(t, s, ORIGINS[origin]) for t, s, origin in rows])


class Outcomes:
    """Each reader counts once a day for each list's showing, and for each result's click and rating."""

    def __init__(self, database: Database) -> None:
        self._store, self._traffic = ExposureStore(database), TrafficStore(database)
        self._day, self._counted = 0, set[int]()

    def shown(self, reader: str, time: float, listing: Listing) -> None:
        if self._is_new(time, reader, "shown", listing.source, listing.mixed):
            self._traffic.add("lists", {self._day: 1})
            self._store.add((listing.source, entry.target, 1, 0) for entry in listing.entries)
            self._tried(listing, (Trial(entry.origin, shown=1) for entry in listing.entries))

    def clicked(self, reader: str, time: float, listing: Listing, entry: Entry) -> None:
        self.shown(reader, time, listing)
        if self._is_new(time, reader, "clicked", listing.source, entry.target):
            self._traffic.add("clicks", {self._day: 1})
            self._store.add([(listing.source, entry.target, 0, 1)])
            self._tried(listing, [Trial(entry.origin, clicks=1)])

    def rated(self, reader: str, time: float, listing: Listing, entry: Entry, stars: int) -> None:
        if self._is_new(time, reader, "rated", entry.target):
            strength = entry.strength
            self._tried(
                listing, [Trial(entry.origin, 0, 0, 1, stars, stars**2, strength, strength**2, stars * strength)]
            )

    def _tried(self, listing: Listing, trials: Iterable[Trial]) -> None:
        if listing.mixed:
            self._store.add_trials(trials)

    def _is_new(self, time: float, *what: object) -> bool:
        if time // DAY > self._day or len(self._counted) > _REMEMBERED:
            self._day, self._counted = int(time // DAY), set()
        is_new = hash(what) not in self._counted
        self._counted.add(hash(what))
        return is_new


class Comparison(msgspec.Struct):
    origin: str
    shown: int
    clicks: int
    click_rate: float
    interval: tuple[float, float]  # Wilson's, at 95%
    ratings: int
    mean_rating: float | None


def compare(trials: Iterable[Trial]) -> list[Comparison]:
    return [
        Comparison(
            t.origin,
            t.shown,
            t.clicks,
            t.clicks / t.shown,
            _wilson(t),
            t.ratings,
            t.r / t.ratings if t.ratings else None,
        )
        for t in sorted(trials, key=lambda trial: ORIGINS.index(trial.origin))
        if t.shown
    ]


def correlation(trials: Iterable[Trial]) -> float | None:
    """Pearson's, between the strength of our own results and their ratings."""
    n, r, rr, s, ss, rs = np.array([trial[3:] for trial in trials if trial.origin in OURS]).reshape(-1, 6).sum(axis=0)
    if n < 3 or n * rr - r * r <= 0 or n * ss - s * s <= 1e-9 * n * ss:
        return None
    return float((n * rs - r * s) / math.sqrt((n * rr - r * r) * (n * ss - s * s)))


def _wilson(trial: Trial, z: float = 1.96) -> tuple[float, float]:
    shown, clicks = trial.shown, min(trial.clicks, trial.shown)
    middle, half = clicks + z * z / 2, z * math.sqrt(clicks * (shown - clicks) / shown + z * z / 4)
    return max(middle - half, 0) / (shown + z * z), (middle + half) / (shown + z * z)
