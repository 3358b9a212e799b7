"""The papers' similarity of two documents: address, content and links."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from p2pagent.documents.urls import address_steps, url_key
from p2pagent.folders.document import Document
from p2pagent.folders.summaries import jaccard, keywords


@dataclass(frozen=True)
class Measure:
    """The shares of address and links in similarity. Content has the rest."""

    address: float = 0.05
    links: float = 0.1
    letters: bool = True  # compare content by weighted letters and words, not by sets of keywords
    embed: Callable[[Sequence[str]], Any] | None = None  # gives an array of unit vectors, if there is a text model

    @property
    def content(self) -> float:
        return 1 - self.address - self.links


def address_similarity(first: str, second: str) -> float:
    """One less the steps from two keys to their common ancestor, over their steps to the root."""
    one, other = address_steps(first), address_steps(second)
    return 2 * len(set(one) & set(other)) / max(1, len(one) + len(other))


def link_keys(document: Document) -> set[str]:
    return {url_key(link) for link in document.links}


def paper_similarity(first: Document, second: Document, measure: Measure) -> float:
    return (
        measure.address * address_similarity(first.key, second.key)
        + measure.content * jaccard(set(keywords(first)), set(keywords(second)))
        + measure.links * jaccard(link_keys(first), link_keys(second))
    )
