"""The documents that an agent can name, held in memory: what each is called, where it is, and if it may be shown."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Self
from urllib.parse import quote, urlsplit

import numpy as np

from p2pagent.documents.ids import Located
from p2pagent.documents.persistent import persistent_id, plain_spelling
from p2pagent.formats.presets import document_ids
from p2pagent.network.changes import Card
from p2pagent.settings import Settings
from p2pagent.storage.aliases import AliasStore
from p2pagent.storage.database import Database
from p2pagent.storage.documents import LOCAL, Document, DocumentStore

Label = tuple[str, str | None, str, str | None]  # document, url, title, peer
_UNESCAPED = "/%?=&:@!$'()*+,;"


@lru_cache(maxsize=100)
def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower() if parts.netloc else ""


def absolute_url(document: Document, site_url: str) -> str | None:
    """A path stays a path if the site's address is not known."""
    url = document.url or (document.name if document.name.startswith(("/", "http://", "https://")) else "")
    return (origin_of(site_url) + url if url.startswith("/") else url) or None


class Shelf:
    """Arrays and lists are indexed by document number.

    `listed` says what may be shown. `owner` is 0 for a local document. `same_as` is the one copy to show of the
    documents that share a DOI, and otherwise the number itself.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        peers: Mapping[str, Card],
        settings: Settings,
        aliases: Mapping[str, int] | None = None,
        pins: Mapping[int, list[int]] | None = None,
    ) -> None:
        self.peers = peers
        self.pins = pins or {}
        self.within_collection = settings.repository.within_collection
        self._site_url = settings.serving.site_url
        self._ids = document_ids(settings)
        self._documents = {document.number: document for document in documents}
        size = max(self._documents, default=0) + 1
        self._labels: list[Label | None] = [None] * size
        local = [document for document in documents if document.peer == LOCAL]
        remote = [document for document in documents if document.listed and document.peer in peers]
        self._by_name = {
            document.name: document.number for document in (*reversed(remote), *local) if not document.merged
        }
        self._named = [document.number for document in (*local, *remote) if not document.merged]
        self._by_name.update(aliases or {})

        self.has_catalog = any(document.listed or document.withdrawn for document in local)
        shown = [document for document in (*local, *remote) if document.may_be_shown(self.has_catalog)]
        self.listed = np.zeros(size, bool)
        self.listed[[document.number for document in shown]] = True
        owners = {peer: position for position, peer in enumerate(peers, 1)}
        self.owner = np.full(size, len(peers) + 1, np.int32)
        self.owner[[document.number for document in local]] = 0
        self.owner[[document.number for document in remote]] = [owners[document.peer] for document in remote]
        self._by_doi = {document.doi: document.number for document in reversed(shown) if document.doi}
        copies = [document for document in shown if document.doi]
        self.same_as = np.arange(size)
        self.same_as[[document.number for document in copies]] = [self._by_doi[document.doi] for document in copies]

    @classmethod
    def load(cls, database: Database, peers: Mapping[str, Card], settings: Settings) -> Self:
        store = DocumentStore(database)
        return cls(store.every(), peers, settings, AliasStore(database).items(), store.pins())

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

    def prepare(self) -> None:
        """Do now what is otherwise left to the first question that needs it."""
        self._by_url  # noqa: B018

    @cached_property
    def _by_url(self) -> dict[str, int]:
        named = sorted(self._named, key=lambda number: self.owner[number] == 0)
        by_url = {url: number for number in named if (url := self.label(number)[1])}
        local = (document for document in self._documents.values() if document.peer == LOCAL and document.url)
        return by_url | {document.url: self._by_name[document.name] for document in local}

    @cached_property
    def local_listed(self) -> list[int]:
        return np.flatnonzero(self.listed & (self.owner == 0)).tolist()

    def search(self, words: str, count: int) -> list[int]:
        """Documents with all of the words in their title or id."""
        wanted = words.casefold().split()
        texts = ((number, f"{found.title} {found.name}".casefold()) for number, found in self._documents.items())
        matching = (n for n, text in texts if all(word in text for word in wanted) and self.can_name(n))
        return list(islice(matching, count))

    def can_name(self, number: int) -> bool:
        return (
            number in self._documents and self.owner[number] <= len(self.peers) and not self._documents[number].merged
        )

    def reference(self, number: int) -> str:
        """What `find` takes for this very document, although a peer's may have a local one's id."""
        name, url = self.label(number)[:2]
        return url if url and self.owner[number] else name

    def collections_of(self, number: int) -> set[str]:
        return set(self._documents[number].collections.splitlines())

    def label(self, number: int) -> Label:
        if (label := self._labels[number]) is None:
            document = self._documents[number]
            if document.peer == LOCAL:
                url, peer = absolute_url(document, self._site_url), None
            else:
                url, peer = document.url or None, self.peers[document.peer].name
            label = self._labels[number] = (document.name, url, document.title or document.name, peer)
        return label
