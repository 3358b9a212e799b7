"""A few keywords that stand for a document or a folder."""

from collections import Counter
from collections.abc import Iterable, Set

from p2pagent.documents.terms import folded_words
from p2pagent.folders.document import Document, FolderPath, name_document

SUMMARY_SIZE = 12
LONGEST_KEYWORD = 40

_FILLERS = """
    about after all also an and any are as at based be been but by can com do does each for from
    has have how html http https if in including into is it its like more most new no not of on one
    or org other our out over so some such than that the their them then there these they this to
    up us use used uses using via was we were what when which who why will with without www you your
"""
_STOP_WORDS = frozenset(_FILLERS.split())


def keywords(document: Document) -> list[str]:
    """A document's distinct words that say something, in their order."""
    return [
        word
        for word in dict.fromkeys(folded_words(document.prose))
        if 1 < len(word) <= LONGEST_KEYWORD and word not in _STOP_WORDS and not word.isdigit()
    ]


def keyword_counts(path: FolderPath, documents: Iterable[Document]) -> Counter[str]:
    """How many of a folder's documents have each keyword. Its name counts as one."""
    return Counter(word for each in (name_document(path), *documents) for word in keywords(each))


def summary(path: FolderPath, documents: Iterable[Document]) -> tuple[str, ...]:
    return tuple(word for word, _ in keyword_counts(path, documents).most_common(SUMMARY_SIZE))


def jaccard(first: Set[str], second: Set[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0
