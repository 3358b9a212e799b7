"""Every title, name and folder here is an attempt to become markup, a formula, a header or an escape sequence."""

import asyncio
import csv
import json
import os
import re
import subprocess
from contextlib import AsyncExitStack
from xml.etree import ElementTree

import aiohttp
import bibtexparser
import pytest
from click.testing import CliRunner
from selectolax.lexbor import LexborHTMLParser
from yarl import URL

from p2pagent.cli.main import main
from p2pagent.folders.document import Document, path_text
from p2pagent.formats.bookmarks import WRITERS
from p2pagent.formats.bookmarks.tree import Entry, Tree, folder_path
from p2pagent.formats.graphs import Vertex, write_csv
from p2pagent.mapping.messages import AskMap, MapNews
from p2pagent.simulation.demo.agents import form_group, start_agent
from p2pagent.web import agents as everything
from tests.personal.lab import title
from tests.support import oai
from tests.support.processes import eventually

MARK = "[red]<x-evil onx=1>"  # wherever the text is printed, this is still in it
EVIL = f"=1\"'></title></text>{MARK}\x1b]0;x\x07\x9b2J\u202e\r\nX-Evil: 1;@x}}\\input{{x}}]]>"
SCRIPT = "javascript:alert(1)//https://"
STEERING = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|^X-Evil", re.MULTILINE)


def check_markup(text, is_xml):
    """Returns its links, and whether it shows the text."""
    if is_xml:
        root = ElementTree.fromstring(text)
        elements, shown = [(each.tag, each.attrib) for each in root.iter()], "".join(root.itertext())
    else:
        page = LexborHTMLParser(text)
        elements, shown = [(each.tag, each.attributes) for each in page.css("*")], page.text()
    assert not [tag for tag, attributes in elements if "x-evil" in tag or "onx" in attributes]
    links = [given.get("href") or "" for tag, given in elements if tag != "link" and given.get("id") != "bookmarklet"]
    assert {URL(link).scheme for link in links} <= {"", "http", "https"}
    return links, EVIL[:13] in shown  # a picture cuts names short


class Member:
    """A serving agent, and its command line."""

    def __init__(self, server):
        self.server, self.id = server, server.membership.node.id
        self.public, self.owner = server.home.settings.serving.reached_at, server.owner_address

    async def run(self, *words, status=0):
        arguments = ["--home", str(self.server.home.path), *map(str, words)]
        done = await asyncio.to_thread(CliRunner().invoke, main, arguments, color=True, catch_exceptions=False)
        assert done.exit_code == status, done.output
        assert not STEERING.search(done.output_bytes.decode()), words
        return done.output

    async def load(self, *words, rows):
        (file := self.server.home.path / "rows").write_text("".join(json.dumps(row) + "\n" for row in rows))
        await self.run(*words, file)

    async def shows(self, *commands):
        for words in commands:
            assert MARK in await self.run(*words), words
            assert json.loads(await self.run(*words, "--json"))

    async def crawl(self, session, *starts):
        """Three pages of each shape that the pages lead to. Returns the paths of those that show the text."""
        waiting, shapes, showing = list(dict.fromkeys(map(URL, starts))), [], set()
        for url in waiting:
            if shapes.count(shape := (url.port, re.sub(r"\d+", "1", url.path), *url.query)) >= 3:
                continue
            shapes.append(shape)
            async with session.get(url, headers={"Authorization": f"Bearer {self.server.token}"}) as reply:
                assert reply.status in (200, 404) and "X-Evil" not in reply.headers, url
                if reply.content_type.endswith(("html", "xml")):
                    links, shown = check_markup(await reply.text(), reply.content_type.endswith("xml"))
                    showing |= {shape[1]} if shown else set()
                    onward = (url.join(URL(link)).with_fragment(None) for link in links)
                    waiting += {link: 0 for link in onward if link.origin() == url.origin() and link not in waiting}
                else:
                    assert reply.headers["X-Content-Type-Options"] == "nosniff" or reply.content_type == "text/css"
        return showing


