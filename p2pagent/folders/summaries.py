"""A few keywords that stand for a document or a folder."""

from collections import Counter
from collections.abc import Iterable, Set
from itertools import chain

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
    return _telling(dict.fromkeys(folded_words(document.prose)))


def _telling(words: Iterable[str]) -> list[str]:
    return [x for x in words if 1 < len(x) <= LONGEST_KEYWORD and x not in _STOP_WORDS and not x.isdigit()]


def keyword_counts(path: FolderPath, documents: Iterable[Document]) -> Counter[str]:
    """How many of a folder's documents have each keyword. Its name counts as one."""
    distinct = (dict.fromkeys(folded_words(each.prose)) for each in (name_document(path), *documents))
    counts = Counter(chain.from_iterable(distinct))
    return Counter({word: counts[word] for word in _telling(counts)})


def summary(path: FolderPath, documents: Iterable[Document]) -> tuple[str, ...]:
    return tuple(word for word, _ in keyword_counts(path, documents).most_common(SUMMARY_SIZE))


def jaccard(first: Set[str], second: Set[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0
