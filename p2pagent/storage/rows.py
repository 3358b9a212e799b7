"""Rows of sums, one blob per document."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from p2pagent.associations.arrays import Flags
from p2pagent.associations.sums import ROWS_AT_ONCE, Sums
from p2pagent.storage.database import Database, as_json

ENTRY = np.dtype([("target", "<u4"), ("weight", "<f4"), ("time", "<u4"), ("marks", "<u4")])


class RowStore:
    def __init__(self, database: Database, table: Literal["rows", "settled", "text_rows"] = "rows") -> None:
        self._db = database
        self._table = table

    def revision(self) -> int:
        """Rises with every change to what the agent knows."""
        return int(self._db.fact("revision", 0))

    def next_revision(self) -> int:
        self._db.set_fact("revision", revision := self.revision() + 1)
        return revision

    def read(self, documents: Sequence[int]) -> Sums:
        """Sorted by source and target."""
        return self._read("WHERE document IN (SELECT value FROM json_each(?))", as_json(documents))

    def shown(self, sources: Flags, targets: Flags, min_readers: int) -> Sums:
        """The associations between these documents that have enough readers. The flags are by number."""

        def passing(sums: Sums) -> Sums:
            sums = sums.where((sums.source != sums.target) & (sums.readers() >= min_readers))
            sums = sums.where(np.maximum(sums.source, sums.target) < len(sources))  # or they are newer than the flags
            return sums.where(sources[sums.source] & targets[sums.target])

        return Sums.joined(list(map(passing, self.in_parts())))

    def _read(self, condition: str, *parameters: object) -> Sums:
        rows = self._db.rows(f"SELECT document, entries FROM {self._table} {condition} ORDER BY document", *parameters)
        entries = np.frombuffer(b"".join([row[1] for row in rows]), ENTRY)
        lengths = np.array([len(row[1]) for row in rows], np.intp) // ENTRY.itemsize
        source = np.array([row[0] for row in rows], np.uint32).repeat(lengths)
        weight = entries["weight"].astype(np.float64)
        return Sums(source, entries["target"].copy(), weight, entries["time"].copy(), entries["marks"].copy())

    def in_parts(self) -> Iterator[Sums]:
        """All rows, in order."""
        for first in range(0, (self._db.value(f"SELECT max(document) FROM {self._table}") or 0) + 1, ROWS_AT_ONCE):
            yield self._read("WHERE document >= ? AND document < ?", first, first + ROWS_AT_ONCE)

    def write(self, documents: Sequence[int], sums: Sums) -> None:
        """Replace these documents' rows with their entries in the sorted sums."""
        entries = np.empty(len(sums), ENTRY)
        entries["target"], entries["weight"] = sums.target, sums.weight
        entries["time"], entries["marks"] = sums.time, sums.marks
        packed, wanted = entries.view(np.uint8).data, np.array(documents, np.uint32)
        starts = (np.searchsorted(sums.source, wanted, "left") * ENTRY.itemsize).tolist()
        ends = (np.searchsorted(sums.source, wanted, "right") * ENTRY.itemsize).tolist()
        blobs = [packed[a:b] for a, b in zip(starts, ends, strict=True)]
        revisions = [self.next_revision()] * len(blobs)
        self._db.insert_many(f"INSERT OR REPLACE INTO {self._table}", documents, revisions, blobs)

    def touch(self, documents: Sequence[int]) -> None:
        """Have peers fetch these documents again."""
        revision = self.next_revision()
        self._db.execute_many(
            f"INSERT INTO {self._table} VALUES (?, ?, x'') ON CONFLICT DO UPDATE SET revision = excluded.revision",
            ((document, revision) for document in documents),
        )

    def delete(self, documents: Sequence[int]) -> None:
        sql = f"DELETE FROM {self._table} WHERE document IN (SELECT value FROM json_each(?))"
        self._db.execute(sql, as_json(documents))
        self.next_revision()

    def changed_since(self, revision: int, document: int, limit: int) -> list[tuple[int, int]]:
        """(revision, document) of the local rows that changed after that point, in order."""
        return self._db.rows(
            "SELECT revision, document FROM rows CROSS JOIN documents ON number = document"
            " WHERE (revision, document) > (?, ?) AND peer = '' ORDER BY revision, document LIMIT ?",
            revision,
            document,
            limit,
        )
