"""Between plain text and the LaTeX in a BibTeX field."""

import re
from functools import cache, lru_cache
from typing import Any

_MARKUP = re.compile(r"[\\$~]")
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


@lru_cache(maxsize=1 << 12)  # authors and journals repeat
def plain(latex: str) -> str:
    if _MARKUP.search(latex):  # the parser takes a millisecond a field
        try:
            return str(_converter().latex_to_text(_LITERAL.sub(r"\\\1", latex)))
        except (LookupError, AttributeError, TypeError, ValueError):  # a macro without its arguments
            pass
    return latex.replace("{", "").replace("}", "")


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)
