"""Pieces of the sentences that the owner reads."""

from p2pagent.folders.document import Document


def named(document: Document) -> str:
    return f"“{(document.title or document.url)[:80]}”"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
