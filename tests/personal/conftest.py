from contextlib import ExitStack

import pytest

from p2pagent import Bookmarks
from tests.personal.lab import Lab


@pytest.fixture
def make_lab():
    with ExitStack() as stack:
        yield lambda *names, **settings: stack.enter_context(Lab(names, **settings))


@pytest.fixture
def lab(make_lab):
    """Ann and Bob both keep bees and stars, and have shared nothing yet. Cy has no bookmarks."""
    lab = make_lab("ann", "bob", "cy")
    ann, bob, _ = lab.people
    ann.keep("Bees", "bees", range(3))
    ann.keep("Sky", "stars", range(3))
    bob.keep("Hobbies/Apiary", "bees", range(2, 7))
    bob.keep("Hobbies/Astronomy", "stars", range(3, 6))
    return lab


@pytest.fixture
def bookmarks(tmp_path):
    with Bookmarks(tmp_path / "home") as opened:
        yield opened
