"""Reading and writing the collection, its history and what was learned from it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from p2pagent.storage.database import Database, as_json
from p2pagent.storage.personal.rows import Folder, Link, Row, Rule

KEPT_ACTIONS = 500

R = TypeVar("R", bound=Row)


class Action(NamedTuple):
    id: int
    time: float
    label: str
    member: str


class CollectionStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def revision(self) -> int:
        return int(self.database.fact("bookmark_revision", 0))

    def changed(self, kind: type[R], since: int) -> list[R]:
        """In the order of their ids."""
        fields = (f'json("{name}")' if name in kind.as_json else name for name in kind.__struct_fields__)
        pairs = ", ".join(f"'{name}', {field}" for name, field in zip(kind.__struct_fields__, fields, strict=True))
        rows = self.database.column(f"SELECT json_object({pairs}) FROM {kind.table} WHERE revision > ?", since)
        return sorted(map(msgspec.json.Decoder(kind).decode, rows), key=lambda row: row.id)

    def last_id(self, kind: type[Row]) -> int:
        return int(self.database.value(f"SELECT coalesce(max(id), 0) FROM {kind.table}"))

    def write(self, rows: Collection[Row], revision: int) -> None:
        for kind in (Folder, Link, Rule):
            marks = ", ".join("?" * len(kind.__struct_fields__))
            values = (_values(row) for row in rows if type(row) is kind)
            self.database.execute_many(f"INSERT OR REPLACE INTO {kind.table} VALUES ({marks})", values)
        self.database.set_fact("bookmark_revision", revision)

    def add_action(self, time: float, label: str, member: str, changes: bytes) -> int:
        sql = "INSERT INTO bookmark_actions VALUES (NULL, ?, ?, ?, ?)"
        action = int(self.database.execute(sql, time, label, member, changes).lastrowid or 0)
        self.database.execute("DELETE FROM bookmark_actions WHERE id <= ?", action - KEPT_ACTIONS)
        return action

    def actions(self) -> list[Action]:
        """The latest first."""
        sql = "SELECT id, time, label, member FROM bookmark_actions ORDER BY id DESC"
        return list(map(Action._make, self.database.rows(sql)))

    def take_action(self, action: int) -> bytes:
        return bytes(self.database.value("DELETE FROM bookmark_actions WHERE id = ? RETURNING changes", action))

    def model(self, name: str) -> bytes | None:
        return next(iter(self.database.column("SELECT arrangement FROM bookmark_models WHERE name = ?", name)), None)

    def save_model(self, name: str, arrangement: bytes) -> None:
        self.database.execute("INSERT OR REPLACE INTO bookmark_models VALUES (?, ?)", name, arrangement)

    def keep_models(self, names: Sequence[str]) -> None:
        sql = "DELETE FROM bookmark_models WHERE name NOT IN (SELECT value FROM json_each(?))"
        self.database.execute(sql, as_json(names))


def _values(row: Row) -> list[object]:
    fields = zip(row.__struct_fields__, msgspec.structs.astuple(row), strict=True)
    return [as_json(value) if name in row.as_json else value for name, value in fields]
