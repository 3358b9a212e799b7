"""Kept trails and the sums learned from them, which always change together.

Each local row equals its settled part plus what the rule makes of the kept trails, until it is pruned.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import msgspec
import numpy as np

from p2pagent.associations.arrays import Ints, changes, rank_in_run
from p2pagent.associations.pending import Pending
from p2pagent.associations.rule import difference
from p2pagent.associations.sums import Sums, added, pruned
from p2pagent.associations.trails import NO_TRAILS, Trails
from p2pagent.library.holograms import Holograms
from p2pagent.parallel import in_parallel, return_freed_memory
from p2pagent.settings import Settings
from p2pagent.settings.library import Rule
from p2pagent.settings.section import DAY
from p2pagent.storage.database import Database
from p2pagent.storage.documents import LOCAL, DocumentStore
from p2pagent.storage.rows import RowStore
from p2pagent.storage.sheets import FiledSheets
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
        self._pending: dict[RowStore, Pending] = {}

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

    @contextmanager
    def deferring(self) -> Iterator[dict[RowStore, Pending]]:
        """Rows are written only at the end of the outermost such block."""
        if self._pending:
            yield self._pending
            return
        self._pending = {store: Pending(FiledSheets(self._db)) for store in (self.rows, self._settled)}
        try:
            yield self._pending
            for store, pending in self._pending.items():
                self._write(store, store, pending)
        finally:
            for pending in self._pending.values():
                pending.close()
            self._pending = {}

    def add(self, new: Trails) -> tuple[Trails, int]:
        """Returns all kept visits of these readers, and how many of the new ones were double clicks."""
        if not len(new):
            return new, 0
        self.follow_settings()
        before = self.trails.read(new.readers().tolist())
        after, double_clicks = before.joined(new), 0
        with self.deferring() as pending:
            for change in difference(before, after, self.rule):
                pending[self.rows].add(change.sums)
                self.trails.replace(change.before, change.after)
                double_clicks += int(change.after.double_clicks().sum() - change.before.double_clicks().sum())
        self.holograms.change(before, after, self.rule)
        self._db.set_fact("data_clock", float(new.visits["time"][~new.visits["remote"]].max(initial=self.clock)))
        return self._shortened(after), double_clicks

    def expire(self, now: float) -> None:
        """Delete the trails that are too old. What they taught stays."""
        first_day = math.ceil(now / DAY - self._keeping.keep_days)
        with self.deferring():
            for before in self._read(self.trails.readers(learned_before=first_day)):
                self._delete(before, before.where(before.visits["learned"] >= first_day))

    def make_room(self, tolerated: int = 0) -> None:
        """Delete the oldest trails if there are too many, and a twentieth more, so that it is seldom needed."""
        limit = self._keeping.keep_visits
        if (excess := self.trails.visit_count() - limit) > tolerated:
            with self.deferring():
                for trails in self._read(self.trails.oldest(excess + limit // 20)):
                    self._delete(trails, NO_TRAILS)
                    if len(trails) > _READERS_AT_ONCE:
                        return_freed_memory()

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
            for sums in store.in_parts():
                if (lost := np.isin(sums.target, numbers)).any():
                    store.write(np.unique(sums.source[lost]).tolist(), sums.where(~lost))
        self.relearn()

    def kept(self) -> Iterator[Trails]:
        return self._read(self.trails.readers())

    def relearn(self) -> None:
        """No change may be waiting to be written."""
        rule = self.rule
        with closing(Pending(FiledSheets(self._db))) as pending:
            pending.include(np.array(self._documents.numbers_of(LOCAL), np.intp))
            for trails in self.kept():
                for change in difference(NO_TRAILS, trails, rule):
                    pending.add(change.sums)
            self._write(self.rows, self._settled, pending)
        self._db.set_fact("recipe", self._recipe)

    def _read(self, readers: Ints) -> Iterator[Trails]:
        for start in range(0, len(readers), _READERS_AT_ONCE):
            yield self.trails.read(readers[start : start + _READERS_AT_ONCE].tolist())

    def _shortened(self, trails: Trails) -> Trails:
        _, lengths = trails.by_reader()
        if lengths.max() <= MAX_VISITS_PER_READER:
            return trails
        is_recent = rank_in_run(changes(trails.reader[::-1]))[::-1] < MAX_VISITS_PER_READER
        is_long = (lengths > MAX_VISITS_PER_READER).repeat(lengths)
        self._delete(trails.where(is_long), trails.where(is_long & is_recent))
        return trails.where(is_recent)

    def _delete(self, before: Trails, after: Trails) -> None:
        """What the lost visits taught is settled."""
        with self.deferring() as pending:
            for kept, whole, taught in difference(after, before, self.rule):
                pending[self._settled].add(taught)
                self.trails.replace(whole, kept)

    def _write(self, store: RowStore, start: RowStore, pending: Pending) -> None:
        rule = self.rule

        def summed(part: tuple[list[int], list[Sums]]) -> tuple[list[int], Sums]:
            return part[0], pruned(added(part[1], rule), self._keeping, rule)

        parts = ((documents, [start.read(documents), *change]) for documents, change in pending.in_parts())
        for documents, total in in_parallel(summed, parts):
            store.write(documents, total)
