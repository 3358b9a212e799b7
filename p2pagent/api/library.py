"""The library agent, from Python."""

import gc
import os
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from p2pagent.api.session import Session
from p2pagent.associations.spreading import MAX_STEPS
from p2pagent.documents.visits import Fate
from p2pagent.errors import UserError
from p2pagent.formats.catalog import read_catalog
from p2pagent.formats.files import FilePath
from p2pagent.formats.graphs import WRITERS
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.authority import Authorities, Top
from p2pagent.library.building import LARGE_HOME_BYTES, SLOW_HOME_BYTES
from p2pagent.library.catalog import import_records
from p2pagent.library.exporting import export, gather_rows
from p2pagent.library.snapshot import Result, Snapshot
from p2pagent.library.status import Status, status_of
from p2pagent.library.texts import refresh_text_links
from p2pagent.parallel import return_freed_memory
from p2pagent.progress import Progress
from p2pagent.storage.database import StorageError
from p2pagent.storage.lock import is_serving

if TYPE_CHECKING:
    from p2pagent.library.evaluating import Evaluation
    from p2pagent.library.structure import Cluster, Structure
    from p2pagent.library.tuning import Tuned

_READING_SHARE = 0.8  # of learning's time; the rest goes on writing rows
_FRESH_SECONDS = 1.0  # how soon what another process learned shows here


