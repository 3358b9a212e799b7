"""Titles and names come from others, and must not steer a terminal."""

import re

# Controls, halves of characters, line separators, and the marks that reorder what follows them.
_STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _STEERING.sub(" ", text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def printable_json(text: str) -> str:
    """With the same value."""
    return _STEERING.sub(lambda sign: sign[0] if sign[0] == "\n" else f"\\u{ord(sign[0]):04x}", text)
