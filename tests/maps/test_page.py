"""Two serving libraries, over HTTP and in a real browser."""

import json
from xml.etree import ElementTree

import msgspec
import pytest
from playwright.sync_api import expect

from p2pagent.formats.catalog import Record
from tests.maps.support import collection
from tests.personal.lab import lines
from tests.support.browser import violations
from tests.support.processes import Agent, eventually, form_group, request

pytestmark = pytest.mark.slow

HOSTILE = Record("hostile", "<img src=x onerror=alert(1)> honey", "hive", url="https://bees.example/x")


def stock(agent, records, *size):
    catalog = agent.home / "catalog.jsonl"
    catalog.write_bytes(msgspec.json.Encoder().encode_lines(records))
    agent.run("catalog", "import", catalog)
    agent.run("map", "build", *size)


def pair(make, **settings):
    north, south = make("North", map_refresh_seconds=1, **settings), make("South")
    stock(north, [*collection(20, ["bees", "stars"]), HOSTILE])
    stock(south, collection(40, ["ships", "bread", "music"]), "--size", "1x2")
    form_group(north.start(), south.start())
    eventually(lambda: len(north.get("/v1/map")["maps"]) == 2)
    return north, south


@pytest.fixture(scope="module")
def north(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps")
    both = pair(lambda name, **settings: Agent(folder / name, name=name, **settings))
    yield both[0]
    for agent in both:
        agent.stop()
        assert "Traceback" not in agent.errors.read_text()


def test_from_the_map_of_maps_to_a_members_finer_map_and_back(page, north):
    page.goto(f"{north.address}/map")
    page.locator("#map a[aria-label*='documents']:not([aria-label='0 documents'])").first.hover()
    expect(page.locator("#tip")).to_contain_text("documents")
    page.get_by_role("searchbox").fill("sourdough")
    page.keyboard.press("Enter")
    expect(page.locator(".results li").first).to_contain_text("South")
    page.locator("#map a[aria-label*='matches the search']").first.click()
    page.get_by_role("link", name="on its own map").first.click()
    expect(page.locator("h1")).to_contain_text("South")
    page.locator(".finer td a").first.click()
    expect(page.locator(".finer [aria-current]")).to_be_visible()
    assert ".example/" in page.locator("#panel ol a").first.get_attribute("href")
    page.go_back()
    expect(page.locator(".finer [aria-current]")).to_have_count(0)
    page.get_by_role("link", name="This topic in all libraries").click()
    expect(page.locator(".part")).not_to_have_count(0)


def test_it_works_by_keyboard(page, north):
    page.goto(f"{north.address}/map?of=catalog")
    columns = int(page.locator("#map").get_attribute("data-columns"))
    for key in ["/", "Tab", "Tab", "Tab", "ArrowLeft", "ArrowDown", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#map a").nth(columns + 1)).to_have_attribute("aria-current", "true")
    expect(page.locator("#map a").nth(columns + 1)).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Save as SVG")).to_be_focused()


@pytest.mark.parametrize("query", ["", "?q=honey&colour=library", "?document=https://ships.example/7"])
def test_it_fits_a_phone_and_is_accessible(page, north, query):
    page.set_viewport_size({"width": 360, "height": 740})
    if "document" in query:  # which North learns of with South's rows
        eventually(lambda: north.get(f"/v1/map{query}")["cell"] is not None)
    page.goto(f"{north.address}/map{query}")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#panel img").count() == 0
    assert page.locator(".here").count() == ("document" in query)
    assert violations(page) == []


def test_it_can_be_embedded_and_works_without_scripts(browser, north):
    page = browser.new_context(java_script_enabled=False).new_page()
    page.set_content(f"<iframe width=900 height=600 src='{north.address}/map?embed=1&document=bees-3'></iframe>")
    frame = page.frame_locator("iframe")
    expect(frame.locator(".here a")).to_have_attribute("target", "_top")
    frame.get_by_role("link", name="All topics").click()
    expect(frame.locator("body.embedded h2")).to_have_text("Topics")


def test_the_picture_the_commands_and_bad_requests(north):
    picture = ElementTree.fromstring(request(f"{north.address}/map.svg?colour=library")[2])
    assert "South (120)" in [text.text for text in picture.findall(".//{*}text")]
    assert north.json("map", "group")["libraries"] == {"North": 41, "South": 120}
    assert north.json("search", "keel") == north.get("/v1/search?q=keel")
    for path in ["/v1/search", "/v1/search?q=", "/v1/search?q=a&n=0", "/v1/map?cell=9999", "/map.svg?of=nobody"]:
        status, _, body = request(north.address + path)
        assert (status, list(json.loads(body))) == (400, ["error"])
    assert request(f"{north.address}/map?cell=-1")[0] == 404
    assert b"not on the map" in request(f"{north.address}/map?document=unknown")[2]
    assert request(f"{north.address}/map", b"")[0] == 405


def test_the_public_cannot_send_members_more_than_its_allowance(agents):
    north, _ = pair(agents, map_questions_per_minute=9)

    def forwarded(count, network):
        url, headers = f"{north.address}/v1/search?q=keel+honey&n={count}", {"X-Forwarded-For": f"10.0.{network}.1"}
        answer = json.loads(request(url, headers=headers)[2])
        assert answer["results"]
        return not answer["unanswered"]

    # Each upper bound allows for the minute turning once.
    assert 3 <= sum(forwarded(count, 0) for count in range(1, 20)) <= 6
    assert 6 <= sum(forwarded(count, count) for count in range(20, 60)) <= 18


def test_a_person_builds_a_map_on_the_owners_page_only(agents, page):
    ann = agents("ann")
    (ann.home / "links.jsonl").write_text(lines({"Bees": ("bees", range(9))}))
    ann.run("bookmarks", "import", ann.home / "links.jsonl")
    page.goto(ann.start().owner_link.replace("/?", "/map?"))
    page.get_by_role("button", name="Build the map").click()
    expect(page.locator("h1")).to_contain_text("Your bookmarks 9 documents")
    for path in ["/map", "/map?of=bookmarks", "/map.svg", "/v1/map", "/v1/search?q=honey"]:
        assert request(ann.address + path)[0] == 404
