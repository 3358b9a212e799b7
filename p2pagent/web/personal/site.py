"""What all of the owner's pages share: templates, the folder tree, and the notice after an action."""

from itertools import count
from typing import Any, NamedTuple

from p2pagent.documents.urls import url_key, web_address
from p2pagent.folders.document import path_text
from p2pagent.personal.agent import PersonalAgent
from p2pagent.personal.messages import digest
from p2pagent.personal.wording import counted
from p2pagent.storage.database import as_json
from p2pagent.web.owner import feed_key
from p2pagent.web.pages import templates_of
from p2pagent.web.server import Server

BASE = "/bookmarks"


class Notice(NamedTuple):
    text: str
    undo: int | None = None  # the action that it tells of
    failed: bool = False


class Site:
    def __init__(self, agent: PersonalAgent, server: Server) -> None:
        self.agent, self._server = agent, server
        self._notices: dict[str, Notice] = {}
        self._numbers = count(1)
        self._templates = templates_of(__package__)
        self._templates.globals["base"] = BASE
        self._templates.filters.update(
            path=path_text, web_address=web_address, short=url_key, counted=counted, ago=self._ago, json=as_json
        )

    def leave_notice(self, notice: Notice) -> str:
        """Keep a notice for the page that follows a redirect, and give its name."""
        name = str(next(self._numbers))
        self._notices = {**dict(list(self._notices.items())[-10:]), name: notice}
        return name

    def stamp(self) -> str:
        """Changes whenever the tree or its counts may have."""
        return digest([self.agent.collection.store.revision(), self.agent.suggesting.basis()]).hex()

    def render(self, template: str, here: str, notice: str, values: dict[str, Any]) -> str:
        agent = self.agent
        collection, directory = agent.collection.current(), agent.node.directory
        waiting = {folder: len(listed) for folder, listed in agent.suggesting.waiting().items()}
        shared = {
            "agent": agent,
            "collection": collection,
            "waiting": waiting,
            "below": {top: sum(waiting.get(f, 0) for f in collection.subtree(top)) for top in collection.paths},
            "me": next((roster.members[directory.id].card.name for roster in directory.rosters.values()), None),
            "here": here,
            "origin": self._server.owner_address,
            "feed_key": feed_key(self._server.token),
            "section": template,
            "notice": self._notices.pop(notice, None),
            "stamp": self.stamp(),
            "folder": None,
        }
        return self._templates.get_template(f"{template}.html").render(shared | values)

    def _ago(self, time: float) -> str:
        seconds = self.agent.node.world.clock() - time
        for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
            if seconds >= length:
                return f"{counted(int(seconds // length), unit)} ago"
        return "just now"
