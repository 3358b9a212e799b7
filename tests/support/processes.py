"""Agents as real processes on loopback."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request

from p2pagent.settings.text import toml_value
from p2pagent.simulation.demo.agents import free_port

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
_DIRECTLY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(check, seconds=60):
    """The first truthy result of `check`, which may fail in the meantime."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
            problem = AssertionError(f"still {result!r} after {seconds} s")
        except (AssertionError, OSError) as error:
            problem = error
        if time.monotonic() > deadline:
            raise problem
        time.sleep(0.1)


def request(url, body=None, headers=()):
    """(status, headers, body), whatever the status."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    try:
        reply = _DIRECTLY.open(urllib.request.Request(url, data, {"User-Agent": BROWSER, **dict(headers)}))
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        return reply.status, reply.headers, reply.read()


class Agent:
    def __init__(self, home, **settings):
        self.home, self.port, self.process = home, free_port(), None
        self.address = f"http://127.0.0.1:{self.port}"
        self.errors = home.with_name(f"{home.name}.stderr")
        home.mkdir()
        lines = [f"{name} = {toml_value(value)}\n" for name, value in {"port": self.port, **settings}.items()]
        (home / "settings.toml").write_text("".join(lines))

    def command(self, *words):
        return [sys.executable, "-m", "p2pagent", "--home", os.fspath(self.home), *map(str, words)]

    def run(self, *words):
        done = subprocess.run(self.command(*words), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *words):
        return json.loads(self.run(*words, "--json"))

    def start(self, *words):
        with self.errors.open("a") as errors:
            self.process = subprocess.Popen(self.command("serve", *words), stdout=subprocess.PIPE, stderr=errors)
        for line in self.process.stdout:
            if b"?token=" in line:
                self.owner_link = line.decode().split()[-1]
                self.owner_address, self.token = self.owner_link.split("/?token=")
                return self
        raise AssertionError(self.errors.read_text())

    def stop(self, kill=False):
        if self.process:
            process, self.process = self.process, None
            (process.kill if kill else process.terminate)()
            process.communicate(timeout=30)
            assert kill or process.returncode == 0

    def get(self, path):
        status, _, body = request(self.address + path)
        assert status == 200, body
        return json.loads(body)

    def report(self, *visits):
        authorised = {"Authorization": f"Bearer {self.token}"}
        status, _, body = request(f"{self.owner_address}/v1/visits", {"visits": visits}, authorised)
        assert status == 200, body
        return json.loads(body)["lines"]


def form_group(founder, *others):
    """The founder must be serving."""
    founder.run("group", "create", "Test group")
    for other in others:
        other.run("group", "join", founder.run("group", "invite").strip())
