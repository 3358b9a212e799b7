"""Keeping the stored text neighbours in step with the catalogue, and with what peers publish of theirs."""

import numpy as np

from p2pagent.associations.arrays import Flags
from p2pagent.associations.links import Links
from p2pagent.associations.sums import NO_SUMS, Sums
from p2pagent.storage.database import Database
from p2pagent.storage.rows import RowStore

TEXT_CHARACTERS = 3000  # an abstract's worth; further text says little more about what a document is about


def described(database: Database) -> list[tuple[int, str]]:
    """The number and text of each catalogued document, here or at a peer. A title counts twice."""
    return database.rows(
        "SELECT number, title || ' ' || title || ' ' || coalesce(substr(text, 1, ?), '')"
        " FROM documents LEFT JOIN texts ON document = number WHERE listed ORDER BY number",
        TEXT_CHARACTERS,
    )


def refresh_text_links(database: Database) -> None:
    """Does nothing unless a title or text has changed. Holds no lock while it works."""
    with database.transaction(write=False):
        revision = database.fact("text_revision", 0)
        if revision == database.fact("text_links_revision", 0):
            return
        documents = described(database)
    sums = NO_SUMS
    if documents:
        from p2pagent.associations.likeness import text_neighbours  # scipy is slow to import

        numbers = np.array([number for number, _ in documents], np.uint32)
        parts = zip(*text_neighbours([text for _, text in documents]), strict=True)
        source, target, cosine = map(np.concatenate, parts)
        sums = Sums(numbers[source], numbers[target], cosine, *np.zeros((2, len(source)), np.uint32))
    with database.transaction():
        database.execute("DELETE FROM text_rows")
        RowStore(database, "text_rows").write(np.unique(sums.source).tolist(), sums)
        database.set_fact("text_links_revision", revision)


def text_links(stored: Sums, listed: Flags) -> Links | None:
    # A document may have been deleted since the neighbours were found.
    stored = stored.where(np.maximum(stored.source, stored.target) < len(listed))
    shown = stored.where(listed[stored.target])
    return Links.of(shown.source, shown.target, shown.weight, len(listed), len(listed)) if len(shown) else None
