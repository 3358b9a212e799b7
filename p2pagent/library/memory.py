"""Kept trails and the sums learned from them, which always change together.

Each local row equals its settled part plus what the rule makes of the kept trails, until it is pruned.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from p2pagent.associations.arrays import changes, rank_in_run, runs
from p2pagent.associations.rule import difference
from p2pagent.associations.sums import Sums, added, pruned
from p2pagent.associations.trails import NO_TRAILS, Trails
from p2pagent.library.holograms import Holograms
from p2pagent.settings import Settings
from p2pagent.settings.library import Rule
from p2pagent.settings.section import DAY
from p2pagent.storage.database import Database
from p2pagent.storage.documents import LOCAL, DocumentStore
from p2pagent.storage.rows import ROWS_AT_ONCE, RowStore
from p2pagent.storage.trails import TrailStore

MAX_VISITS_PER_READER = 5000  # each new visit reworks all of its reader's kept ones
_READERS_AT_ONCE = 100_000


class Memory:
    """Call its methods inside a transaction."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._db = database
        self._untuned, self._keeping = settings, settings.keeping
        self._in_force = (b"{}", settings)
        self.trails = TrailStore(database)
        self.rows, self._settled = RowStore(database), RowStore(database, "settled")
        self.holograms = Holograms(database, settings.tuning)
        self._documents = DocumentStore(database)

    @property
    def tuned(self) -> dict[str, Any]:
        return msgspec.json.decode(self._db.fact("tuned", b"{}"), type=dict[str, Any])

    @property
    def settings(self) -> Settings:
        """With what tuning has found, which another process may have done a moment ago."""
        if (tuned := self._db.fact("tuned", b"{}")) != self._in_force[0]:
            self._in_force = (tuned, self._untuned.suggested(msgspec.json.decode(tuned)))
        return self._in_force[1]

    @property
    def rule(self) -> Rule:
        return self.settings.rule

    @property
    def _recipe(self) -> bytes:
        return msgspec.json.encode([self.rule, self._keeping.row_limit, self._keeping.prune])

    @property
    def clock(self) -> float:
        """The data's clock: the latest visit made here."""
        return float(self._db.fact("data_clock", 0))

    def add(self, new: Trails) -> tuple[Trails, int]:
        """Returns all kept visits of these readers, and how many of the new ones were double clicks."""
        if not len(new):
            return new, 0
        self.follow_settings()
        before = self.trails.read(new.reader[changes(new.reader)].tolist())
        kept = after = before.joined(new)
        rule = self.rule
        self._add_to(self.rows, difference(before, after, rule))
        self.holograms.change(before, after, rule)
        if after.by_reader()[1].max() > MAX_VISITS_PER_READER:
            kept = after.where(rank_in_run(changes(after.reader[::-1]))[::-1] < MAX_VISITS_PER_READER)
            long = np.unique(after.reader[rank_in_run(changes(after.reader)) == MAX_VISITS_PER_READER])
            self._settle(after.where(np.isin(after.reader, long)), kept.where(np.isin(kept.reader, long)))
        self.trails.replace(before, kept)
        self._db.set_fact("data_clock", float(new.visits["time"][~new.visits["remote"]].max(initial=self.clock)))
        return kept, int(after.double_clicks().sum() - before.double_clicks().sum())

    def expire(self, now: float) -> None:
        """Delete the trails that are too old. What they taught stays."""
        first_day = math.ceil(now / DAY - self._keeping.keep_days)
        while readers := self.trails.learned_before(first_day, _READERS_AT_ONCE):
            before = self.trails.read(readers)
            self._delete(before, before.where(before.visits["learned"] >= first_day))

    def make_room(self) -> None:
        """Delete the oldest trails if there are too many, and a twentieth more, so that it is seldom needed."""
        limit = self._keeping.keep_visits
        while (excess := self.trails.visit_count() - limit) > 0:
            self._delete(self.trails.read(self.trails.oldest(min(excess + limit // 20, 1_000_000))), NO_TRAILS)

    def needs_relearning(self) -> bool:
        return self._db.fact("recipe") not in (None, self._recipe) or self.holograms.are_stale()

    def follow_settings(self) -> None:
        """Relearn if the sums were made with other settings."""
        if self.holograms.are_stale():
            self.holograms.rebuild(self.kept(), self.rule)
            self.rows.next_revision()
        if self.needs_relearning():
            self.relearn()
        if self._db.fact("recipe") is None:
            self._db.set_fact("recipe", self._recipe)

    def forget_documents(self, numbers: Sequence[int]) -> None:
        """As if no one had ever visited them."""
        self.follow_settings()
        for before in self.kept():
            touched = before.reader[np.isin(before.visits["document"], numbers)]
            before = before.where(np.isin(before.reader, touched))
            after = before.where(~np.isin(before.visits["document"], numbers))
            self.holograms.change(before, after, self.rule)
            self.trails.replace(before, after)
        self.rows.delete(numbers)
        for store in (self._settled, self.rows):
            sums = store.read()
            lost = np.isin(sums.target, numbers)
            store.write(np.unique(sums.source[lost]).tolist(), sums.where(~lost))
        self.relearn()

    def kept(self) -> Iterator[Trails]:
        readers = self.trails.readers()
        for start in range(0, len(readers), _READERS_AT_ONCE):
            yield self.trails.read(readers[start : start + _READERS_AT_ONCE])

    def relearn(self) -> None:
        rule = self.rule
        for documents in self._local_documents():
            self.rows.write(documents, pruned(self._settled.read(documents), self._keeping, rule))
        for trails in self.kept():
            self._add_to(self.rows, difference(NO_TRAILS, trails, rule))
        self._db.set_fact("recipe", self._recipe)

    def _delete(self, before: Trails, after: Trails) -> None:
        self._settle(before, after)
        self.trails.replace(before, after)

    def _settle(self, before: Trails, after: Trails) -> None:
        self._add_to(self._settled, difference(after, before, self.rule))

    def _add_to(self, store: RowStore, change: Sums) -> None:
        rule, (starts, _) = self.rule, runs(changes(change.source))
        for first, end in pairwise([*starts[::ROWS_AT_ONCE].tolist(), len(change)]):
            part = change if len(starts) <= ROWS_AT_ONCE else change.take(np.arange(first, end))
            documents = part.source[changes(part.source)].tolist()
            total = added([stored, part], rule) if len(stored := store.read(documents)) else part
            store.write(documents, pruned(total, self._keeping, rule))

    def _local_documents(self) -> Iterator[list[int]]:
        numbers = sorted(self._documents.numbers_of(LOCAL))
        return (numbers[first : first + ROWS_AT_ONCE] for first in range(0, len(numbers), ROWS_AT_ONCE))
