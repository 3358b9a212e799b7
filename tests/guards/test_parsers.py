"""Damaged input is read or refused, and never gets past as a crash. `fuzz.py` goes on for longer."""

import os
from contextlib import suppress
from random import Random

import pytest

from tests.guards import samples
from tests.guards.damage import damaged
from tests.guards.targets import TARGETS
from tests.personal.test_formats import PLACES

HUGE = "9" * 20
# Each of these once got past as a crash.
FOUND = {
    "addresses": [f"Sun, 10 Mar {HUGE} 07:00:00 GMT"],
    "bookmark lines": [f'{{"url": "a", "year": {HUGE}}}'],
    "dspace statistics": [samples.DSPACE.replace("\n12,", f"\n{HUGE * 100},")],
    "json log": [samples.LOGS["caddy"].replace("1700000000.0", time) for time in ('"inf"', '"nan"', "1e300")],
    "log format": ["%{%Y %H}t %a %U %s\n2023 22 192.0.2.1 /a 200"],
    "oai": [samples.OAI[0].replace('Size="9"', f'Size="{HUGE * 250}"')],
    "places": [PLACES.replace("'c')", "7)")],
    "preset": ["title = " + "[" * 1200],
    "ris": [f'TY  - A\nU5  - p2pagent {{"exact": {{"year": {HUGE}}}}}\nER  - '],
    "scenario": ["[" * 1200, f"seed = {HUGE * 250}"],
    "settings": [f"port = {HUGE * 250}", f'document_pattern = "a{{{HUGE}}}"'],
    "visit table": [f"reader,time,document\na,{time},b\n" for time in ("٣/٣/٣٣", f"Nov 14 10:{HUGE * 2}")],
    "web page": ['<link rel="canonical" href="//["><meta name="citation_pdf_url" content="//[">'],
    "zotero": [samples.zotero().replace("name TEXT NOT NULL UNIQUE", "name").replace("'sea'", "NULL")],
}


@pytest.mark.parametrize("name", FOUND)
def test_what_was_found_stays_mended(name):
    for text in FOUND[name]:
        TARGETS[name](text.encode())


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.parametrize("examples", [8, pytest.param(int(os.environ.get("EXAMPLES", 60)), marks=pytest.mark.slow)])
def test_damage_is_read_or_refused(name, examples):
    target = TARGETS[name]
    for seed in target.seeds():
        with suppress(target.refusal if name == "questions" else ()):  # among them, a join with no invitation
            target.read(seed)

    for number in range(examples):
        random = Random(f"{name} {number}")
        data = random.choice(target.seeds())
        for _ in range(random.randint(1, 3)):
            data = damaged(data, random)
        try:
            target(data)
        except BaseException as error:  # a panic in polars is no Exception
            error.add_note(f"Example {number}: {data[:2000]!r}")
            raise
