"""Past each limit of docs/limits.md, a real process refuses in one line, within caps on its memory and CPU time."""

import asyncio
import gzip
import json
import plistlib
import select
import socket
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from functools import cache

import aiohttp
import lz4.block
import msgpack
import pytest

from p2pagent.network import envelope
from p2pagent.network.identity import Identity
from p2pagent.network.wire import MAX_MESSAGE_BYTES
from p2pagent.peers.invitation import Invitation
from tests.support import oai
from tests.support.logs import line
from tests.support.processes import BROWSER, Agent, eventually, request

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")]

CAPS = """
import os, resource
os.environ.update(POLARS_MAX_THREADS="2", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")  # each thread has a stack
for kind, most in {"DATA": 1 << 30, "CPU": 20, "FSIZE": 1 << 28, "NOFILE": 600, "CORE": 0}.items():
    resource.setrlimit(getattr(resource, f"RLIMIT_{kind}"), (most, most))
"""
MB, DEEP = 1 << 20, 200_000
ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9)) + '<!ENTITY e0 "ha">'
SPACES = " " * 8191 + "\n"
NETSCAPE = "<!DOCTYPE NETSCAPE-Bookmark-file-1>"
REOPENED = "<p>" + "".join(f"<b id={number}>" for number in range(250)) + "<p>x" * 100_000


class Capped(Agent):
    prelude = ""

    def command(self, *words):
        program = f"{CAPS}{self.prelude}\nfrom p2pagent.cli.main import main\nmain()"
        return [sys.executable, "-c", program, *super().command(*words)[3:]]

    def refusal(self, *words):
        done = subprocess.run(self.command(*words), capture_output=True, text=True)
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr[-2000:]
        return done.stderr


@pytest.fixture
def agent(tmp_path):
    agent = Capped(tmp_path / "home")
    yield agent
    agent.stop()
    assert not agent.errors.exists() or "Traceback" not in agent.errors.read_text()


