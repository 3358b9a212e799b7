"""The stored memory vectors of the holographic recommender."""

from collections.abc import Iterable, Sequence

import numpy as np

from p2pagent.associations.trails import NO_TRAILS, Trails
from p2pagent.holographic.memory import memories
from p2pagent.holographic.vectors import Vectors
from p2pagent.settings.library import Rule
from p2pagent.settings.tuning import Tuning
from p2pagent.storage.database import Database, as_json
from p2pagent.storage.documents import DocumentStore

_VISITS_AT_ONCE = 50_000  # bounds the vectors held in memory


class Holograms:
    """Call its methods inside a transaction. They do nothing unless this recommender is chosen."""

    def __init__(self, database: Database, tuning: Tuning) -> None:
        self._db = database
        self._tuning = tuning
        self.chosen = tuning.recommender == "holographic"
        self._shape = f"{tuning.vector_size} {tuning.subset_size}" if self.chosen else None

    def are_stale(self) -> bool:
        return self.chosen and self._db.fact("holograms") != self._shape

    def rebuild(self, kept: Iterable[Trails], rule: Rule) -> None:
        self._db.execute("DELETE FROM holograms")
        self._db.set_fact("holograms", self._shape)
        for trails in kept:
            self.change(NO_TRAILS, trails, rule)

    def change(self, before: Trails, after: Trails, rule: Rule) -> None:
        if not self.chosen:
            self._db.execute("DELETE FROM facts WHERE name = 'holograms'")  # they miss these visits from now on
            return
        for sign, trails in ((-1, before), (1, after)):
            for part in trails.in_parts(_VISITS_AT_ONCE):
                documents = np.unique(part.visits["document"])
                vectors = self.read(documents.tolist()) + sign * memories(
                    part, documents, self.names, rule, self._tuning
                )
                rows = zip(documents.tolist(), (vector.astype("<f4").tobytes() for vector in vectors), strict=True)
                self._db.execute_many("INSERT OR REPLACE INTO holograms VALUES (?, ?)", rows)

    def read(self, documents: Sequence[int]) -> Vectors:
        sql = "SELECT key, vector FROM json_each(?) JOIN holograms ON document = value"
        vectors = np.zeros((len(documents), self._tuning.vector_size), np.float32)
        for position, blob in self._db.execute(sql, as_json(documents)):
            vectors[position] = np.frombuffer(blob, "<f4")
        return vectors

    def names(self, numbers: Sequence[int]) -> list[str]:
        documents = DocumentStore(self._db).get(numbers)
        return [documents[number].name for number in numbers]
