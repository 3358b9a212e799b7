"""After real use, no reader's address, user agent, login or query is in a home, a log or the traffic between agents."""

import base64
import hashlib
import ipaddress
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

import pytest

from p2pagent import Library
from p2pagent.network import envelope
from tests.support.logs import START, line
from tests.support.loopback import LoopbackServer
from tests.support.network import sums_of
from tests.support.processes import BROWSER, eventually, form_group, request

ADDRESSES = ["203.0.113.77", "198.51.100.23", "2001:db8:5e1f:77aa::9c1"]
AGENTS = [f"{BROWSER} Quillwort/{number}.71" for number in range(3)]
LOGINS = ["ottoline.vasquez", "b.featherstone@uni.example", "zhivago-771"]
QUERY = "embarrassing-ailment"


def spellings(secret):
    """As text, escaped, hashed without a key, and for an address packed or cut down to its network."""
    raw = secret.encode()
    forms = [raw, secret.encode("utf-16-le"), secret.encode("utf-32-le"), quote(secret).encode(), raw.hex().encode()]
    forms += [base64.b64encode(raw[skip:])[:-4] for skip in range(3)]
    for digest in (hashlib.new(name, raw).digest()[:8] for name in ("md5", "sha1", "sha256", "blake2b")):
        forms += [digest, digest.hex().encode()]
    if secret in ADDRESSES:
        address = ipaddress.ip_address(secret)
        forms += [str(int(address)).encode(), raw.rpartition(b".")[0] or address.packed[:6].hex().encode()]
        forms += [address.packed] if address.version == 6 else [b"\xce" + address.packed, b"\xc4\x04" + address.packed]
    return forms


def leaks(places):
    secrets = [*ADDRESSES, *AGENTS, "Quillwort", *LOGINS, QUERY]
    return {
        (name, secret)
        for name, data in places.items()
        for secret in secrets
        if any(form in data for form in spellings(secret))
    }


class Tap(LoopbackServer):
    """Stands where an agent's members reach it, and keeps all that passes."""

    def __init__(self):
        self.behind, self.heads, self.bodies = "", [], []
        super().__init__(_Relay)


