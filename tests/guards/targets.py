"""Every parser and decoder, as a function of bytes with samples to start from. None of them opens a connection.

A target may raise its one kind of refusal. Whatever it accepts must be fit for the next step.
"""

import asyncio
import gzip
import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import msgspec
import numpy as np

from p2pagent import UserError
from p2pagent.documents.ids import MAX_ID_LENGTH, DocumentIds, Located, token_in
from p2pagent.documents.persistent import plain_spelling
from p2pagent.documents.terms import terms_in
from p2pagent.documents.urls import address_steps, bare_doi, url_key, web_address, without_login
from p2pagent.folders.access import Audience, Grant
from p2pagent.folders.document import DEEPEST_FOLDER, Document, parse_path, path_text
from p2pagent.formats import presets
from p2pagent.formats.bookmarks import WRITERS, read_file
from p2pagent.formats.bookmarks.tree import Entry, Tree
from p2pagent.formats.catalog import Record, read_catalog
from p2pagent.formats.oai import read_page
from p2pagent.formats.sitemaps import read_sitemap, read_tags
from p2pagent.library.catalog import import_records
from p2pagent.library.live import Beacon, BeaconLearner, Sighting, learn_events
from p2pagent.library.records import Records
from p2pagent.library.trials import Entry as Listed
from p2pagent.library.trials import Listing, Tickets
from p2pagent.logs import sources
from p2pagent.logs.custom import CustomFormat
from p2pagent.logs.reading import batches
from p2pagent.logs.recognising import requests_in
from p2pagent.mapping.agent import MapAgent
from p2pagent.mapping.published import Published
from p2pagent.network import envelope
from p2pagent.network.addresses import Proxies, network_of
from p2pagent.network.changes import Card, Found, Signed
from p2pagent.network.fetching import http_time
from p2pagent.network.messages import Join, RosterNews
from p2pagent.network.pages import WebPage
from p2pagent.network.roster import Roster
from p2pagent.network.wire import PeerError, Refused, Unreachable, decode, encode
from p2pagent.peers.invitation import Invitation
from p2pagent.personal.agent import PersonalAgent
from p2pagent.personal.messages import Pages
from p2pagent.personal.reading import described
from p2pagent.personal.sharing import Target as Shared
from p2pagent.settings import Settings
from p2pagent.settings.text import from_toml
from p2pagent.simulation import loading
from p2pagent.web.library.reports import Events
from tests.guards import samples
from tests.logs.test_formats import CUSTOM, REQUESTS
from tests.personal.test_formats import SAMPLES, database
from tests.support.network import NOW, Network
from tests.support.processes import BROWSER

SITE = "https://r.example"
_VECTORS = Path(__file__).parents[2] / "protocol" / "vectors"
_FOLDER = tempfile.TemporaryDirectory()


class Target(NamedTuple):
    read: Callable[[bytes], object]
    seeds: Callable[[], list[bytes]]
    refusal: type[Exception] | tuple[type[Exception], ...]

    def __call__(self, data):
        with suppress(self.refusal):
            self.read(data)


TARGETS = {}


def target(name, seeds, refusal=UserError):
    def as_bytes():
        return [seed if isinstance(seed, bytes) else seed.encode() for seed in (seeds() if callable(seeds) else seeds)]

    def add(read):
        TARGETS[name] = Target(read, cache(as_bytes), refusal)
        return read

    return add


def saved(data, name="input"):
    (file := Path(_FOLDER.name, name)).write_bytes(data)
    return file


def text(data):
    return data.decode(errors="replace")


def storable(value, kind):
    """Its fields have their declared types, its numbers fit, and its texts are whole Unicode."""
    msgspec.msgpack.decode(encode(value), type=kind)


def bookmarks(data):
    tree = read_file(saved(data))
    storable((tree.entries, list(tree.marks.values())), tuple[list[Entry], list[str]])
    assert all(len(path) <= DEEPEST_FOLDER and all(path) for path in tree.every_folder())
    kind = list(WRITERS)[len(data) % len(WRITERS)]
    written = WRITERS[kind](tree).encode()
    if kind == "xbel":
        ElementTree.fromstring(written)


def _exported(kind):
    document = Document("10.1234/a", "Tides ", "Of\nsalt", ("sea",), ("https://b.example",), ("Ng, A",), 2020, "Ice")
    return WRITERS[kind](Tree([("Empty",)], [Entry(("Work", "I,ce"), document, 1_700_000_000)]))


