"""The documents that an agent can name: what each is called, where it is, and if it may be shown."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from urllib.parse import quote

import msgspec
import numpy as np

from p2pagent.associations.arrays import Flags, Ints
from p2pagent.documents.ids import Located
from p2pagent.documents.packed import Index
from p2pagent.documents.persistent import persistent_id, plain_spelling
from p2pagent.formats.presets import document_ids
from p2pagent.library.shelving import Label, Shelved, origin_of
from p2pagent.network.changes import Card
from p2pagent.settings import Settings

_UNESCAPED = "/%?=&:@!$'()*+,;"
_decode = msgspec.msgpack.Decoder(Label).decode


class Shelf:
    """Arrays are indexed by document number.

    `listed` says what may be shown. `owner` is 0 for a local document. `same_as` is the one copy to show of the
    documents that share a DOI, and otherwise the number itself.
    """

    def __init__(self, shelved: Shelved, peers: Mapping[str, Card], settings: Settings) -> None:
        self.peers = peers
        self.listed: Flags = shelved.listed
        self.owner: Ints = shelved.owner
        self.same_as: Ints = shelved.same_as
        self.has_catalog = bool(shelved.has_catalog)
        self.within_collection = settings.repository.within_collection
        self.pins: dict[int, list[int]] = {}
        for source, target in shelved.pins.tolist():
            self.pins.setdefault(source, []).append(target)
        self._shelved = shelved
        self._site_url = settings.serving.site_url
        self._ids = document_ids(settings)
        self._label_starts, self._labels = shelved.label_starts.data, shelved.labels.data
        self._by_name = Index(shelved.name_hashes, shelved.name_numbers)
        self._by_url = Index(shelved.url_hashes, shelved.url_numbers)
        self._by_doi = Index(shelved.doi_hashes, shelved.doi_numbers)

    def find(self, name: str) -> int | None:
        """By id, URL, handle or DOI. Where a peer uses the same id as this agent, the local document is meant."""
        if number := self._by_name.get(name):
            return number
        if "/" not in name:
            return None
        if number := self._by_url.get(name) or self._spelled(name):
            return number
        if persistent := persistent_id(name):
            return self._by_doi.get(persistent)
        located = self._ids.locate(name)
        foreign = self._site_url and not name.startswith(("/", origin_of(self._site_url) + "/"))
        if not isinstance(located, Located):
            return None
        return self._by_url.get(located.url) or (None if foreign else self._spelled(located.id))

    def _spelled(self, name: str) -> int | None:
        escaped = quote(name, safe=_UNESCAPED, errors="replace")  # as a log has it
        return next(filter(None, map(self._by_name.get, (name, plain_spelling(name), escaped))), None)

    @cached_property
    def local_listed(self) -> Ints:
        return np.flatnonzero(self.listed & (self.owner == 0))

    def search(self, words: str, count: int) -> list[int]:
        """Documents with all of the words in their title or id."""
        wanted = words.casefold().split()

        def matches(number: int) -> bool:
            name, _, title, _ = self.label(number)
            text = f"{title} {name}".casefold()
            return all(word in text for word in wanted)

        return list(islice(filter(matches, np.flatnonzero(self._shelved.named).data), count))

    def can_name(self, number: int) -> bool:
        return number < len(self.listed) and bool(self._shelved.named[number])

    def reference(self, number: int) -> str:
        """What `find` takes for this very document, although a peer's may have a local one's id."""
        name, url = self.label(number)[:2]
        return url if url and self.owner[number] else name

    def collections_of(self, number: int) -> set[str]:
        start, end = self._shelved.collection_starts[number : number + 2]
        return set(self._shelved.collections[start:end].tobytes().decode().splitlines())

    def label(self, number: int) -> Label:
        return self.labels((number,))[0]

    def labels(self, numbers: Iterable[int]) -> list[Label]:
        starts, labels = self._label_starts, self._labels
        return [_decode(labels[starts[number] : starts[number + 1]]) for number in numbers]