class Library(Session):
    """`Library(home, **settings)`. Needs no server and no event loop."""

    _checked, _has_changed_it = float("-inf"), False
    _latest_structure: "Structure | None" = None

    @cached_property
    def agent(self) -> LibraryAgent:
        return LibraryAgent(self.membership, self.home.settings)

    def learn(
        self, *paths: FilePath, progress: Progress = lambda *_: None, scheduler: str | None = None
    ) -> dict[str, int]:
        """Learn access logs and visit tables, all or none. Returns how many lines went where."""
        from p2pagent.logs.reading import batches  # polars is slow to import
        from p2pagent.logs.sources import recognise

        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise UserError("learn takes each file as an argument of its own: learn(*paths).")
        names = str(paths[0]) if len(paths) == 1 else f"the {len(paths)} files"
        if not (sources := recognise(paths, self.home.settings)):
            raise UserError(f"Nothing to learn in {names}: there is not a single line.")
        read = batches(sources, lambda done, total: progress(done, total / _READING_SHARE), scheduler)
        del sources  # or all that their readers remember would stay while the lists are built
        agent = self.agent
        with agent.database.large_transaction(self._prepare_if_slow), closing(read):
            fates = agent.learn_all(read)
            if not (fates[Fate.LEARNED] or fates[Fate.KNOWN] or fates[Fate.DOUBLE_CLICK]):
                causes = "; ".join(f"{lines:,} {fate.explanation}" for fate, lines in fates.most_common())
                raise UserError(f"Nothing to learn in {names}: no line is a visit ({causes or 'only a header'}).")
            agent.tidy()
        self._has_changed_it = True
        return {fate.value: fates[fate] for fate in Fate}

    def import_catalog(self, path: FilePath) -> int:
        """Give documents their titles and texts, all or none. Returns how many."""
        records = read_catalog(path)
        if (first := next(records, None)) is None:
            raise UserError(f"{path} has no records.")
        self._has_changed_it = True
        return import_records(self.agent.database, chain([first], records))

    def count_uncatalogued(self) -> int:
        """Visited documents that are in no list because there is a catalogue, and it does not name them."""
        self.agent.reconcile()
        return self.agent.documents.count_uncatalogued()

    def prepare(self, *, texts: bool = True, lists: bool = True, progress: Progress = lambda *_: None) -> None:
        """Find the text neighbours and build the lists now, which is otherwise left to the next question."""
        if texts:
            refresh_text_links(self.agent.database, self.home.settings.personal.text_model, progress)
        if lists:
            self.agent.snapshot()

    def knows(self, document: str) -> bool:
        return self._answering().shelf.find(document) is not None

    def related(self, document: str, n: int = 5) -> list[Result]:
        """What readers associate with one document, given by id or URL. Best first; empty if it is unknown."""
        snapshot = self._answering()
        return snapshot.results(snapshot.related(str(document), _checked_count(n)))

    def recommend(self, documents: Iterable[str], n: int = 5, steps: int | None = None) -> list[Result]:
        """What to read after a trail of documents, given oldest first. Unknown ones are passed over."""
        snapshot = self._answering()
        if steps is not None and not 1 <= steps <= MAX_STEPS:
            raise UserError(f"steps must be from 1 to {MAX_STEPS}, not {steps}.")
        trail = [documents] if isinstance(documents, str) else map(str, documents)
        return snapshot.results(snapshot.recommend(trail, _checked_count(n), steps))

    def tune(self, progress: Progress = lambda *_: None, *, idle: bool = False) -> "Tuned":
        """Search for better settings on the kept trails, and adopt them if they win on trails not searched on."""
        from p2pagent.library.tuning import tune

        self._has_changed_it = True
        if (tuned := tune(self.agent, progress, idle)).adopted and not idle:
            self._prepare_if_slow()
        return tuned

    def undo_tuning(self) -> None:
        from p2pagent.library.tuning import undo_tuning

        self._has_changed_it = True
        undo_tuning(self.agent)

    def evaluate(self, progress: Progress = lambda *_: None) -> "Evaluation":
        """How well the lists predict the latest trails, beside simpler methods."""
        from p2pagent.library.evaluating import evaluate

        return evaluate(self.agent, progress)

    def top(self, n: int = 10, *, group: bool = False) -> Top:
        """The most authoritative documents of this library, or, by asking them now, of all in its groups."""
        self._answering()
        count = _checked_count(n)
        return self.converse(self._authorities.of_group(count)) if group else self._authorities.of_library(count)

    def similar(self, document: str, n: int = 5) -> list[Result]:
        """Documents whose rows are like this one's."""
        structure = self._structure()
        return structure.snapshot.results(structure.similar(str(document), _checked_count(n)))

    def clusters(self, n: int | None = None) -> "list[Cluster]":
        """Groups of documents that are read together, largest first."""
        return self._structure().clusters(n and _checked_count(n))

    def gather_rows(self) -> list[str]:
        """Fetch the peers' published rows now. Returns the names of those that did not answer."""
        self._has_changed_it = True
        return self.converse(gather_rows(self.agent))

    def export(self, path: FilePath, form: str | None = None, *, group: bool = False, force: bool = False) -> int:
        """Write this library's associations, with `group` also its copies of its peers'. Returns how many."""
        if (form := form or Path(path).suffix.removeprefix(".").lower()) not in WRITERS:
            raise UserError(f"Cannot tell what to write to {path}; end its name in .csv or .graphml.")
        try:
            with Path(path).open("w" if force else "x", encoding="utf-8", newline="") as file:
                return export(self.agent, self.snapshot().shelf, file, form, group)
        except FileExistsError:
            raise UserError(f"{path} exists already; use --force to replace it.") from None
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}.") from None

    def status(self) -> Status:
        return status_of(self.agent, self.snapshot())

    def snapshot(self) -> Snapshot:
        """What lists are made from, without waiting for the neighbours of new texts."""
        return self._from_server() or self.agent.snapshot()

    @cached_property
    def _authorities(self) -> Authorities:
        return Authorities(self.agent)

    def _structure(self) -> "Structure":
        from p2pagent.library.structure import Structure  # scipy is slow to import

        snapshot = self._answering()
        if self._latest_structure is None or self._latest_structure.snapshot is not snapshot:
            self._latest_structure = Structure(self.agent.database, snapshot)
        return self._latest_structure

    def _prepare_if_slow(self) -> None:
        if self.agent.database.size() >= SLOW_HOME_BYTES:
            gc.collect()
            return_freed_memory()
            with suppress(StorageError):  # what was learned stands, and the next question tries again
                self.agent.snapshot()

    def _answering(self) -> Snapshot:
        if self.agent.latest and not self._has_changed_it and time.monotonic() < self._checked + _FRESH_SECONDS:
            return self.agent.latest
        if not (snapshot := self._from_server()):
            refresh_text_links(self.agent.database, self.home.settings.personal.text_model)
            snapshot = self.agent.snapshot()
        self._checked, self._has_changed_it = time.monotonic(), False
        return snapshot

    def _from_server(self) -> Snapshot | None:
        """A large home that follows a log has changed at every moment, and its server keeps the lists up to date."""
        agent = self.agent
        if self._has_changed_it or agent.database.size() < LARGE_HOME_BYTES or not is_serving(self.home.path):
            return None
        if recent := agent.builder.recent(agent.cards()):
            agent.latest = agent.latest if agent.latest and agent.latest.version == recent.version else recent
        return recent and agent.latest


def _checked_count(n: int) -> int:
    if n < 1:
        raise UserError(f"n must be at least 1, not {n}.")
    return n
