"""Choosing the words that name a part of a map."""

from collections.abc import Sequence

import numpy as np

from p2pagent.documents.terms import term_of
from p2pagent.maps.arrays import Floats, Rows, scaled, strongest, with_values

LABELS = 5
_CANDIDATES = 40

# Term weights alone keep out the function words of a large collection's main language, but not of a small one or of
# its other languages. These are only kept out of labels. Published lists also hold topics, such as "computer".
_FUNCTION_WORDS = """
a about after all also an and any are as at be because been before being between both but by can could did do does
during each for from had has have he her him his how however i if in into is it its many may more most much my no not
of on one only or other our out over she should so some such than that the their them then there these they this those
through to two under up us use used using very was we were what when where which while who why will with without would
you your http https www com org html pdf
als am auch auf aus bei das dem den der des die durch ein eine einem einen einer es für im ist mit nach nicht oder sich
sie sind über um und vom von werden wird wurde zu zum zur
au aux avec ce ces cette dans de du elle en est et il la le les leur ne ou par pas plus pour qui que se sont sur un une
al como con del el entre esta este lo los más para pero por su y ao da do dos em foi na não os pela pelo são uma um
che dei della delle di gli nel nella non per sono aan dat een het naar niet op te van voor zijn att av och som på og
без был была были в для его и из или к как на не но о от по при с также что это في من على إلى عن أن التي الذي هذا
और का की के को में से है हैं पर यह एक και της του των το την στο για
"""
_NO_LABELS = frozenset(map(term_of, _FUNCTION_WORDS.split()))


def labels_of(means: Rows, sizes: Floats, terms: Sequence[str], spellings: Sequence[str]) -> list[list[str]]:
    """For each row of mean weights, the words that are strong in it and weaker in the rest."""
    overall = scaled(means, sizes / max(sizes.sum(), 1)).sum(axis=0)
    contrast = np.log1p(means.data / np.maximum(overall[means.indices], 1e-9))
    best = strongest(with_values(means, means.data * contrast), _CANDIDATES)
    best.data *= np.array([_worth(terms[column]) for column in best.indices.tolist()], np.float32)
    best.eliminate_zeros()
    labels = []
    for start, end in zip(best.indptr[:-1].tolist(), best.indptr[1:].tolist(), strict=True):
        chosen: list[int] = []
        for column in best.indices[start:end][np.argsort(-best.data[start:end], kind="stable")].tolist():
            if not any(_alike(terms[column], terms[other]) for other in chosen):
                chosen.append(column)
                if len(chosen) == LABELS:
                    break
        labels.append([spellings[column] for column in chosen])
    return labels


def _worth(term: str) -> float:
    """As a label. Very short words in the Latin alphabet are mostly units and abbreviations."""
    only_particles = "\u3041" <= min(term) <= max(term) <= "\u309f"  # hiragana
    too_short = len(term) == 1 and term < "\u3400"
    if term in _NO_LABELS or term[0].isdigit() or only_particles or too_short:
        return 0
    return min(1, 0.3 * len(term) - 0.3) if term.isascii() else 1


def _alike(one: str, other: str) -> bool:
    """Forms of one word, or overlapping pieces of one."""
    if one[0] >= "\u3400" and len(one) == 2:
        return one[0] == other[-1] or one[-1] == other[0]
    stem = max(4, min(len(one), len(other)) - 2)
    return one[:stem] == other[:stem]
