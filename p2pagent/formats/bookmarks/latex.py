"""Between plain text and the LaTeX in a BibTeX field."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

_MARKUP = re.compile(r"[\\$~]")
_WORD = re.compile(r"(?:\\[a-zA-Z]+ *|\\.|\$[^$]*\$|\{(?:[^{}]|\{[^{}]*\})*+\}|\S)++")  # with its formulas and groups
_LONGEST_WORD = 5000  # with its groups; the parser takes seconds over one ten times as long
_LITERAL = re.compile(r"(?<!\\)([%&#])")  # people leave these unescaped, and mean them
_ESCAPES = {ord(sign): f"\\{sign}" for sign in "%&#$_"} | {
    ord("\\"): r"\textbackslash{}",
    ord("{"): r"\textbraceleft{}",
    ord("}"): r"\textbraceright{}",
    ord("~"): r"\textasciitilde{}",
    ord("^"): r"\textasciicircum{}",
}


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()


def plain(latex: str) -> str:
    """The parser is slow, so it gets only the words that need it."""
    return _WORD.sub(lambda word: _plain_word(word[0]), latex) if _MARKUP.search(latex) else _unbraced(latex)


@lru_cache(maxsize=1 << 14)  # names and formulas repeat
def _plain_word(latex: str) -> str:
    if len(latex) <= _LONGEST_WORD and _MARKUP.search(latex):
        with suppress(LookupError, AttributeError, TypeError, ValueError):  # a macro without its arguments
            return str(_converter().latex_to_text(_LITERAL.sub(r"\\\1", latex)))
    return _unbraced(latex)


def _unbraced(latex: str) -> str:
    return latex.replace("{", "").replace("}", "")


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)
