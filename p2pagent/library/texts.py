"""Keeping the stored text neighbours in step with the catalogue, and with what peers publish of theirs."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from p2pagent.associations.arrays import Flags, Floats, Ints
from p2pagent.associations.links import Links
from p2pagent.associations.pending import Pending
from p2pagent.associations.sums import Sums, added
from p2pagent.progress import Progress
from p2pagent.settings.library import Rule
from p2pagent.storage.database import Database, as_json
from p2pagent.storage.rows import RowStore
from p2pagent.storage.sheets import FiledSheets

if TYPE_CHECKING:
    from p2pagent.associations.likeness import Likenesses

TEXT_CHARACTERS = 3000  # an abstract's worth; further text says little more about what a document is about


def described(database: Database, numbers: Sequence[int]) -> list[tuple[int, str]]:
    """The number and text of those that are catalogued, here or at a peer. A title counts twice."""
    return database.rows(
        "SELECT number, title || ' ' || title || ' ' || coalesce(substr(text, 1, ?), '')"
        " FROM documents LEFT JOIN texts ON document = number"
        " WHERE listed AND number IN (SELECT value FROM json_each(?)) ORDER BY number",
        TEXT_CHARACTERS,
        as_json(numbers),
    )


def new_texts(database: Database, model: str) -> str | None:
    """What stands for the titles, the texts and the model, if the stored neighbours were made from others."""
    if (revision := database.fact("text_revision")) is None:
        return None
    basis = f"{revision} {model}"
    return None if database.fact("text_links_of") == basis else basis


def refresh_text_links(database: Database, model: str = "", progress: Progress = lambda *_: None) -> None:
    """Does nothing unless a title, a text or the model has changed. Holds no lock while it works."""
    with database.transaction(write=False):
        if not (basis := new_texts(database, model)):
            return
        numbers = np.array(database.column("SELECT number FROM documents WHERE listed ORDER BY number"), np.uint32)
    with closing(Pending(FiledSheets(database))) as pending:
        for source, target, likeness in _neighbours(database, numbers, model, progress):
            timeless = np.zeros(len(source), np.uint32)
            pending.add(Sums(numbers[source], numbers[target], likeness, timeless, timeless))
        with database.transaction():
            database.execute("DELETE FROM text_rows")
            store = RowStore(database, "text_rows")
            store.next_revision()
            for documents, parts in pending.in_parts():
                store.write(documents, added(parts, Rule()))
            database.set_fact("text_links_of", basis)


def _neighbours(database: Database, numbers: Ints, model: str, progress: Progress) -> "Iterator[Likenesses]":
    from p2pagent.associations.likeness import meaning_neighbours, text_neighbours  # scipy is slow to import
    from p2pagent.storage.embeddings import embed

    def texts_in(part: slice) -> list[str]:
        found = dict(described(database, wanted := numbers[part].tolist()))
        return [found.get(number, "") for number in wanted]

    if len(numbers):
        yield from text_neighbours(len(numbers), texts_in, progress)
    if len(embeddings := embed(database, model, texts_in(slice(None)) if model else [], whole_catalog=True)):
        yield from meaning_neighbours(embeddings)


def text_links(database: Database, listed: Flags) -> Links | None:
    def shown(stored: Sums) -> tuple[Ints, Ints, Floats]:
        # A document may have been deleted since the neighbours were found.
        stored = stored.where(np.maximum(stored.source, stored.target) < len(listed))
        stored = stored.where(listed[stored.target])
        return stored.source, stored.target, stored.weight

    links = Links.of(map(shown, RowStore(database, "text_rows").in_parts()), len(listed), len(listed))
    return links if len(links.targets) else None
