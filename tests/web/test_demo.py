"""The demo, and with it the widget and the hand-off, in a real browser."""

import re
import subprocess
import sys

import pytest

from tests.support.processes import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def first_page():
    with subprocess.Popen([sys.executable, "-m", "p2pagent", "demo"], stdout=subprocess.PIPE, text=True) as demo:
        yield next(found[1] for line in demo.stdout if (found := re.match(r"Open (http\S+),", line)))
        demo.terminate()
    assert demo.returncode == 0


def listed(page, url):
    page.goto(url)
    page.wait_for_selector(".p2pagent")
    return page.locator(".p2pagent-item").all_inner_texts()


def test_a_click_from_one_site_to_another_teaches_the_first(page, first_page):
    before = listed(page, first_page)
    assert "Sea walls set back: ten years of managed flooding (Open Engineering Reports)" in before
    link = page.locator("aside li").first
    taught, destination = link.inner_text(), link.locator("a").get_attribute("href")
    assert taught not in before
    with page.expect_request(lambda request: request.is_navigation_request()) as navigation:
        link.locator("a").click()
    assert navigation.value.url.startswith(f"{destination}?p2pagent=")
    eventually(lambda: page.evaluate("location.href") == destination)
    eventually(lambda: taught in listed(page, first_page))
    assert page.context.cookies() == []


def test_global_privacy_control_turns_off_the_beacon_and_the_hand_off(page, first_page):
    page.add_init_script("Object.defineProperty(navigator, 'globalPrivacyControl', {value: true})")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    assert listed(page, first_page)
    page.locator("aside a").last.click()
    page.wait_for_selector(".p2pagent")
    assert not [url for url in requested if "beacon" in url or "p2pagent=" in url]
