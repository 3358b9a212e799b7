import os
import shutil
from functools import partial
from random import Random

import hypothesis
import pytest

from p2pagent.api import session
from p2pagent.peers.world import World
from tests.support.network import Network
from tests.support.processes import BROWSER, Agent

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=["too_slow"])
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("P2PAGENT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("P2PAGENT_HOME", str(tmp_path / "default-home"))


@pytest.fixture
def seeded_secrets(monkeypatch):
    """A home's secrets decide which readers happen to share a mark, a fingerprint or a place under a cap."""
    monkeypatch.setattr(session, "World", partial(World, random=Random(0)))


@pytest.fixture
def agents(tmp_path):
    """Makes agents, and checks at the end that none of them logged a traceback."""
    made = []

    def make(name, **settings):
        made.append(Agent(tmp_path / name, **{"name": name, **settings}))
        return made[-1]

    yield make
    for agent in made:
        agent.stop()
    for agent in made:
        assert not agent.errors.exists() or "Traceback" not in agent.errors.read_text(), agent.errors.read_text()


@pytest.fixture
def browser():
    """Not shared between tests, since Playwright's event loop would get in the way of asyncio tests."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    # Headless Chromium's own user agent is on the robot lists.
    return browser.new_context(user_agent=BROWSER).new_page()


@pytest.fixture
def network():
    return Network()
