"""Why a suggestion fits, in a sentence."""

from collections import Counter

from p2pagent.folders.summaries import keyword_counts, keywords
from p2pagent.personal.collection import Collection
from p2pagent.personal.suggesting import Ranked
from p2pagent.personal.wording import counted


def folder_words(collection: Collection, folder: int) -> Counter[str]:
    return keyword_counts(collection.paths[folder], (link.document for link in collection.links_in(folder)))


def reason(suggestion: Ranked, words: Counter[str]) -> str:
    """Why a suggestion fits the folder that has these words."""
    common = sorted((word for word in keywords(suggestion.document) if word in words), key=lambda word: -words[word])
    first = suggestion.holders[0]
    parts = [f"mentions {', '.join(common[:3])}, as your folder does"] if common else []
    if first.path is None:
        parts.append("its readers also read what you keep here")
    elif first.shared:
        parts.append(f"the two folders have {counted(first.shared, 'link')} in common")
    elif not common:
        parts.append("that folder is much like yours")
    sentence = "; ".join(parts)
    return f"{sentence[0].upper()}{sentence[1:]}."