@pytest.fixture
async def group(tmp_path):
    async def form(kind):
        servers = [
            await start_agent(
                stack, tmp_path / name, [everything.attach], site_url=f"https://{name}.example", min_readers=1
            )
            for name in "ab"
        ]
        await form_group(MARK, servers, kind)
        other = servers[1]
        await other.world.run(lambda: other.membership.groups.announce(name=EVIL))  # past the check on one's own name
        await other.membership.flush()
        return *map(Member, servers), await stack.enter_async_context(aiohttp.ClientSession())

    async with AsyncExitStack() as stack:
        yield form


@pytest.mark.slow
async def test_at_a_library(group, tmp_path):
    here, there, session = await group("library")
    for member, topic in ((here, "bees"), (there, "stars")):
        records = [
            {
                "document": f"{EVIL}{n}",
                "title": EVIL,
                "text": f"salt {title(topic, n)}",
                "url": f"/{EVIL}{n}",
                "subjects": [EVIL],
            }
            for n in range(8)
        ]
        await member.load("catalog", "import", rows=records)
        visits = [{"reader": f"r{n // 4}", "document": f"{EVIL}{n % 8}", "time": 1.7e9 + 60 * n} for n in range(16)]
        await session.post(
            f"{member.owner}/v1/visits",
            json={"visits": visits},
            headers={"Authorization": f"Bearer {member.server.token}"},
        )
        await member.run("map", "build")
    asker = here.server.membership.node
    peer = await asker.world.run(asker.directory.peer, there.id)
    async with asyncio.timeout(60):
        while not (await asker.ask(peer, AskMap(), MapNews)).version:
            await asyncio.sleep(0.2)
    await here.run("export", tmp_path / "all.csv", "--group")
    await here.run("export", tmp_path / "all.graphml", "--group")
    await here.run("map", "export", tmp_path / "all.svg", "--group")
    await here.shows(
        ["related", f"{EVIL}0"], ["recommend", f"{EVIL}0"], ["top", "--group"], ["clusters"], ["search", "salt"]
    )
    await here.shows(["group", "members"], ["map", "group"])
    assert MARK in await here.run("related", f"{EVIL}?", status=1)
    for name in ("all.graphml", "all.svg"):
        assert check_markup((tmp_path / name).read_text(), is_xml=True)[1]
    assert formulas_in((tmp_path / "all.csv").read_text()) == []

    asked = {"document": f"{EVIL}0", "q": f"salt {EVIL}"}
    paths = ("/map", "/map.svg", "/v1/related", "/v1/widget", "/v1/search", "/v1/map")
    starts = [URL(here.public + path).with_query(asked) for path in paths] + [
        f"{here.public}/map",
        f"{here.owner}/library",
    ]
    starts += [URL(f"{here.owner}/library/document").with_query(document=name) for name in (f"{EVIL}0", MARK)]
    async with asyncio.timeout(60):
        while not {"/map", "/map.svg", "/library", "/library/document"} <= await here.crawl(session, *starts):
            await asyncio.sleep(1)
    form, token = (
        {"action": "hide", "document": EVIL, "result": f"{EVIL}1"},
        {"Authorization": f"Bearer {here.server.token}"},
    )
    reply = await session.post(f"{here.owner}/library/curate", data=form, headers=token, allow_redirects=False)
    assert URL(reply.headers["Location"]).query["document"] == EVIL and "X-Evil" not in reply.headers


