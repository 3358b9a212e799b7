"""Changes to the collection: each is all or nothing, and can be undone."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar, cast

import msgspec

from p2pagent.errors import UserError
from p2pagent.folders.access import Grant
from p2pagent.folders.document import DEEPEST_FOLDER, FolderPath
from p2pagent.personal.collection import Collection
from p2pagent.storage.personal.collection import Action
from p2pagent.storage.personal.rows import ROOT, Folder, Link, Row, Rule

R = TypeVar("R", bound=Row)


class _Change(NamedTuple):
    table: str
    id: int
    before: dict[str, Any]
    after: dict[str, Any]


class Edit:
    """Rows to be written together. The collection shows them only afterwards."""

    def __init__(self, collection: Collection, time: float) -> None:
        self.collection = collection
        self.time = time
        self.label = ""  # what the history calls it
        self.rows: dict[tuple[str, int], Row] = {}
        self.changes: dict[tuple[str, int], _Change] = {}
        self._last = {kind.table: collection.store.last_id(kind) for kind in (Folder, Link, Rule)}
        self._first_rule = self._last[Rule.table] + 1
        self._folders = dict(collection.ids)

    def create(self, kind: type[R], *fields: Any, state: Any = "kept") -> R:
        self._last[kind.table] += 1
        row = kind(self._last[kind.table], state, self.collection.revision + 1, *fields)
        self.rows[kind.table, row.id] = row
        self.changes[kind.table, row.id] = _Change(kind.table, row.id, {"state": "void"}, {"state": state})
        return row

    def change(self, row: R, **fields: Any) -> R:
        row = self.latest(row)
        changed = msgspec.structs.replace(row, **fields, revision=self.collection.revision + 1)
        self.rows[row.table, row.id] = changed
        _, _, before, after = self.changes.setdefault((row.table, row.id), _Change(row.table, row.id, {}, {}))
        before |= {name: getattr(row, name) for name in fields if name not in before}
        after |= fields
        return changed

    def latest(self, row: R) -> R:
        return cast(R, self.rows.get((row.table, row.id), row))

    def new_rules(self) -> list[tuple[int | None, int | None, Grant]]:
        rules = (self.rows.get((Rule.table, key)) for key in range(self._first_rule, self._last[Rule.table] + 1))
        return [(rule.folder, rule.link, rule.grant) for rule in rules if isinstance(rule, Rule)]

    def folder(self, path: FolderPath) -> int:
        """The folder at a path, made with its parents if need be."""
        if path not in self._folders:
            self._folders[path] = self.create(Folder, self.folder(path[:-1]), path[-1]).id
        return self._folders[path]

    def flaw(self) -> str | None:
        """What would be wrong with the tree afterwards."""
        changed = {row.id: row for row in self.rows.values() if isinstance(row, Folder)}
        links = {row.id: row for row in self.rows.values() if isinstance(row, Link)}
        folders = {key: folder for key, folder in (self.collection.folders | changed).items() if folder.kept}
        if changed:
            names = Counter((folder.parent, folder.name) for folder in folders.values())
            if twice := [name for (_, name), count in names.items() if count > 1]:
                return f"there is already a folder called {twice[0]} there"
            level = {ROOT}
            for _ in range(DEEPEST_FOLDER):
                level |= {key for key, folder in folders.items() if folder.parent in level}
            if folders.keys() - level:
                return f"a folder would lie within itself, in a deleted one, or more than {DEEPEST_FOLDER} deep"
            links = self.collection.links | links
        if any(link.kept and link.folder != ROOT and link.folder not in folders for link in links.values()):
            return "a link would be left without its folder"
        return None


class Journal:
    def __init__(self, collection: Collection, clock: Callable[[], float]) -> None:
        self._collection = collection
        self._store = collection.store
        self._clock = clock

    @contextmanager
    def editing(self, member: str = "") -> Iterator[Edit]:
        """One action, by the owner or by a member."""
        with self._store.database.transaction():
            edit = Edit(self._collection.current(), self._clock())
            yield edit
            if edit.rows:
                try:
                    self._write(edit, "That cannot be done")
                    self._store.add_action(
                        edit.time, edit.label, member, msgspec.msgpack.encode(list(edit.changes.values()))
                    )
                except UnicodeEncodeError:  # from bytes on a command line
                    raise UserError("A name or address is not valid text in UTF-8.") from None

    def history(self) -> list[Action]:
        return self._store.actions()

    def undo(self, action: int | None = None) -> str:
        """Undo an action, or else the owner's latest, and give its label."""
        with self._store.database.transaction():
            found = next((a for a in self.history() if a.id == action or (action is None and not a.member)), None)
            if found is None:
                raise UserError("There is nothing to undo." if action is None else f"There is no action {action}.")
            edit = Edit(self._collection.current(), self._clock())
            collection = edit.collection
            tables: dict[str, Any] = {Folder.table: collection.folders, Link.table: collection.links}
            tables[Rule.table] = collection.rules
            for table, key, before, after in msgspec.msgpack.decode(self._store.take_action(found.id)):
                row = tables[table][key]
                fields = msgspec.msgpack.decode(msgspec.msgpack.encode(row))
                if any(fields[name] != value for name, value in after.items()):
                    raise UserError(f"“{found.label}” cannot be undone, since what it changed has changed again.")
                restored = msgspec.convert(fields | before, type(row))
                edit.change(row, **{name: getattr(restored, name) for name in before})
            self._write(edit, f"“{found.label}” cannot be undone")
            return found.label

    def _write(self, edit: Edit, refusal: str) -> None:
        if flaw := edit.flaw():
            raise UserError(f"{refusal}: {flaw}.")
        self._store.write(edit.rows.values(), edit.collection.revision + 1)
