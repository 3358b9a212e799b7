"""Damage that leaves most of an input's structure, so that it gets past the first check."""

import json
import re
from contextlib import suppress

import msgpack

TOKENS = [
    *(bytes([byte]) for byte in b"\0\r\n\t\x1b\x1f \"'\\{}[]<>&%,;:/@#$=-.09\xff"),
    *(word.encode() for word in ("²", "٣", "İ", "\u2028", "\ufeff", "\uffff", "null", "NULL", "true", "nan", "1e999")),
    *(b"-1", b"9" * 20, b"9" * 4400, b"\\ud800", b"&#0;", b"%00", b"%ff", b"//[", b"[" * 1200, b"x'00'", b"0001-01-01"),
]
_VALUES = [None, True, 0, -1, 2**32, 2**63 - 1, 2**64 - 1, 1e-300, 1e12, float("nan"), "", "\0", "//[", " ", "a" * 999]
_VALUES += ["inf", "9" * 20]
_VALUES += [[], [[]], [""], {}, {"a": 1}]
_WORD = re.compile(rb"\d+|[^\W\d]+|.", re.DOTALL)


def with_value(value, random):
    """With one part, at any depth, changed, doubled or left out."""
    if not (isinstance(value, list | dict) and value) or random.random() < 0.1:
        return random.choice(_VALUES)
    changed, key = value.copy(), random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed[key] = with_value(value[key], random)
    if random.random() < 0.1:
        del changed[key]
    return changed + value if isinstance(value, list) and random.random() < 0.1 else changed


def damaged(data, random):
    for load, dump in ((msgpack.unpackb, msgpack.packb), (json.loads, lambda value: json.dumps(value).encode())):
        with suppress(ValueError, RecursionError, OverflowError):
            if random.random() < 0.7:
                return dump(with_value(load(data), random))
    words = _WORD.findall(data)
    start, other = random.randrange(len(words) + 1), random.randrange(len(words) + 1)
    end = start + random.choice([0, 1, 1, 1, 3, 10, len(words)])
    words[start:end] = random.choice([[], words[other : other + 8], *[[random.choice(TOKENS)]] * 4])
    return b"".join(words)
