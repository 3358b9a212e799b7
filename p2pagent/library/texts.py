"""Keeping the stored text neighbours in step with the catalogue, and with what peers publish of theirs."""

import numpy as np

from p2pagent.associations.arrays import Flags, Floats, Ints
from p2pagent.associations.links import Links
from p2pagent.associations.sums import NO_SUMS, Sums, added
from p2pagent.settings.library import Rule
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


def new_texts(database: Database, model: str) -> str | None:
    """What stands for the titles, the texts and the model, if the stored neighbours were made from others."""
    basis = f"{database.fact('text_revision', '')} {model}"
    return None if basis.startswith(" ") or database.fact("text_links_of") == basis else basis


def refresh_text_links(database: Database, model: str = "") -> None:
    """Does nothing unless a title, a text or the model has changed. Holds no lock while it works."""
    with database.transaction(write=False):
        if not (basis := new_texts(database, model)):
            return
        documents = described(database)
    sums = _neighbours(database, documents, model) if documents else NO_SUMS
    with database.transaction():
        database.execute("DELETE FROM text_rows")
        RowStore(database, "text_rows").write(np.unique(sums.source).tolist(), sums)
        database.set_fact("text_links_of", basis)


def _neighbours(database: Database, documents: list[tuple[int, str]], model: str) -> Sums:
    from p2pagent.associations.likeness import meaning_neighbours, text_neighbours  # scipy is slow to import
    from p2pagent.storage.embeddings import embed

    numbers, texts = np.array([number for number, _ in documents], np.uint32), [text for _, text in documents]
    found = [*text_neighbours(texts), *(meaning_neighbours(embed(database, model, texts)) if model else ())]
    source, target, likeness = map(np.concatenate, zip(*found, strict=True))
    timeless = np.zeros(len(source), np.uint32)
    return added([Sums(numbers[source], numbers[target], likeness, timeless, timeless)], Rule())


def text_links(database: Database, listed: Flags) -> Links | None:
    def shown(stored: Sums) -> tuple[Ints, Ints, Floats]:
        # A document may have been deleted since the neighbours were found.
        stored = stored.where(np.maximum(stored.source, stored.target) < len(listed))
        stored = stored.where(listed[stored.target])
        return stored.source, stored.target, stored.weight

    links = Links.of(map(shown, RowStore(database, "text_rows").in_parts()), len(listed), len(listed))
    return links if len(links.targets) else None
