"""Packing what is stored about documents into the arrays of a shelf."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec
import numpy as np

from p2pagent.documents.packed import Array, Entries, Packer
from p2pagent.network.changes import Card
from p2pagent.storage.aliases import AliasStore
from p2pagent.storage.database import Database
from p2pagent.storage.documents import LOCAL, Document, DocumentStore

Label = tuple[str, str | None, str, str | None]  # document, url, title, peer
_encode = msgspec.msgpack.Encoder().encode


class Shelved(NamedTuple):
    """The first four are indexed by document number; see `Shelf`."""

    listed: Array
    named: Array
    owner: Array
    same_as: Array
    has_catalog: Array
    pins: Array  # rows of source and target
    label_starts: Array
    labels: Array
    collection_starts: Array
    collections: Array
    name_hashes: Array
    name_numbers: Array
    url_hashes: Array
    url_numbers: Array
    doi_hashes: Array
    doi_numbers: Array


@lru_cache(maxsize=100)
def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower() if parts.netloc else ""


def absolute_url(document: Document, site_url: str) -> str | None:
    """A path stays a path if the site's address is not known."""
    url = document.url or (document.name if document.name.startswith(("/", "http://", "https://")) else "")
    return (origin_of(site_url) + url if site_url and url.startswith("/") else url) or None


def shelved(database: Database, peers: Mapping[str, Card], site_url: str) -> Shelved:
    store, aliases = DocumentStore(database), AliasStore(database)
    shelver = _Shelver(store.highest_number() + 1, peers, site_url, store.has_catalog())
    for documents in store.in_parts():
        shelver.add(documents)
        if merged := [document for document in documents if document.merged and document.url]:
            items = aliases.items_named([document.name for document in merged])
            shelver.urls[_GIVEN].append(Entries.of((document.url for document in merged), items))
    for names, numbers in aliases.in_parts():
        shelver.names[_GIVEN].append(Entries.of(names, numbers))
    return shelver.finished(np.array(store.pins(), np.int32))


_GIVEN, _LOCAL, _REMOTE = range(3)  # who has the first claim to a name


class _Shelver:
    def __init__(self, size: int, peers: Mapping[str, Card], site_url: str, has_catalog: bool) -> None:
        self._peers, self._site_url, self._has_catalog = peers, site_url, has_catalog
        self._owners = {peer: position for position, peer in enumerate((LOCAL, *peers))}
        self._listed, self._named = np.zeros(size, bool), np.zeros(size, bool)
        self._owner = np.full(size, len(self._owners), np.int32)
        self._labels, self._collections = Packer(size), Packer(size)
        self.names, self.urls, self._dois = (defaultdict[int, list[Entries]](list) for _ in range(3))

    def add(self, documents: Sequence[Document]) -> None:
        known = [each for each in documents if each.peer == LOCAL or (each.listed and each.peer in self._peers)]
        numbers, labels = [each.number for each in known], list(map(self._label, known))
        self._owner[numbers] = [self._owners[each.peer] for each in known]
        self._named[numbers] = [not each.merged for each in known]
        self._listed[numbers] = [each.may_be_shown(self._has_catalog) for each in known]
        self._labels.add(numbers, list(map(_encode, labels)))
        collected = [each for each in known if each.collections]
        self._collections.add([each.number for each in collected], [each.collections.encode() for each in collected])

        self._index(self.names, [each.name for each in known], numbers, self._named)
        self._index(self.urls, [label[1] for label in labels], numbers, self._named)
        if self._site_url:  # or the labels have these already
            self._index(self.urls, [each.url for each in known], numbers, self._named)
        self._index(self._dois, [each.doi for each in known], numbers, self._listed)

    def finished(self, pins: Array) -> Shelved:
        names, urls, dois = (
            Entries.joined(part for claim in sorted(index) for part in index[claim])
            for index in (self.names, self.urls, self._dois)
        )
        same_as, by_doi = np.arange(len(self._owner), dtype=np.int32), dois.firsts()
        same_as[dois.numbers] = by_doi.numbers[np.searchsorted(by_doi.hashes, dois.hashes)]
        return Shelved(
            *(self._listed, self._named, self._owner, same_as, np.array(self._has_catalog), pins),
            *(*self._labels.packed(), *self._collections.packed()),
            *(*names.firsts(), *urls.firsts(), *by_doi),
        )

    def _label(self, document: Document) -> Label:
        name = document.name
        if document.peer == LOCAL:
            return name, absolute_url(document, self._site_url), document.title or name, None
        return name, document.url or None, document.title or name, self._peers[document.peer].name

    def _index(
        self, index: dict[int, list[Entries]], names: Sequence[str | None], numbers: list[int], wanted: Array
    ) -> None:
        if given := [number for number, name in zip(numbers, names, strict=True) if name]:
            hashes, those = Entries.of(filter(None, names), given)
            for claim, chosen in ((_LOCAL, self._owner[those] == 0), (_REMOTE, self._owner[those] > 0)):
                chosen &= wanted[those]
                index[claim].append(Entries(hashes[chosen], those[chosen]))
