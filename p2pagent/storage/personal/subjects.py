"""What each folder was about when it began to gather its community."""

import msgspec

from p2pagent.storage.database import Database

_FACT = "bookmarks_subjects"


class SubjectStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def summaries(self) -> dict[int, frozenset[str]]:
        stored = self._db.fact(_FACT)
        return msgspec.msgpack.decode(stored, type=dict[int, frozenset[str]]) if stored else {}

    def begin_anew(self, folder: int, summary: frozenset[str]) -> None:
        """What members answered about the folder's earlier subject is forgotten."""
        with self._db.transaction():
            before = self.summaries()
            if folder in before:
                self._db.execute("DELETE FROM bookmark_leads WHERE folder = ?", folder)
                self._db.execute("DELETE FROM bookmark_correlations WHERE folder = ? AND answered", folder)
            self._db.set_fact(_FACT, msgspec.msgpack.encode(before | {folder: summary}))
