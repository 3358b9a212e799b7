"""Visits as they come in, from a log, a table, a site or a widget: still with names, not yet with keys."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from p2pagent.documents.ids import Token
from p2pagent.settings.library import ACTION_WEIGHTS

ACTIONS = tuple(ACTION_WEIGHTS)
ACTION_CODES = {action: code for code, action in enumerate(ACTIONS)}
MAX_RATING = 10_000  # in size; ratings are stored in 16 bits
STABLE_PREFIX = "="


class Fate(StrEnum):
    """Where a line of input went."""

    LEARNED = "learned"
    KNOWN = "already_learned"
    DOUBLE_CLICK = "double_click"
    ROBOT = "robot"
    BEHAVIOUR = "robot_by_behaviour"
    OTHER_SITE = "other_site"
    ASSET = "asset"
    FAILED = "failed"
    NOT_READING = "other_method"
    UNMATCHED = "not_a_document"
    CAPPED = "network_cap"
    FUTURE = "future"
    MALFORMED = "malformed"

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Fate.LEARNED: "learned as visits",
    Fate.KNOWN: "learned before",
    Fate.DOUBLE_CLICK: "double clicks",
    Fate.ROBOT: "from robots",
    Fate.BEHAVIOUR: "from clients that behave like robots",
    Fate.OTHER_SITE: "for hosts other than site_url and other_hosts",
    Fate.ASSET: "assets, such as images, styles and scripts",
    Fate.FAILED: "failed or redirected requests",
    Fate.NOT_READING: "requests other than GET",
    Fate.UNMATCHED: "pages that are not documents",
    Fate.CAPPED: "over one network's cap",
    Fate.FUTURE: "dated in the future",
    Fate.MALFORMED: "malformed",
}


def stable_reader(login: str) -> str:
    """A reader who is the same from day to day."""
    return STABLE_PREFIX + login


def passing_reader(address: str, user_agent: str) -> str:
    return f"{address.removeprefix('::ffff:')} {user_agent}"


def action_code(action: str) -> int:
    return ACTION_CODES.get(normalize("NFKC", action).strip(" .").lower() or "view", ACTION_CODES["other"])


class Visit(NamedTuple):
    reader: str  # from stable_reader or passing_reader
    time: float
    document: str  # empty for a page that is none, which matters only for its token
    action: str = "view"
    rating: float | None = None
    url: str = ""
    token: Token | None = None  # the hand-off that the reader came with


class Arrival(NamedTuple):
    """A reader came with a hand-off, to a document or to any other page."""

    reader: int
    time: float
    token: Token


@dataclass
class Batch:
    """Visits in columns. `reader` and `document` index the lists of names."""

    readers: list[str]
    documents: list[str]
    urls: list[str]  # one for each of `documents`
    reader: NDArray[np.integer]
    document: NDArray[np.integer]
    time: NDArray[np.float64]
    action: NDArray[np.integer]
    rating: NDArray[np.floating]  # NaN where there is none
    arrivals: list[Arrival] = field(default_factory=list)
    browsers: dict[int, str] = field(default_factory=dict)  # by reader: the passing name of one with a login
    from_beacons: bool = False

    @classmethod
    def of(cls, visits: Sequence[Visit], from_beacons: bool = False) -> Self:
        readers = {name: code for code, name in enumerate(dict.fromkeys(visit.reader for visit in visits))}
        arrivals = [Arrival(readers[visit.reader], visit.time, visit.token) for visit in visits if visit.token]
        visits = [visit for visit in visits if visit.document]
        urls = {visit.document: visit.url for visit in visits}
        documents = {name: code for code, name in enumerate(urls)}
        return cls(
            list(readers),
            list(documents),
            list(urls.values()),
            np.array([readers[visit.reader] for visit in visits], np.intp),
            np.array([documents[visit.document] for visit in visits], np.intp),
            np.array([visit.time for visit in visits], np.float64),
            np.array([action_code(visit.action) for visit in visits], np.uint8),
            np.array([visit.rating for visit in visits], np.float64),
            arrivals,
            from_beacons=from_beacons,
        )