for _name, _samples, _written in [
    ("netscape", ["tagged html", "pocket html"], "html"),
    ("xbel", ["xbel"], "xbel"),
    ("bibtex", ["bibtex", "old jabref"], "bib"),
    ("ris", ["ris"], "ris"),
    ("csl and pinboard", ["csl", "pinboard"], "json"),
    ("bookmark lines", [], "jsonl"),
    ("chrome and firefox", ["chrome", "firefox", "jsonlz4"], None),
    ("safari", ["safari", "safari xml"], None),
    ("bookmark tables", ["pocket csv", "raindrop", "own table"], None),
    ("places", ["places", "places dump"], None),
]:
    target(_name, [SAMPLES[each][0] for each in _samples] + ([_exported(_written)] if _written else []))(bookmarks)
target("zotero", lambda: [samples.zotero(), database("PRAGMA page_size = 512;" + samples.zotero())])(bookmarks)


@target("catalogue", [*samples.CATALOGUES, gzip.compress(samples.CATALOGUES[0].encode(), mtime=0)])
def catalogue(data):
    storable(list(read_catalog(saved(data))), list[Record])


@cache
def _records(preset):
    return Records(Settings().updated({"site_url": SITE, "preset": preset}), f"{SITE}/oai")


@target("oai", samples.OAI)
def oai(data):
    for entry in read_page(data, SITE).entries:
        for records in map(_records, ("", "dspace6", "eprints", "ojs")):
            storable(records.of_entry(entry, records.key_in(entry)), Record)


@target("sitemap", [*samples.SITEMAPS, gzip.compress(samples.SITEMAPS[0].encode(), mtime=0)])
def sitemap(data):
    storable(read_sitemap(data, SITE), tuple[dict[str, str], list[str]])


@target("web page", [samples.WEB_PAGE], ())
def web_page(data):
    record = _records("").of_page(read_tags(data, f"{SITE}/a"))
    assert record.url == "" or record.url.startswith("/") or web_address(record.url), record.url
    storable(record, Record)
    storable(described(WebPage(SITE, text(data))), Document)


@target("access log", [samples.LOGS[name] for name in samples.LOGS if name not in ("caddy", "traefik json", "iis")])
@target("json log", [samples.LOGS["caddy"], samples.LOGS["traefik json"]])
@target("iis log", [samples.LOGS["iis"]])
@target("visit table", samples.TABLES)
@target("dspace statistics", [samples.DSPACE])
def visits(data):
    for batch, dropped in batches(sources.recognise([saved(data)], Settings()), lambda *_: None):
        assert min(dropped.values(), default=0) >= 0
        assert np.isfinite(batch.time).all() and (batch.time >= 0).all()
        assert all(0 < len(name) <= MAX_ID_LENGTH for name in batch.documents)


@target("log format", [f"{form}\n{write(*REQUESTS[0])}" for form, write in CUSTOM.items()])
def log_format(data):
    form, _, lines = data.partition(b"\n")
    requests_in(lines or b"\n", CustomFormat(text(form)))


@cache
def _ids():
    return [presets.document_ids(Settings().updated({"preset": name})) for name in ("", *presets.preset_names())]


@target("addresses", [*samples.ADDRESSES, "Sun, 10 Mar 2024 07:00:00 GMT", "Work/I\\/ce"], ())
def addresses(data):
    given = text(data)
    for place in (ids.locate(given) for ids in _ids()):
        assert not isinstance(place, Located) or not place.url.startswith(("//", "/\\"))
    assert (web_address(given) or "http:").lower().startswith(("http:", "https:"))
    assert parse_path(path_text(parse_path(given))) == parse_path(given)
    address_steps(url_key(given))
    network_of(Proxies(["10.0.0.0/8"]).client("10.0.0.1", given))
    for read in (token_in, plain_spelling, bare_doi, without_login, network_of, http_time, terms_in):
        read(given)


@target(
    "settings",
    ['port = 1\ntrusted_proxies = "[\\"::1\\"]"\ndocument_pattern = "^/(a{1,2})"\nrating_scale = [1, 2, 5]'],
)
def settings(data):
    Settings().updated(from_toml(data, "settings.toml"))


@target("preset", [(files(presets) / f"{name}.toml").read_bytes() for name in ("eprints", "dspace7")])
def preset(data):
    ids = DocumentIds(Settings().logs, presets.load_preset.__wrapped__(str(saved(data, "own.toml"))))
    for address in ("/12/", "/12/1/a.pdf", "/handle/123/4"):
        ids.locate(address)


@target("scenario", lambda: [loading.built_in()[name] for name in ("faults", "misbehaviour")])
def scenario(data):
    loading.typed(text(data))
    loading.load(str(saved(data, "own.toml")))


