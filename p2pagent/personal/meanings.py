"""Deleting the embeddings of texts that the agent no longer holds."""

from collections.abc import Iterator

from p2pagent.folders.document import Document, name_document
from p2pagent.personal.collection import Collection
from p2pagent.personal.messages import digest
from p2pagent.personal.mirror import Mirror
from p2pagent.personal.views import Views
from p2pagent.storage import embedding_keys
from p2pagent.storage.personal.exchange import ExchangeStore

_PRUNED = "bookmark_embeddings_pruned"
_MODEL = "bookmark_embeddings_model"


class Meanings:
    def __init__(self, collection: Collection, views: Views, mirror: Mirror, model: str) -> None:
        self._collection, self._views, self._mirror, self._model = collection, views, mirror, model
        self._database = collection.store.database

    def prune(self) -> None:
        if embedding_keys.count(self._database, "bookmark") and self._state() != self._database.fact(_PRUNED):
            with self._database.transaction():
                # One command in a shell that lacks the setting must not cost all the vectors.
                model = self._model or self._database.fact(_MODEL, "")
                embedding_keys.keep_only(self._database, "bookmark", model, (x.sentence for x in self._in_use()))
                self._database.set_fact(_MODEL, model)
                self._database.set_fact(_PRUNED, self._state())

    def _state(self) -> bytes:
        """Questions change nothing else, but add vectors."""
        pages, vectors = ExchangeStore(self._database).page_digests(), embedding_keys.count(self._database, "bookmark")
        return digest([self._collection.store.revision(), pages, vectors, self._model])

    def _in_use(self) -> Iterator[Document]:
        collection, pages = self._collection.current(), [held.page for held in self._mirror.pages()]
        views = {view.name: view for view in self._views.of_all().values()}
        shown = {folder.path for view in views.values() for folder in view.folders.values()}
        yield from map(name_document, {*collection.ids, *shown, *(page.path for page in pages)})
        yield from (link.document for folder in collection.paths for link in collection.links_in(folder))
        yield from (link.document for link in collection.negatives())
        yield from (document for page in pages for document in page.documents)