@cache
def bomb(filling, start=""):
    """Four gigabytes in about four megabytes."""
    return gzip.compress(start.encode()) + gzip.compress(filling.encode() * (8 * MB // len(filling))) * 512


def packed(content):
    return b"mozLz40\0" + lz4.block.compress(content)


def shared_folders():
    """Thirty objects that stand for a billion folders."""
    node = {"WebBookmarkType": "WebBookmarkTypeList"}
    for _ in range(30):
        node = {"WebBookmarkType": "WebBookmarkTypeList", "Children": [node, node]}
    return plistlib.dumps(node, fmt=plistlib.FMT_BINARY)


LEARN, CATALOG, BOOKMARKS = "learn", "catalog import", "bookmarks import"
FILES = {
    "endless log line": (LEARN, None, "line longer than 8 MB"),
    "endless catalogue line": (CATALOG, None, "line longer than 16 MB"),
    "endless bookmarks": (BOOKMARKS, None, "limit of 256 MB"),
    "endless backup": ("restore", None, "not a file that `backup` wrote"),
    "endless cell": (CATALOG, lambda: 'document,title\na,"' + ("x" * 999 + "\n") * 20_000, "record of over 16 MB"),
    "blank lines": (LEARN, lambda: bomb("\n", line("192.0.2.1", 0, "/a")), "lines with next to nothing"),
    "gzip, log": (LEARN, lambda: bomb(SPACES, line("192.0.2.1", 0, "/a")), "times its size"),
    "gzip, table": (LEARN, lambda: bomb(SPACES, "reader,time,document\n"), "times its size"),
    "gzip, catalogue": (CATALOG, lambda: bomb(SPACES, "document,title\n"), "times its size"),
    "gzip, bookmarks": (BOOKMARKS, lambda: bomb("{},", "["), "times its size"),
    "gzip, database": (BOOKMARKS, lambda: bomb("\0", "SQLite format 3\0"), "times its size"),
    "gzip, backup": ("restore", lambda: bomb("\0", "SQLite format 3\0"), "times its size"),
    "gzip, scenario": ("simulate", lambda: bomb("\n"), "limit of 1 MB"),
    "zip": (BOOKMARKS, lambda: b"PK\x03\x04" + bomb("\0"), "ZIP archive"),
    "lz4 that claims much": (BOOKMARKS, lambda: b"mozLz40\0\xff\xff\xff\x7f\0", "limit of 256 MB"),
    "lz4 of many parts": (BOOKMARKS, lambda: packed(b'{"children": [' + b'{"type":""},' * 6_000_000), "brackets"),
    "many parts": (BOOKMARKS, lambda: "[" + "{}," * 6_000_000 + "{}]", "5,000,000 lines, tags or brackets"),
    "many folders": (BOOKMARKS, lambda: "<xbel>" + "<folder/>" * 100_001 + "</xbel>", "100,000 folders"),
    "shared folders": (BOOKMARKS, shared_folders, "damaged property list"),
    "SQL": (BOOKMARKS, lambda: "CREATE TABLE t (a);" + "INSERT INTO t VALUES (zeroblob(1e7));" * 200, "full"),
    "entities, XBEL": (BOOKMARKS, lambda: f"<!DOCTYPE xbel [{ENTITIES}]><xbel>&e9;</xbel>", "XML entities"),
    "entities, plist": (BOOKMARKS, lambda: f"<!DOCTYPE plist [{ENTITIES}]><plist>&e9;</plist>", "XML entities"),
    "deep JSON, catalogue": (CATALOG, lambda: '{"a":' * DEEP, "not one whole JSON object"),
    "deep JSON, bookmarks": (BOOKMARKS, lambda: '{"roots": {"a":' + '{"children": [' * DEEP, "nested more than 32"),
    "deep path": (BOOKMARKS, lambda: json.dumps({"folder": "a/" * DEEP}), "nested more than 32"),
    "deep HTML folders": (BOOKMARKS, lambda: NETSCAPE + "<DL><DT><H3>a</H3>" * DEEP, "nested more than 32"),
    "deep XBEL folders": (BOOKMARKS, lambda: "<xbel>" + "<folder>" * DEEP, "nested more than 512"),
    "deep HTML": (BOOKMARKS, lambda: NETSCAPE + "<div>" * DEEP, "nested too deep"),
    "unclosed HTML": (BOOKMARKS, lambda: NETSCAPE + REOPENED, "never closed"),
}  # fmt: skip


def test_the_cap_on_memory_holds():
    done = subprocess.run([sys.executable, "-c", f"{CAPS}bytearray(1 << 30)"], capture_output=True, text=True)
    assert "MemoryError" in done.stderr


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit(agent, tmp_path, name):
    command, make, cause = FILES[name]
    file = tmp_path / "input" if make else "/dev/zero"
    if make:
        file.write_bytes(content if isinstance(content := make(), bytes) else content.encode())
    assert cause in agent.refusal(*command.split(), file)


REPLIES = {
    "gzip in transit": ("/oai", lambda: (200, {"Content-Encoding": "gzip"}, bomb("\0")), "more than 64 MB"),
    "gzip sitemap": ("/sitemap.xml.gz", lambda: gzip.compress(b"<urlset>" + b" " * 60 * MB, 1), "limit of 50 MB"),
    "entities": ("/oai", lambda: f"<!DOCTYPE a [{ENTITIES}]>" + oai.page(oai.record("&e9;")), "XML entities"),
    "deep XML": ("/oai", lambda: oai.page(oai.record("a", metadata="<title>" * DEEP)), "nested more than 512"),
    "many elements": ("/sitemap.xml", lambda: "<urlset>" + "<a/>" * 12_000_000, "2,000,000 elements"),
}


@pytest.mark.parametrize("name", REPLIES)
def test_a_harvest_past_a_limit(agent, name):
    path, make, cause = REPLIES[name]
    with oai.Site() as site:
        site.replies[path] = make()
        assert cause in agent.refusal("catalog", "harvest", site.address + path)


def test_only_the_start_of_such_a_web_page_is_read(agent):
    with oai.Site() as site:
        site.replies = {"/deep": "<title>Deep</title>" + "<div>" * DEEP, "/bold": "<title>Bold</title>" + REOPENED}
        places = "".join(f"<url><loc>{site.address}{path}</loc></url>" for path in site.replies)
        site.replies["/sitemap.xml"] = f"<urlset>{places}</urlset>"
        site.replies["/packed"] = (200, {"Content-Encoding": "gzip"}, bomb(" ", "<title>Packed</title>"))
        assert agent.json("catalog", "harvest", f"{site.address}/sitemap.xml")["documents"] == 2
        links = "".join(json.dumps({"url": site.address + path}) + "\n" for path in ("/deep", "/bold", "/packed"))
        (file := agent.home / "links").write_text(links)
        agent.run("bookmarks", "import", file)
        agent.run("bookmarks", "fetch", "--allow-private")
    assert sorted(link["title"] for link in agent.json("bookmarks", "list")["bookmarks"]) == ["Bold", "Deep", "Packed"]


def test_bodies_past_a_limit(agent):
    agent.start().run("group", "create", "Lab")
    invitation, stranger = Invitation.parse(agent.run("group", "invite")), Identity("a" * 16, bytes(32), (bytes(32),))
    header = envelope.Header(invitation.group, stranger.id, invitation.inviter.id, bytes(16), int(time.time()) + 600)
    nested = b"\x82" + msgpack.packb("type") + msgpack.packb("join") + msgpack.packb("more") + b"\x91" * 1_000_000
    peer, beacon, visits = f"{agent.address}/v1/peer", f"{agent.address}/v1/beacon", f"{agent.owner_address}/v1/visits"
    as_gzip, token = {"Content-Encoding": "gzip"}, {"Authorization": f"Bearer {agent.token}"}
    for url, body, headers, status in [
        (peer, b"\x91" * DEEP, {}, 400),
        (peer, msgpack.packb([1, nested, b"", b""]), {}, 400),
        (peer, envelope.wrap(header, nested, stranger, invitation.inviter.encryption_key), {}, 400),
        (peer, b"\xdd\xff\xff\xff\xff", {}, 400),
        (peer, bomb("\0")[: 2 * MB], as_gzip, 400),
        (beacon, gzip.compress(b'{"url": "/a"}'), as_gzip, 400),
        (beacon, b'{"more":' + b"[" * 8000, {}, 400),
        (beacon, bytes(8193), {}, 413),
        (visits, bomb("\0"), as_gzip | token, 400),
        (visits, b'{"visits":' + b"[" * DEEP, token, 400),
        (f"{agent.owner_address}/bookmarks/share", b"audience=" + b"[" * DEEP, token, 400),
        (f"{agent.address}/health?{'a' * 9000}", None, {}, 400),
        (f"{agent.address}/health", None, {f"X-{number}": "a" for number in range(70)}, 400),
        (peer, bytes(MAX_MESSAGE_BYTES), {}, 400),
        (peer, bytes(MAX_MESSAGE_BYTES), {}, 400),
    ]:
        assert request(url, body, headers)[0] == status, (url[:50], body and body[:20])
    # Long calls count for many.
    assert 429 in [request(peer, bytes(MAX_MESSAGE_BYTES))[0] for _ in range(4)]


async def test_a_flood_of_beacons(agent):
    async def flood(count, network, beacon):
        async def send(numbers):
            for number in numbers:
                headers = {"X-Forwarded-For": network(number), "User-Agent": BROWSER}
                async with session.post("/v1/beacon", data=beacon, headers=headers) as reply:
                    statuses[reply.status] += 1

        statuses = Counter()
        await asyncio.gather(*(send(range(first, count, 8)) for first in range(8)))
        return statuses

    async with aiohttp.ClientSession(agent.start().address) as session:
        from_one = await flood(1300, lambda number: f"192.0.2.{number % 250}", '{"url": "/a"}')
        assert from_one.keys() == {204, 429} and 600 <= from_one[204] <= 1200
        long = json.dumps({"url": "/" + "a" * 3990, "leaving": "b" * 3990})
        with closing(sqlite3.connect(agent.home / "agent.sqlite", timeout=30)) as busy:
            busy.execute("BEGIN IMMEDIATE")
            from_many = await flood(4500, lambda number: f"2001:db8:{number:x}::1", long)
            assert from_many.keys() == {204, 503}
            assert agent.get("/v1/related?document=/a") == {"results": []}
    eventually(lambda: request(f"{agent.address}/v1/beacon", {"url": "/a"})[0] == 204)


def connected(agent, start):
    connection = socket.create_connection(("127.0.0.1", agent.port), timeout=20)
    connection.sendall(start)
    return connection


def test_slow_callers_are_cut_off(agent):
    agent.prelude = "from p2pagent.web import connections\nconnections.PATIENCE_SECONDS = 1"
    agent.start()
    post = b"POST /v1/beacon HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n{"
    connected(agent, post).close()  # one that hangs up is no cause for a line in the log
    with (
        connected(agent, b"") as silent,
        connected(agent, b"GET /health HTTP/1.1\r\nX: ") as dripping,
        connected(agent, post) as unfinished,
        connected(agent, b"GET /openapi.json HTTP/1.1\r\nHost: a\r\n\r\n" * 1000) as deaf,
    ):

        def is_cut_off(connection):
            try:
                connection.sendall(b"a" if connection is dripping else b"\r\n")
            except ConnectionError:
                return True

        assert eventually(lambda: is_cut_off(dripping), 20)
        assert silent.recv(1) == b""
        assert unfinished.recv(100).startswith(b"HTTP/1.1 408")
        assert eventually(lambda: is_cut_off(deaf), 20)


def test_many_callers_keep_nobody_out(agent):
    agent.start()
    head = f"POST /v1/peer HTTP/1.1\r\nHost: a\r\nContent-Length: {MAX_MESSAGE_BYTES}\r\n\r\n".encode()
    with ExitStack() as stack:
        idle = [stack.enter_context(connected(agent, b"GET /")) for _ in range(650)]  # more than it has handles
        assert agent.get("/health")
        with suppress(ConnectionError):
            assert idle[0].recv(1) == b""
        long = [stack.enter_context(connected(agent, head + bytes(MAX_MESSAGE_BYTES - 1))) for _ in range(12)]
        assert select.select(long, [], [], 20)[0][0].recv(100).startswith(b"HTTP/1.1 503")
        assert request(f"{agent.address}/v1/beacon", {"url": "/a"})[0] == 204


def test_a_wide_header_costs_no_memory_for_each_row(agent, tmp_path):
    (table := tmp_path / "wide.csv").write_text("x," * 20_000 + "reader,time,document\n" + "a short row..\n" * 400_000)
    assert "no line is a visit" in agent.refusal("learn", table)
