"""Two repositories as they are deployed: nginx with TLS and the generated snippet, a browser, and logrotate."""

import subprocess
from contextlib import ExitStack

import pytest

from p2pagent import Library
from p2pagent.simulation.demo.agents import free_port
from tests.support.network import sums_of
from tests.support.nginx import Nginx, program
from tests.support.processes import BROWSER, eventually, form_group

pytestmark = pytest.mark.slow
PAGES = range(1, 5)


class Repository:
    """EPrints' addresses, as static files. Only the log sees a download."""

    def __init__(self, agent, folder):
        self.agent, self.port, self.folder, self.log = agent, free_port(), folder, folder / "access.log"
        self.url = f"https://127.0.0.1:{self.port}"
        self.set_up = agent.json(
            "init", "--url", self.url, "--preset", "eprints", "--proxy", "nginx", "--log", self.log, "--catalog", ""
        )

    def publish(self, other):
        for number in PAGES:
            (self.folder / f"www/{number}/1").mkdir(parents=True)
            (self.folder / f"www/{number}/1/paper.html").write_text("The full text")
            links = f'<a href="1/paper.html">Download</a> <a href="{other.url}/{number}/">Elsewhere</a>'
            (self.folder / f"www/{number}/index.html").write_text(f"<body>{links}{self.set_up['script_tag']}")
        names = "".join(f"{number},{self.folder.name}{'x' * number},/{number}/\n" for number in PAGES)
        (catalog := self.folder / "catalog.csv").write_text("document,title,url\n" + names)
        self.agent.run("catalog", "import", catalog)
        return (
            f"root {self.folder}/www; access_log {self.log}; include {self.set_up['files']['nginx']};"
            "add_header Content-Security-Policy \"default-src 'self'\"; add_header Cache-Control no-store;"
        )

    def rotate(self, mode, nginx):
        reopen = f"create\npostrotate\nkill -USR1 $(cat {nginx.pid_file})\nendscript"
        rules = f"{self.log} {{\nrotate 5\ncompress\ndelaycompress\n{reopen if mode == 'rename' else mode}\n}}\n"
        (file := self.folder / "rotation").write_text(rules)
        subprocess.run([program("logrotate"), "--force", "--state", self.folder / "state", file], check=True)

    def lines(self):
        with Library(self.agent.home) as library:
            return library.status().lines


def reports_a_view(response):
    return response.url.endswith("/beacon") and response.request.post_data_json.keys() == {"url"}


def test_nothing_is_lost_or_doubled(agents, browser, tmp_path, monkeypatch):
    a, b = (Repository(agents(name, refresh_seconds=0.5), tmp_path / f"site-{name}") for name in "ab")
    with ExitStack() as stack:
        nginx = stack.enter_context(Nginx(tmp_path, {a.port: a.publish(b), b.port: b.publish(a)}))
        monkeypatch.setenv("SSL_CERT_FILE", str(nginx.certificate))
        form_group(a.agent.start(), b.agent.start())
        eventually(
            lambda: a.agent.get("/v1/widget?document=1")["sites"] and b.agent.get("/v1/widget?document=1")["sites"]
        )

        def visit(page, go):
            with page.expect_response("**/v1/widget?*"), page.expect_response(reports_a_view):
                go()
            page.wait_for_timeout(100)

        rotations = [None, "rename", "copytruncate", "rename", "copytruncate"]
        for reader, rotation in enumerate(rotations):
            page = browser.new_context(user_agent=f"{BROWSER} R/{reader}", ignore_https_errors=True).new_page()
            visit(page, lambda page=page: page.goto(f"{a.url}/1/"))
            if reader == 3:
                a.agent.stop()  # so that a download, and two rotations, happen behind its back
            page.click("text=Download")
            page.wait_for_selector("text=The full text")
            for repository in (a, b) * bool(rotation):
                repository.rotate(rotation, nginx)
            if reader == 3:
                page.goto(f"{a.url}/2/1/paper.html")
                a.rotate("copytruncate", nginx)
                a.agent.start()
            visit(page, lambda page=page: page.goto(f"{a.url}/2/"))
            visit(page, lambda page=page: page.click("text=Elsewhere"))
            assert page.url == f"{b.url}/2/"
            visit(page, lambda page=page: page.goto(f"{b.url}/3/"))

        # Each reader: two views and a download at A, and two views at B. The log and the beacon both saw each view.
        readers = len(rotations)
        for repository, visits in ((a, 3 * readers + 1), (b, 2 * readers)):
            expected = {"learned": visits, "double_click": 2 * readers}
            eventually(lambda r=repository, e=expected: e.items() <= r.lines().items())
        eventually(lambda: Library(b.agent.home).status().messages_waiting == 0)
        with Library(a.agent.home) as library:
            remote = [visit for trails in library.agent.memory.kept() for visit in trails.visits if visit["remote"]]
            assert (len(remote), len(library.agent.memory.trails.readers())) == (2 * readers, readers)
            assert ("1", "3") in sums_of(library.agent)

        eventually(lambda: "b" in [found["peer"] for found in a.agent.get("/v1/related?document=/2/")["results"]])
        page.goto(f"{a.url}/2/")
        assert "site-bxx (b)" in page.wait_for_selector(".p2pagent").inner_text()
        assert page.context.cookies() == []
        page.close()
        findings = a.agent.json("doctor", a.folder / "access.log.1")["findings"]
        assert [found["level"] for found in findings if found["check"] in ("agent", "peer")] == ["ok", "ok"]

    # Learning every rotated file again finds nothing new.
    a.agent.stop()
    assert a.agent.json("learn", *a.folder.glob("access.log*"))["lines"]["learned"] == 0
    assert (a.folder / "access.log.3.gz").exists()
