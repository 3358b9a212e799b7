import pytest
from playwright.sync_api import expect

from tests.personal.lab import lines, url
from tests.support.processes import eventually, form_group, request

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


def fill(agent, folders):
    (file := agent.home.with_suffix(".jsonl")).write_text(lines(folders))
    agent.run("bookmarks", "import", file)


def open_folder(page, agent, name):
    page.goto(agent.owner_link)
    page.locator("#tree").get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)


def suggestion(page, address):
    return page.locator("#suggestions .item", has=page.locator(f'a[href="{address}"]'))


def test_three_colleagues_share_judge_and_restart(agents, page):
    ann, bob, cy = (agents(name) for name in ("ann", "bob", "cy"))
    fill(ann, {"Bees": ("bees", range(4)), "Sky": ("stars", range(3))})
    fill(bob, {"Apiary": ("bees", range(3, 8))})
    fill(cy, {"Hives": ("bees", [0, 10, 11, 12, 13])})
    form_group(ann.start(), bob, cy)
    bob.start(), cy.start()
    for agent, folder in ((bob, "Apiary"), (cy, "Hives")):
        open_folder(page, agent, folder)
        page.get_by_role("button", name="Share with everyone in Test group").click()
        expect(page.locator("#sharing")).to_contain_text("can read some or all")

    open_folder(page, ann, "Bees")
    expect(page.locator("#suggestions .item")).to_have_count(8)  # with no command and no reload
    expect(page.locator("#tree [aria-current] .badge")).to_have_text("8")
    expect(page.locator("#community .trust")).to_have_text(["trust 0.25"] * 2)
    before = {each["url"]: each["score"] for each in ann.json("bookmarks", "suggestions")["suggestions"]}
    suggestion(page, url("bees", 10)).get_by_role("button", name="Accept", exact=True).click()
    expect(page.locator("#links .item").first).to_contain_text("bees.example/10")
    suggestion(page, url("bees", 4)).focus()
    page.keyboard.press("r")
    expect(page.locator("#notice")).to_contain_text("Rejected")

    for agent in (ann, bob, cy):
        agent.stop(kill=agent is ann)
        agent.start()
    cy.run("bookmarks", "add", url("bees", 4) + "/?utm_source=feed", "--folder", "Hives", "--title", "honey hive")
    cy.run("bookmarks", "add", url("bees", 14), "--folder", "Hives", "--title", "honey hive queen")
    open_folder(page, ann, "Bees")
    expect(suggestion(page, url("bees", 14))).to_be_visible()
    expect(page.locator("#community b")).to_have_text(["cy", "bob"])
    expect(page.locator("#community .trust")).to_have_text(["trust 0.44", "trust 0.11"])
    after = {each["url"]: each["score"] for each in ann.json("bookmarks", "suggestions")["suggestions"]}
    assert set(after) == {url("bees", n) for n in (5, 6, 7, 11, 12, 13, 14)}
    assert all(after[url("bees", n)] < before[url("bees", n)] for n in (5, 6, 7))
    assert "From cy in Hives" in page.locator("#suggestions .item").first.inner_text()

    open_folder(page, cy, "Hives")
    page.locator("#sharing").get_by_role("button", name="Remove").click()
    eventually(lambda: len(ann.json("bookmarks", "suggestions")["suggestions"]) == 3)


def test_others_words_stay_text_and_the_keys_work(agents, page):
    ann, bob = agents("ann"), agents("<i>bob")
    markup = '"><img src=x onerror=alert(1)> honey hive'
    fill(ann, {"Bees": ("bees", range(4))})
    ann.run("bookmarks", "add", "javascript:alert(1)", "--folder", "Bees", "--title", "Bookmarklet")
    bob.run("bookmarks", "add", 'https://bees.example/"><b>x', "--folder", "<u>Bees", "--title", markup)
    form_group(ann.start(), bob)
    bob.start().run("bookmarks", "share", "/", "--modify")
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))

    open_folder(page, ann, "Bees")
    expect(page.locator("#suggestions .title")).to_have_text(markup)
    expect(page.locator("#suggestions .why")).to_contain_text("From <i>bob in <u>Bees")
    assert page.locator("main :is(img, i, u), a[href^=javascript]").count() == 0
    page.keyboard.press("j"), page.keyboard.press("m")
    expect(page.locator("input:focus")).to_be_visible()
    page.keyboard.type("Later\n")
    expect(page.locator("#tree")).to_contain_text("Later")
    page.keyboard.press("u")
    expect(page.locator("#tree")).not_to_contain_text("Later")
    expect(page.locator("#suggestions .item")).to_have_count(1)

    page.get_by_role("link", name="Members").click()
    page.locator(".tiles a").click()
    page.locator(".listing summary", has_text="<u>Bees").click()
    page.locator(".listing[open]").get_by_label("URL or DOI").fill("10.1234/given")
    page.keyboard.press("Enter")
    eventually(lambda: "10.1234/given" in bob.run("bookmarks", "list"))
    for name, text in (("Sent", "Added to their folder"), ("History", "Imported ann.jsonl")):
        page.get_by_role("link", name=name).click()
        expect(page.locator("main")).to_contain_text(text)
    assert problems == []


def test_importing_editing_and_exporting_on_the_page(agents, page, tmp_path):
    ann = agents("ann").start()
    assert request(f"{ann.owner_address}/bookmarks")[0] == 401
    assert request(f"{ann.address}/bookmarks")[0] == 404
    page.goto(ann.owner_link)
    for content, notice in (("{", "Cannot import mine.jsonl: line 1"), (lines({"Bees": ("bees", [1, 2])}), "2 links")):
        (file := tmp_path / "mine.jsonl").write_text(content)
        page.get_by_label("Bookmark file").set_input_files(file)
        page.get_by_role("button", name="Import").click()
        expect(page.locator("#notice")).to_contain_text(notice)
    page.get_by_label("URL or DOI").fill("https://new.example/honey")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Add to Bees").click()
    expect(page.locator("#notice")).to_contain_text("Added")
    open_folder(page, ann, "Bees")
    page.get_by_role("link", name="Edit").first.click()
    page.get_by_label("Title").fill("Renamed by hand")
    page.keyboard.press("Enter")
    expect(page.locator("main .title")).to_have_text("Renamed by hand")
    page.get_by_role("link", name="Files").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Bookmark HTML").last.click()
    assert "Renamed by hand" in download.value.path().read_text()
