"""Words in any script. This needs no numpy, so that commands which only edit bookmarks start quickly."""

import re
import unicodedata
from functools import cache
from itertools import filterfalse

LONGEST_WORD = 40

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_JAPANESE_PIECE = re.compile("[\u30a1-\u30ff]{2,}|[\u3041-\u309f]+|[^\u3041-\u30ff]+")
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]")  # accents, and Hebrew and Arabic vowels
_PUNCTUATION_TO_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))


@cache
def _marks() -> str:
    """Python's \\w leaves out combining marks, and so would cut Indic words at every vowel."""
    return "".join(letter for letter in map(chr, range(0x300, 0xAC00)) if unicodedata.category(letter)[0] == "M")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(rf"\w[\w{_marks()}]*"), re.compile(f".[{_marks()}]*")


def words(text: str) -> list[str]:
    """As written, and in no order: plain ones are split off without a regular expression, three times as fast."""
    pieces = text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACES).decode().split()
    if text.isascii():
        return pieces
    parts = _UNSPACED_RUN.split(unicodedata.normalize("NFKC", " ".join(filterfalse(str.isascii, pieces))))
    unspaced = (found for run in parts[1::2] for found in _unspaced_words(run))
    return [*filter(str.isascii, pieces), *_patterns()[0].findall(" ".join(parts[::2])), *unspaced]


def _unspaced_words(run: str) -> list[str]:
    """With no dictionary, overlapping runs of letters stand in for words. A run of katakana is one already."""
    found = []
    for piece in _JAPANESE_PIECE.findall(run):
        if "\u30a1" <= piece[0] <= "\u30ff":
            found.append(piece)
        else:
            letters, length = _patterns()[1].findall(piece), 2 if piece[0] > "\u3000" else 3
            found += ["".join(letters[at : at + length]) for at in range(max(1, len(letters) - length + 1))]
    return found


@cache
def _folded_word(plain: bool) -> re.Pattern[str]:
    """With any + or # at its end, since "c++" and "c#" are not "c"."""
    return re.compile(r"[a-z0-9]+[+#]*" if plain else rf"\w[\w{_marks()}]*[+#]*")


def folded_words(text: str) -> list[str]:
    """In their order, in lower case and without accents: for filing links, which needs phrases and no spellings."""
    if not text.isascii():
        bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).replace("_", " ")
    return _folded_word(text.isascii()).findall(text.casefold())


def terms_in(text: str) -> list[str]:
    return list(filter(None, map(term_of, words(text))))


def term_of(word: str) -> str:
    """What all spellings of a word share: no case, accents or plural s. Empty for what is too long to be a word."""
    if len(word) > LONGEST_WORD:
        return ""
    if not word.isascii():
        word = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word)))
    term = word.casefold()
    if len(term) > LONGEST_WORD:
        return ""
    return term[:-1] if len(term) > 3 and term[-1] == "s" and term[-2] not in "isu" else term
