"""The widget and the dashboard, in a real browser, under a strict content security policy."""

import gzip
from importlib.resources import files

import pytest

from p2pagent.simulation.demo.agents import free_port
from tests.support.browser import violations
from tests.support.nginx import Nginx
from tests.support.processes import BROWSER, eventually

TITLES = ["Tides", "<img src=x onerror=alert(1)>", "Salt", "Herons", "Mud", "Eels", "Reeds", "Dunes", "Kelp"]
PAGE = """<!doctype html><html lang="en"><title>An item</title><main><h1>An item</h1><div id="here"></div>
<script src="/p2pagent/widget.js" {} async></script></main>"""


def test_it_is_small():
    assert len(gzip.compress((files("p2pagent.web.library") / "widget.js").read_bytes())) < 5000


class Site:
    def __init__(self, agent, browser, folder):
        self.agent, self.browser, self.folder, self.port = agent, browser, folder, free_port()
        self.url, self.errors, self.beacons = f"https://127.0.0.1:{self.port}", [], []

    def open(self, path, attributes="", reader=0):
        (self.folder / "page.html").write_text(PAGE.format(attributes), "utf-8")
        page = self.browser.new_context(user_agent=f"{BROWSER} R/{reader}", ignore_https_errors=True).new_page()
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("console", lambda message: "Policy" in message.text and self.errors.append(message.text))
        page.on("request", lambda request: "beacon" in request.url and self.beacons.append(request))
        page.goto(self.url + path)
        return page


@pytest.fixture
def site(request, agents, browser, tmp_path):
    # With fading, what the old visits weigh against the test's own would depend on the date.
    site = Site(agents("Marsh Library", half_life_days=0, **getattr(request, "param", {})), browser, tmp_path)
    snippet = site.agent.json("init", "--url", site.url, "--proxy", "nginx")["files"]["nginx"]
    (tmp_path / "catalog.csv").write_text("document,title\n" + "".join(f"/{n},{t}\n" for n, t in enumerate(TITLES)))
    trails = ["012", "34", "56", "7", "8"] * 5
    rows = (f"{r},{1_700_000_000 + 60 * s},/{n}\n" for r, trail in enumerate(trails) for s, n in enumerate(trail))
    (tmp_path / "visits.csv").write_text("reader,time,document\n" + "".join(rows))
    site.agent.run("catalog", "import", tmp_path / "catalog.csv")
    site.agent.run("learn", tmp_path / "visits.csv")
    site.agent.start()
    directives = f'root {tmp_path}; access_log off; charset utf-8; include "{snippet}"; try_files /page.html =404;'
    with Nginx(tmp_path, {site.port: directives + "add_header Content-Security-Policy \"default-src 'self'\";"}):
        yield site
    assert site.errors == []


def listed(page):
    page.wait_for_selector(".p2pagent-item")
    return page.locator(".p2pagent-item").all_inner_texts()


@pytest.mark.slow
def test_lists_labels_routes_consent_and_failure(site):
    page = site.open("/0", 'data-heading="Ähnliche Titel" data-for-you="Für Sie" data-target="#here"')
    assert listed(page) == TITLES[1:3]
    assert violations(page) == []
    page.evaluate("history.pushState(null, '', '/3')")
    page.wait_for_selector("text=Mud")
    assert page.locator("#here h2").all_inner_texts() == ["Ähnliche Titel", "Für Sie"]
    assert listed(page) == ["Mud", *TITLES[1:3]]
    page.evaluate("here.replaceChildren()")
    assert listed(page)[0] == "Mud"
    eventually(lambda: site.agent.json("status")["lines"]["learned"] == 47)
    page.evaluate("history.pushState(null, '', '/search')")
    page.close()

    site.beacons.clear()
    page = site.open("/5", "data-consent data-for-you", reader=1)
    assert listed(page) == ["Reeds"]
    page.wait_for_timeout(400)
    assert (site.beacons, page.evaluate("sessionStorage.length")) == ([], 0)
    with page.expect_request("**/beacon"):
        page.evaluate("document.documentElement.dataset.p2pagentConsent = 'yes'")

    with page.expect_response("**/v1/widget?*"):
        page.goto(f"{site.url}/7")
    page.wait_for_timeout(200)
    assert page.locator(".p2pagent").count() == 0
    page = site.open("/0")
    listed(page)
    site.agent.stop()
    with page.expect_response(lambda reply: reply.status == 502 and "v1/widget" in reply.url):
        page.evaluate("history.pushState(null, '', '/3')")
    assert page.locator(".p2pagent").count() == 0


@pytest.mark.slow
@pytest.mark.parametrize("site", [{"rating_bar": True, "live_test": 1}], indirect=True)
def test_the_live_test_from_a_readers_click_to_the_dashboard(site, page):
    for reader, (title, label) in enumerate([(TITLES[1], "Extremely"), ("Salt", "Fairly"), ("Salt", "A little")]):
        tab = site.open("/0", reader=reader)
        assert len(listed(tab)) == 4
        tab.get_by_role("link", name=title).click()
        tab.wait_for_url(f"{site.url}/{TITLES.index(title)}")
        with tab.expect_request("**/beacon"):
            tab.get_by_role("button", name=label).press("Enter")
    assert violations(tab) == []

    def row(name):
        page.goto(site.agent.owner_link.replace("/?", "/library?"))
        return page.locator(f"tr:has(td:text-is('{name}')) td").all_inner_texts()

    eventually(lambda: row("readers")[-2:] == ["3", "3.33"])
    assert (row("readers")[2], row("random")[2], row("popular")[2]) == ("3", "0", "0")
    assert float(page.locator("p:has-text('Correlation') b").inner_text()) > 0.5
    assert violations(page) == []

    page.get_by_label("Document").fill("tid")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Tides").click()
    assert "readers go on to it" in page.inner_text("table")
    page.locator("tr:has-text('Salt')").get_by_role("button", name="Hide").click()
    page.get_by_label("Document to pin").fill("/8")
    page.get_by_role("button", name="Pin to this list").click()
    page.wait_for_selector("text=you pinned it")
    assert violations(page) == []
    assert [found["title"] for found in site.agent.get("/v1/related?document=/0")["results"]] == ["Kelp", TITLES[1]]