class _Relay(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers, reply = request(self.server.behind + self.path, body, self.headers.items())
        self.server.heads.append(f"{self.requestline}{self.headers}{headers}".encode())
        self.server.bodies += [body, reply] if status == 200 else [body]
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def use(a, b, logs):
    """Three readers: one in the logs with a login, one in the logs without, and one whom only the widget reports."""
    now, issuer = int(time.time()) - START - 100, a.json("status")["id"]
    onward = [f"/c?q={QUERY}&p2pagent={issuer}.{str(number) * 32}" for number in range(3)]

    def logged(log, second, target):
        with log.open("a") as file:
            file.write(line(ADDRESSES[0], now + second, target, agent=AGENTS[0], login=LOGINS[0]))
            file.write(line("::1", now + second, target, agent=AGENTS[1])[:-1] + f' "{ADDRESSES[1]}"\n')
            file.write(f"{ADDRESSES[0]} {LOGINS[0]} a line that is cut {AGENTS[0]}\n")

    def beacon(agent, reader, body, status=204):
        headers = {"X-Forwarded-For": ADDRESSES[reader], "User-Agent": AGENTS[reader], "Referer": f"/?q={QUERY}"}
        assert request(f"{agent.address}/v1/beacon", body, headers)[0] == status

    logged(logs[0], 0, f"/a?q={QUERY}")
    logged(logs[0], 40, f"/b;jsessionid={QUERY}")
    eventually(lambda: a.get("/v1/related?document=/a")["results"])
    for reader in range(3):
        beacon(a, reader, {"url": f"https://a.example/b?q={QUERY}"})
        beacon(a, reader, {"url": "https://a.example/b", "leaving": f"https://b.example{onward[reader]}"})
    logged(logs[1], 101, onward[0])
    eventually(lambda: b.json("status")["lines"].get("learned"))
    for reader in (1, 2):
        beacon(b, reader, {"url": f"https://b.example{onward[reader]}"})
    a.report({"reader": LOGINS[1], "url": f"https://a.example/a?q={QUERY}"}, {"reader": LOGINS[1], "document": "/b"})
    (table := logs[0].with_name("table")).write_text(
        f"reader,time,document\n{LOGINS[2]},{START},/a\n{LOGINS[2]},x,/b\n"
    )
    a.run("learn", table)
    # What goes wrong is where a request is most likely to be quoted.
    beacon(a, 2, f'{{"url": {QUERY}'.encode(), 400)
    assert request(f"{a.address}/v1/related?document={QUERY}", None, {"X-Long": AGENTS[2] * 200})[0] == 400
    assert request(f"{a.address}/v1/peer", LOGINS[0].encode(), {"X-Forwarded-For": ADDRESSES[2]})[0] == 400
    assert a.get(f"/v1/widget?document=/a&trail={QUERY}")["results"]


def files_of(*agents):
    return {
        f"{agent.home.name}/{file.name}": file.read_bytes()
        for agent in agents
        for file in agent.home.rglob("*")
        if file.is_file()
    }


@pytest.mark.slow
def test_nothing_names_a_reader(agents, tmp_path):
    with Tap() as tap_a, Tap() as tap_b:
        taps, logs = (tap_a, tap_b), [tmp_path / "a.log", tmp_path / "b.log"]
        a, b = pair = [
            agents(name, site_url=f"https://{name}.example", address=tap.address, min_readers=1)
            for name, tap in zip("ab", taps, strict=True)
        ]
        for agent, tap, log in zip(pair, taps, logs, strict=True):
            log.touch()
            tap.behind = agent.start("--follow", log).address
        form_group(a, b)
        use(a, b, logs)
        with Library(a.home) as library:
            eventually(lambda: ("/b", "/c") in sums_of(library.agent))
        a.run("backup", a.home / "backup")
        places = {f"while serving, {name}": data for name, data in files_of(a, b).items()}
        token = {"Authorization": f"Bearer {a.token}"}
        places |= {path: request(a.owner_address + path, None, token)[2] for path in ("/metrics", "/library")}
        places["status"] = a.run("status", "--json").encode()
        for agent in pair:
            agent.process.terminate()
            places[f"{agent.home.name}'s output"] = agent.process.stdout.read() + agent.errors.read_bytes()
            agent.process.wait()
    nodes = [Library(agent.home).membership.node for agent in pair]
    keys = {node.id: node.directory.identity for node in nodes}
    sealed = [envelope.parse(body) for tap in taps for body in tap.bodies]
    places["traffic"] = b"".join(data for tap in taps for data in (*tap.heads, *tap.bodies))
    places["opened traffic"] = b"".join(each.open(keys[each.header.recipient]) for each in sealed)
    assert all(kind in places["opened traffic"] for kind in (b"redeem", b"handles", b"trace", b"rows"))
    assert b"/c" in places["while serving, a/agent.sqlite-wal"]
    assert leaks(places | files_of(a, b)) == set()

    # The same search finds what is there: in the web server's log, in a database, and inside a sealed envelope.
    assert {secret for _, secret in leaks({"log": logs[0].read_bytes()})} >= {
        *ADDRESSES[:2],
        AGENTS[1],
        LOGINS[0],
        QUERY,
    }
    nodes[0].database.set_fact("careless", ipaddress.ip_address(ADDRESSES[2]).packed)
    assert {secret for _, secret in leaks(files_of(a))} == {ADDRESSES[2]}
    to = nodes[0].directory.peer(nodes[1].id).card
    careless = nodes[0].wrap(sealed[0].header, LOGINS[0].encode(), to)
    assert leaks({"sealed": careless, "opened": envelope.parse(careless).open(keys[to.id])}) == {("opened", LOGINS[0])}
