"""Damaged input is read or refused, and never gets past as a crash. `fuzz.py` goes on for longer."""

import json
import os
import re
from contextlib import suppress

import msgpack
import pytest
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from tests.guards.targets import TARGETS, TOKENS

_VALUES = [None, True, 0, -1, 2**32, 2**63 - 1, 2**64 - 1, 1e-300, 1e12, float("nan"), "", "\0", "//[", " ", "a" * 999]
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
        with suppress(ValueError, RecursionError):
            if random.random() < 0.7:
                return dump(with_value(load(data), random))
    words = _WORD.findall(data)
    start, other = random.randrange(len(words) + 1), random.randrange(len(words) + 1)
    end = start + random.choice([0, 1, 1, 1, 3, 10, len(words)])
    words[start:end] = random.choice([[], words[other : other + 8], *[[random.choice(TOKENS)]] * 4])
    return b"".join(words)


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.parametrize("examples", [8, pytest.param(int(os.environ.get("EXAMPLES", 60)), marks=pytest.mark.slow)])
def test_damage_is_read_or_refused(name, examples):
    target = TARGETS[name]
    for seed in target.seeds():
        with suppress(target.refusal if name == "questions" else ()):  # among them, a join with no invitation
            target.read(seed)

    @settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # nothing is gained by shrinking a seed
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def check(random):
        data = random.choice(target.seeds())
        for _ in range(random.randint(1, 3)):
            data = damaged(data, random)
        note(repr(data[:2000]))
        target(data)

    check()