class _Pair:
    """An agent of all three kinds, and a member of its group. Both are in memory, and so is their network."""

    def __init__(self):
        self.library, member = Network().group("r", "m", min_readers=1, rating_bar=True)
        self.node, self.member, settings = self.library.node, member.node, self.library.settings
        self.group = self.node.directory.find_group(None).group
        import_records(self.node.database, [Record(**samples.RECORD), Record("/b", "Bees", "honey and salt")])
        self.personal = PersonalAgent(self.library.membership, settings.personal)
        self.personal.editor.add(("Bees",), Document("https://bees.example/2", "Hive"))
        self.personal.sharing.set(Shared(0), Grant(Audience("group", self.group), "modify"))
        MapAgent(self.node, settings, self.library.snapshot).keepers["catalog"].build()
        self.tickets = Tickets(self.node.database, self.node.world.random)
        self.shelf = self.library.snapshot().shelf
        self.card = member.membership.groups.card("library")

    def wrapped(self, body):
        header = envelope.Header(
            self.group, self.member.id, self.node.id, self.node.world.random.randbytes(16), int(NOW) + 60
        )
        return self.member.wrap(header, body, self.member.directory.peer(self.node.id).card)


_pair = cache(_Pair)


def _questions():
    pair = _pair()
    roster = pair.node.directory.rosters[pair.group]
    deposit = {"type": "deposit", "envelope": pair.wrapped(b"")}
    return map(
        encode, [*samples.QUESTIONS, deposit, Join(samples.NONCE, pair.card), RosterNews(roster.digest, roster.changes)]
    )


@target("questions", _questions, Refused)
def questions(data):
    _pair().node.receive(_pair().wrapped(data))


@target("envelope", lambda: [_pair().wrapped(encode(samples.QUESTIONS[0]))], Refused)
def sealed(data):
    _pair().node.database.execute("DELETE FROM received")  # or a seed would pass only once
    _pair().node.receive(data)


@target("replies", [encode(samples.ROWS), encode(Pages((samples.PAGE,), (samples.NONCE,)))], PeerError)
def replies(data):
    pair, waiting = _pair(), [data]

    async def exchange(*_):
        if not waiting:
            raise Unreachable("it has said all")
        return waiting.pop()

    pair.node.exchange, peer = exchange, pair.node.directory.peer(pair.member.id)
    if b"pages" in data:
        asyncio.run(pair.personal.asking.fetch(peer, set(), everything=True))
    else:
        asyncio.run(pair.library.publishing.refresh(peer))
        pair.library.snapshot()


def _changes():
    cases = json.loads((_VECTORS / "rosters.json").read_text())["cases"]
    changes = (
        signed
        for case in cases
        if case["members"] != "malformed"
        for signed in decode(bytes.fromhex(case["changes"]), list[Signed])
    )
    return {type(signed.entry.change): signed.content for signed in changes}.values()


@target("roster", _changes, Refused)
def roster(data):
    """A change that an administrator has really signed."""
    identity, pair = _pair().member.directory.identity, _pair()
    founded = Roster.found(identity, Found("Lab", samples.NONCE, pair.card))
    changed = founded.merged([founded.signed(identity, Signed(data, b"").entry.change)])
    assert Roster(founded.group, decode(changed.encoded, list[Signed])).members == changed.members


@target("invitation", lambda: [encode(Invitation(_pair().group, samples.NONCE, _pair().card))], (UserError, Refused))
def invitation(data):
    with suppress(UserError):
        Invitation.parse(text(data))
    read = decode(data, Invitation)
    assert Invitation.parse(str(read)) == read
    storable(read.inviter, Card)


@target("published map", [bytes.fromhex(json.loads((_VECTORS / "maps.json").read_text())["map"]["encoded"])], ())
def published_map(data):
    try:
        sketch = Published(data).sketch
    except ValueError:
        return
    sketch.weights.check_format()
    assert np.isfinite(sketch.weights.data).all()


def _beacons():
    ticket = _pair().tickets.seal(Listing(1, False, [Listed(2, 1.0, "readers")]))
    more = [
        {},
        {"leaving": f"https://m.example/x?p2pagent={_pair().node.id}.{'0' * 32}"},
        {"ticket": ticket, "clicked": 0, "stars": 5},
    ]
    return [json.dumps({"url": f"{SITE}/a"} | each) for each in more]


@target("beacon", _beacons, ())
def beacon(data):
    try:
        read = msgspec.json.decode(data, type=Beacon)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return
    pair = _pair()
    BeaconLearner(pair.library, pair.tickets).learn(pair.shelf, [Sighting(read, "192.0.2.1", BROWSER, NOW)])


_VISITS = [{"reader": "r", "url": f"{SITE}/a", "time": "2024-02-04T14:15:00Z"}]
_VISITS += [{"reader": "r", "document": "/b", "time": 1_707_056_160, "action": "rate", "rating": 5}]


@target("site's visits", [json.dumps({"visits": _VISITS})], ())
def site_visits(data):
    try:
        read = msgspec.json.decode(data, type=Events)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return
    learn_events(_pair().library, read.visits)
