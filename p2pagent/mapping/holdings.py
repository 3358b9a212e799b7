"""What a map is made of: a catalogue, or some bookmarks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from p2pagent.documents.urls import url_key
from p2pagent.folders.document import Document
from p2pagent.library.snapshot import Snapshot
from p2pagent.mapping.messages import Entry
from p2pagent.maps.arrays import Floats, Ints
from p2pagent.storage.maps import MAPPED_CHARACTERS, MapStore


class Holdings(Protocol):
    revision: int  # rises when a text may have changed
    numbers: Ints  # of the documents that may be shown, ascending

    def texts(self, numbers: Sequence[int]) -> Iterator[tuple[str, str]]: ...

    def entry(self, number: int) -> Entry: ...

    def find(self, name: str) -> int | None: ...

    def authority(self, numbers: Ints) -> Floats: ...


class Catalogue:
    def __init__(self, snapshot: Snapshot, store: MapStore, revision: int) -> None:
        self.snapshot, self.revision, self._store = snapshot, revision, store
        shelf = snapshot.shelf
        # Without a catalogue, the shelf lists addresses from logs, which a single reader may have opened.
        self.numbers: Ints = np.flatnonzero(shelf.listed & (shelf.owner == 0) & shelf.has_catalog)

    def texts(self, numbers: Sequence[int]) -> Iterator[tuple[str, str]]:
        return self._store.texts(numbers)

    def entry(self, number: int) -> Entry:
        name, url, title, _ = self.snapshot.shelf.label(number)
        return Entry(name, url or "", title)

    def find(self, name: str) -> int | None:
        return self.snapshot.shelf.find(name)

    def authority(self, numbers: Ints) -> Floats:
        return self._authority[numbers]

    @cached_property
    def _authority(self) -> Floats:
        return self.snapshot.spreader.authority()


class Links:
    """An address that is filed several times is one document, and has that much more authority."""

    def __init__(self, links: Iterable[tuple[int, Document]], revision: int) -> None:
        self.revision = revision
        self._by_key: dict[str, int] = {}
        self._documents: dict[int, Document] = {}
        self._filings: Counter[int] = Counter()
        for number, document in sorted(links, key=lambda link: link[0]):
            first = self._by_key.setdefault(document.key, number)
            self._documents.setdefault(first, document)
            self._filings[first] += 1
        self.numbers: Ints = np.array(list(self._documents), np.int64)

    def texts(self, numbers: Sequence[int]) -> Iterator[tuple[str, str]]:
        for document in map(self._documents.__getitem__, numbers):
            yield document.title, " ".join((document.description, *document.keywords))[:MAPPED_CHARACTERS]

    def entry(self, number: int) -> Entry:
        document = self._documents[number]
        return Entry(document.url, document.url, document.title or document.url[:1000])

    def find(self, name: str) -> int | None:
        return self._by_key.get(url_key(name))

    def authority(self, numbers: Ints) -> Floats:
        return np.array([self._filings[number] for number in numbers.tolist()], float)
