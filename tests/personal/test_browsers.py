"""Profiles that real browsers write, followed while those run."""

import json
import os
import shutil
import socket
import subprocess

import pytest

from p2pagent.simulation.demo.agents import free_port
from tests.support.processes import eventually

pytestmark = pytest.mark.slow


def installed(*names):
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


def followed(agent):
    listed = agent.json("bookmarks", "list")["bookmarks"]
    return {("/".join(x["folder"][1:]), x["url"], x["title"]) for x in listed if ".example" in x["url"]}


def follow(agent, profile, run, fill, change):
    run(fill)
    first = {("Bees", "https://a.example/", "Honey"), ("Bees", "https://b.example/", "Wax")}
    eventually(lambda: agent.run("bookmarks", "watch", profile, "--once") and followed(agent) == first)
    agent.run("group", "create", "Lab"), agent.run("bookmarks", "share", "Bees")
    agent.start()
    run(change)
    then = {("", "https://a.example/", "Mead"), ("Hives", "https://c.example/", "Swarms")}
    eventually(lambda: followed(agent) == then)
    assert [rule["folder"][1:] for rule in agent.json("bookmarks", "share")["rules"]] == [["Hives"]]


def test_chromium(agents, tmp_path):
    from playwright.sync_api import sync_playwright

    program = installed("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch_persistent_context(tmp_path / "profile", executable_path=program)
        (page := browser.new_page()).goto("chrome://bookmarks")
        fill = """window.folder = await b.create({parentId: "1", title: "Bees"});
            window.one = await b.create({parentId: folder.id, title: "Honey", url: "https://a.example/"});
            window.two = await b.create({parentId: folder.id, title: "Wax", url: "https://b.example/"});"""
        change = """await b.update(folder.id, {title: "Hives"}); await b.update(one.id, {title: "Mead"});
            await b.move(one.id, {parentId: "1"}); await b.remove(two.id);
            await b.create({parentId: folder.id, title: "Swarms", url: "https://c.example/"});"""

        def run(script):
            page.evaluate(f"async () => {{ const b = chrome.bookmarks; {script} }}")

        follow(agents("ann"), tmp_path / "profile", run, fill, change)
        browser.close()


def test_firefox(agents, tmp_path):
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(f'user_pref("marionette.port", {(port := free_port())});')
    command = [installed("firefox-esr", "firefox"), "--headless", "--offline", "--marionette", "--profile", profile]
    environment = os.environ | {"HOME": str(tmp_path), "MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1"}
    browser = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        with eventually(lambda: socket.create_connection(("127.0.0.1", port), 120), 120) as connection:
            marionette = Marionette(connection)
            fill = """window.folder = await b.insert({parentGuid: b.toolbarGuid, type: b.TYPE_FOLDER, title: "Bees"});
                window.one = await b.insert({parentGuid: window.folder.guid, title: "Honey", url: "https://a.example/"});
                window.two = await b.insert({parentGuid: window.folder.guid, title: "Wax", url: "https://b.example/"});
                PlacesUtils.tagging.tagURI(Services.io.newURI("https://a.example/"), ["sweet"]);"""
            change = """await b.update({guid: window.folder.guid, title: "Hives"}); await b.remove(window.two.guid);
                await b.update({guid: window.one.guid, title: "Mead", parentGuid: b.toolbarGuid, index: 0});
                await b.insert({parentGuid: window.folder.guid, title: "Swarms", url: "https://c.example/"});"""
            follow(ann := agents("ann"), profile, marionette.run, fill, change)
            assert ["sweet"] in [link["keywords"] for link in ann.json("bookmarks", "list")["bookmarks"]]
            marionette.run('await ChromeUtils.importESModule("resource://gre/modules/PlacesBackups.sys.mjs").PlacesBackups.create(1, true);')  # noqa: E501 # fmt: skip
            (bob := agents("bob")).run("bookmarks", "import", next(profile.glob("bookmarkbackups/*.jsonlz4")))
            assert followed(bob) == followed(ann)
    finally:
        browser.terminate()
        browser.wait(30)


class Marionette:
    """Firefox's remote control: JSON messages, each after its length and a colon."""

    def __init__(self, connection):
        self._connection = connection
        self._receive()
        self._call("WebDriver:NewSession"), self._call("Marionette:SetContext", value="chrome")
        self.run("await window.gBrowserInit.idleTasksFinished.promise;")  # it first imports its default bookmarks

    def run(self, script):
        self._call("WebDriver:ExecuteScript", script=f"return (async b => {{ {script} }})(PlacesUtils.bookmarks)")

    def _call(self, command, **parameters):
        message = json.dumps([0, 1, command, parameters]).encode()
        self._connection.sendall(b"%d:%s" % (len(message), message))
        assert (error := self._receive()[2]) is None, error

    def _receive(self):
        with self._connection.makefile("rb") as replies:
            return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1), b":")))))
