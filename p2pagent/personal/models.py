"""The classifiers: the owner's, and one for each distinct view. Each catches up when it is next needed."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from p2pagent.folders.document import FolderPath, name_document
from p2pagent.folders.similarity import Measure
from p2pagent.personal.collection import Collection
from p2pagent.personal.messages import Shared, can_travel, digest
from p2pagent.personal.views import View
from p2pagent.settings.personal import Personal
from p2pagent.storage.database import Database
from p2pagent.storage.personal.rows import ROOT, Link

if TYPE_CHECKING:
    from p2pagent.folders.probis import Probis

_Folders = Mapping[int, tuple[FolderPath, list[Link]]]

OWN = "own"
SAVE_AFTER = 50  # changes; fewer are learned again after a restart faster than all zones are written
QUICKLY_LEARNED = 500  # links, which take about a fifth of a second


def measure(settings: Personal, database: Database) -> Measure:
    embedding = None
    if settings.text_model:
        from p2pagent.storage.embeddings import embed  # loads numpy

        embedding = partial(embed, database, settings.text_model)
    return Measure(settings.address_share, settings.link_share, settings.content_measure == "letters", embedding)


def _folders_of(view: View) -> _Folders:
    return {key: (folder.path, folder.links) for key, folder in view.folders.items() if folder.documents}


def _teachers(folders: _Folders) -> tuple[dict[str, int], dict[str, Link]]:
    """What a classifier learns from, under the names that it keeps: folders' titles, and links."""
    titles = {f"{folder}:{path}": folder for folder, (path, _) in folders.items() if path}
    return titles, {link.version: link for _, links in folders.values() for link in links}


class Models:
    def __init__(self, collection: Collection, settings: Personal) -> None:
        self._collection = collection
        self._settings = settings
        self._models: dict[str, Probis] = {}
        self._revisions: dict[str, int] = {}
        self._unsaved: dict[str, int] = {}
        self._put_off: dict[str, View] = {}
        self.in_background = False  # whether a task calls `learn_put_off`

    def own(self) -> "Probis":
        collection = self._collection.current()
        if self._revisions.get(OWN) != collection.revision:
            folders = {folder: collection.links_in(folder) for folder in collection.topics()}
            for link in collection.negatives():
                folders.setdefault(link.folder, []).append(link)
            named = {folder: (collection.paths[folder], links) for folder, links in folders.items()}
            return self._catch_up(OWN, collection.revision, named)
        return self._models[OWN]

    def of(self, view: View) -> "Probis":
        if self._revisions.get(view.name) != view.revision:
            return self._catch_up(view.name, view.revision, _folders_of(view))
        return self._models[view.name]

    def ready(self, view: View) -> "Probis | None":
        """None if the view would take long to learn, and is left to the background."""
        if view.name in self._put_off:
            return None
        if self.in_background and self._revisions.get(view.name) != view.revision:
            wanted = set[str]().union(*_teachers(_folders_of(view)))
            known = self._models[view.name].names.keys() if view.name in self._models else set[str]()
            if len(wanted) - (len(known) if known <= wanted else 0) > QUICKLY_LEARNED:
                self._put_off[view.name] = view
                return None
        return self.of(view)

    @property
    def is_behind(self) -> bool:
        return bool(self._put_off)

    def learn_put_off(self) -> None:
        """Any thread may do this: a view never changes, and no one else touches its model meanwhile."""
        for view in list(self._put_off.values()):
            try:
                self.of(view)
            finally:
                del self._put_off[view.name]

    def keep_only(self, views: Iterable[View]) -> None:
        names = {OWN, *(view.name for view in views)}
        for name in set(self._models) - names - set(self._put_off):
            del self._models[name], self._revisions[name], self._unsaved[name]
        self._collection.store.keep_models([self._stored_name(name) for name in sorted(names)])

    def _catch_up(self, name: str, revision: int, folders: _Folders) -> "Probis":
        # Imported here: numpy and scipy take longer to load than most commands take to run.
        from p2pagent.folders.probis import Arrangement, Example, Method, Probis

        titles, filed = _teachers(folders)

        def examples(names: Iterable[str]) -> dict[str, Example]:
            made = {}
            for each in names:
                if each in titles:
                    made[each] = Example(name_document(folders[titles[each]][0]), titles[each])
                    continue
                link = filed[each]
                folder = link.folder if link.folder in folders else ROOT  # where a view shows single bookmarks
                if name == OWN:
                    made[each] = Example(link.document, folder, link.kept)
                elif can_travel(link.document):
                    made[each] = Example(Shared.of(link.document), folder)
            return made

        settings, store, wanted = self._settings, self._collection.store, {**titles, **filed}
        similarity = measure(settings, store.database)
        method = Method(similarity, settings.prototype_radius, settings.conflict_radius, settings.readout)
        model = self._models.pop(name, None)
        self._revisions.pop(name, None)
        if model is None:
            model = Probis(method)
            if saved := store.model(self._stored_name(name)):
                learned = msgspec.msgpack.decode(saved, type=Arrangement)
                if name == OWN or learned.zones.keys() <= wanted.keys():
                    model.restore(examples(each for each in learned.zones if each in wanted), learned)
        gone = [each for each in model.names if each not in wanted]
        if gone and name != OWN:
            model = Probis(method)  # term weights and radii would still tell of what the view has lost
        else:
            model.forget(gone)
        known = model.names
        new = examples([each for each in wanted if each not in known])
        model.learn(new)
        self._unsaved[name] = self._unsaved.get(name, 0) + len(new) + len(gone)
        if self._unsaved[name] >= min(SAVE_AFTER, max(1, len(wanted) // SAVE_AFTER)):
            store.save_model(self._stored_name(name), msgspec.msgpack.encode(model.arrangement()))
            self._unsaved[name] = 0
        self._models[name], self._revisions[name] = model, revision
        return model

    def _stored_name(self, name: str) -> str:
        """What was learned under other settings does not carry over."""
        settings = self._settings
        similarity = settings.address_share, settings.link_share, settings.content_measure, settings.text_model
        return f"{name} {digest([similarity, settings.prototype_radius, settings.conflict_radius]).hex()}"
