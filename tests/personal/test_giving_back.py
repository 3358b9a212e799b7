import gzip
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from p2pagent.network import pages
from tests.personal.lab import lines, url
from tests.support.processes import request

ATOM = {"": "http://www.w3.org/2005/Atom"}
PAGE = """<title>Crème &amp; honey</title><meta name="Keywords" content="mead; wax">
<meta name="description" content="A queen and her hive"><script>secret secret</script>
<nav><a href="https://menu.example/">Menu</a></nav><p>Swarm season</p><p>A swarm <a href="//b.example/x">here</a>
<a href="/own">own</a> <a href="javascript:x()">x</a> <a href="http://[">broken</a></p>""".encode("latin-1")


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append((self.path, self.headers["Authorization"]))
            time.sleep(1 if self.path == "/slow" else 0)
            status, headers, body = {
                "/loop": (302, {"Location": "/loop"}, b""),
                "/file": (302, {"Location": "file:///no/such/file"}, b""),
                "/pdf": (200, {"Content-Type": "application/pdf"}, b""),
                "/gone": (404, {}, b""),
                "/huge": (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (3 << 20) + b"<title>Late</title>")),
            }.get(self.path, (200, {}, PAGE))
            self.send_response(status)
            for header in ({"Content-Type": "text/html; charset=latin-1"} | headers).items():
                self.send_header(*header)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_fetching_refuses_private_addresses_unless_allowed(bookmarks, site):
    bookmarks.add(f"http://ann:password@{site.address}/", "A", keywords=["mine"])
    bookmarks.add(f"http://localhost:{site.server_port}/named", "B", "My title")
    assert ["private address" in problem for problem in bookmarks.fetch().problems.values()] == [True, True]
    assert site.asked == []
    assert bookmarks.fetch(allow_private=True) == (2, {}) and bookmarks.fetch(allow_private=True) == (0, {})
    assert sorted(site.asked) == [("/", None), ("/named", None)]
    untitled, titled = bookmarks.links()
    assert (untitled.title, titled.title, titled.description) == ("Crème & honey", "My title", "A queen and her hive")
    assert untitled.keywords == ("mine", "mead", "wax", "swarm")
    assert '"links":["http://b.example/x"]' in bookmarks.export("jsonl")


def test_fetching_stays_within_limits(bookmarks, site, monkeypatch):
    causes = {"loop": "redirects more", "file": "web address", "pdf": "application/pdf", "gone": "404"}
    for path in (*causes, "huge"):
        bookmarks.add(f"http://{site.address}/{path}", "A")
    read, problems = bookmarks.fetch(allow_private=True)
    assert read == 1 and all(cause in problems[f"http://{site.address}/{path}"] for path, cause in causes.items())
    assert bookmarks.links()[-1].title == ""
    monkeypatch.setattr(pages, "MOST_SECONDS", 0.1)
    bookmarks.add(f"http://{site.address}/slow", "Slow")
    assert "took more than" in str(bookmarks.fetch("Slow", allow_private=True).problems)


def test_which_addresses_are_public():
    private = "10.0.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1"
    assert [host for host in [*private.split(), "2002:a00:1::"] if pages.is_public(host)] == []
    assert all(map(pages.is_public, ["1.2.3.4", "2a00::1", "64:ff9b::102:304"]))


def test_accepted_documents_and_feeds(lab, tmp_path):
    ann, bob, _ = lab.people
    (tmp_path / "in").write_text(
        "@article{k, title={Honey <hive> queen}, author={Doe, J.}, year=2020, journal={Bees}, doi={10.1234/q}, "
        "groups={P}}"
    )
    bob.import_file(tmp_path / "in"), bob.share("/"), ann.sync()

    def entries():
        feed = ElementTree.fromstring(ann.feed("Bees"))
        return {e.find("link", ATOM).get("href"): e.findtext("id", None, ATOM) for e in feed.findall("entry", ATOM)}

    before = entries()
    assert set(before) == {"https://doi.org/10.1234/q", *(url("bees", n) for n in range(3, 7))}
    ann.accept("10.1234/q", "Bees")
    assert entries().items() < before.items()
    written = ann.export("bib", accepted=True)
    assert all(part in written for part in ("@article{doe2020,", "journal = {Bees}", "groups = {Bees}"))
    assert ann.export("ris", accepted=True).count("TY  -") == 1


@pytest.mark.slow
def test_following_organising_saving_and_feeds_on_the_page(agents, page, site, tmp_path):
    (file := tmp_path / "pile").write_text(lines({"/": ("bees", range(8))}) + lines({"/": ("stars", range(8))}))
    page.set_default_timeout(60_000)
    page.goto((ann := agents("ann").start()).owner_link)
    page.get_by_role("link", name="Files").click()
    page.get_by_label("Path of a file or profile").fill(str(file))
    page.get_by_role("button", name="Follow").click()
    expect(page.locator("#sources")).to_contain_text("16 links", timeout=60_000)
    bookmarklet = page.locator("#bookmarklet").get_attribute("href")

    page.get_by_role("link", name="Organise").click()
    page.get_by_role("button", name="Look over my links").click()
    for word, name in (("honey", "Bees"), ("comet", "Sky")):
        proposal = page.locator("#proposals .item", has_text=word)
        proposal.get_by_label("Name of the folder").fill(name)
        proposal.get_by_role("button", name="Accept").click()
        expect(page.locator("#tree")).to_contain_text(name, timeout=60_000)

    page.goto(f"http://localhost:{site.server_port}/article")  # another site than the owner's page
    with page.context.expect_page() as opened:
        page.evaluate("href => { location.href = href }", bookmarklet)
    expect(opened.value.get_by_label("Folder", exact=True)).to_have_value("Bees", timeout=60_000)
    opened.value.get_by_role("button", name="Save").click()
    opened.value.locator("main").get_by_role("link", name="Bees").click()
    assert ann.json("bookmarks", "list", "Bees")["bookmarks"][-1]["description"] == "A queen and her hive"

    feed = ann.owner_address + opened.value.get_by_role("link", name="Feed of its").get_attribute("href")
    assert b"<title>Suggestions for Bees</title>" in request(feed)[2] and ann.token not in feed
    assert request(feed.replace(".atom", ""))[0] == request(feed[:-1])[0] == 401