@pytest.mark.slow
async def test_among_colleagues(group):
    me, other, session = await group("personal")
    for member, numbers in ((me, range(5)), (other, range(3, 9))):
        texts = {"description": EVIL, "keywords": [EVIL], "authors": [EVIL], "venue": EVIL, "folder": [EVIL]}
        links = [{"url": f"https://bees.example/{n}{EVIL}", "title": f"{EVIL} {title('bees', n)}"} for n in numbers]
        await member.load("bookmarks", "import", rows=[texts | link for link in (*links, {"url": SCRIPT})])
        await member.run("bookmarks", "share", "/", "--modify")
    folder = path_text(folder_path((EVIL,)))
    await other.run("bookmarks", "give", me.id, folder, "https://bees.example/gift", "--title", EVIL)
    await me.run("bookmarks", "sync")
    await me.run("map", "build")
    listings = [
        "list",
        "folders",
        "suggestions",
        "community",
        "history",
        "sent",
        f"browse {other.id}",
        "classify https://bees.example/1",
    ]
    await me.shows(*(["bookmarks", *words.split()] for words in listings), ["search", "honey"])

    saving = URL(f"{me.owner}/bookmarks/save").with_query(url=SCRIPT + EVIL, title=EVIL, description=EVIL)
    showing = await me.crawl(session, f"{me.owner}/bookmarks", saving, f"{me.owner}/map?q=honey")
    pages = ["", "/folders/1", "/folders/1.atom", "/links/1", "/members", "/history", "/sent", "/save"]
    assert {"/map", *(f"/bookmarks{page}" for page in pages)} <= showing
    token = {"Authorization": f"Bearer {me.server.token}"}
    for back in (f"/bookmarks{EVIL}", "//other.example", SCRIPT):
        form = {"back": back, "path": f"{EVIL}2"}
        reply = await session.post(f"{me.owner}/bookmarks/add-folder", data=form, headers=token, allow_redirects=False)
        assert reply.headers["Location"].startswith("/bookmarks") and "X-Evil" not in reply.headers


def formulas_in(text):
    """However a spreadsheet splits the lines."""
    assert MARK in text
    rows = (row for separator in ",;\t" for row in csv.reader(text.splitlines(keepends=True), delimiter=separator))
    return [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


def test_in_csv(tmp_path):
    with (tmp_path / "file").open("w", newline="") as file:
        write_csv(file, {0: Vertex(EVIL, None, "", "\t+1"), 1: Vertex("a;-1", None, "", " @a")}, [(0, 1, 1.0)])
    assert formulas_in((tmp_path / "file").read_text()) == []


def test_in_exported_bookmarks():
    texts = (EVIL, EVIL, (EVIL,), (), (EVIL, f"a and {EVIL}"), 2020, f"{EVIL}^^5cinput\nER  - \n@misc{{x,")
    urls = (f"https://a.example/^^5cinput{EVIL}", "10.1234/}\\input{x}^^5cinput")
    tree = Tree(entries=[Entry(folder_path((EVIL,)), Document(url, *texts)) for url in urls])
    assert check_markup(WRITERS["html"](tree), is_xml=False)[1] and check_markup(WRITERS["xbel"](tree), is_xml=True)[1]
    assert len(re.findall("^ER  -", ris := WRITERS["ris"](tree), re.MULTILINE)) == 2 and "\x1b" not in ris
    library = bibtexparser.parse_string(written := WRITERS["bib"](tree))
    assert (len(library.entries), library.failed_blocks) == (2, [])
    assert not re.search(r"\\input|\^\^|\x1b", written)


@pytest.mark.slow
def test_in_the_log_and_on_a_real_terminal(agents):
    with oai.Site() as site:
        site.replies["/oai"] = oai.page(error="a&#10;X-Evil&#x9b;&#x202e;")
        agent = agents("a", catalog_url=f"{site.address}/oai").start()
        assert not STEERING.search(eventually(lambda: "X-Evil" in (log := agent.errors.read_text()) and log))
    agent.run("bookmarks", "add", "https://a.example", "--title", EVIL)
    for kind in ("html", "jsonl"):
        screen, terminal = os.openpty()
        subprocess.run(agent.command("bookmarks", "export", "--format", kind), stdout=terminal, check=True)
        shown = os.read(screen, 1 << 16).decode().replace("\r\n", "\n")
        os.close(screen), os.close(terminal)
        assert "x-evil" in shown and not re.search("[\x1b\x9b\u202e]", shown)
