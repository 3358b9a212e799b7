import asyncio

import pytest

from p2pagent import Library, UserError
from p2pagent.api.harvest import harvest
from p2pagent.library.report import report_of
from p2pagent.network import fetching
from tests.support.logs import trails
from tests.support.network import sums_of
from tests.support.oai import Site, page, record
from tests.support.processes import eventually

R = "https://r.example"


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(fetching, "FIRST_PAUSE", 0)
    with Site() as site:
        yield site


@pytest.fixture
def library(tmp_path):
    return lambda **settings: Library(tmp_path / "home", **{"site_url": R, **settings})


def fetch(library, site, path="/oai", whole=False):
    return library.converse(harvest(library.agent, library.home.path, site.address + path, whole))


def shown(library):
    shelf = library.agent.snapshot().shelf
    return sorted(shelf.label(number)[0] for number in shelf.local_listed)


def item(number, **more):
    return record(f"oai:r:{number}", f"{R}/items/{number}", **more)


def learn(library, tmp_path, *paths):
    (log := tmp_path / "access.log").write_text("".join(trails(range(5), *paths)))
    return {fate: count for fate, count in library.learn(log).items() if count}


def test_later_harvests_ask_only_for_changes_and_a_whole_one_notices_silent_deletions(site, library):
    ours = library()
    site.replies = {"/oai": page(item(1), item(2, title="Tides\x0b&#11;"), token="t"), "t": page(item(3))}
    assert fetch(ours, site).documents == 3
    site.replies["/oai"] = page(item(1, deleted=True), item(4))
    assert fetch(ours, site).withdrawn == 1
    assert site.asked[-1].endswith("from=2024-03-09")
    site.replies["/oai"] = (422, {}, page(error="noRecordsMatch"))
    assert fetch(ours, site).records == 0
    assert shown(ours) == ["/items/2", "/items/3", "/items/4"]
    with pytest.raises(UserError, match="noRecordsMatch"):
        fetch(ours, site, whole=True)
    site.replies["/oai"] = page(item(3), item(1))
    assert fetch(ours, site, whole=True).withdrawn == 2
    assert shown(ours) == ["/items/1", "/items/3"]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (page(item(2), item(3))[:-90], "cut off"),
        ((200, {"Content-Length": 9999}, page(item(2))), "breaks off"),
        ("<html>Sign in</html>", "does not answer with OAI-PMH"),
        ((500, {}, ""), "HTTP 500"),
        ((503, {"Retry-After": "86400"}, ""), "pause of 86,400"),
        ((422, {}, page(error="badResumptionToken")), "badResumptionToken"),
        (page(error="noRecordsMatch"), "noRecordsMatch"),
        (page(item(2), token="t"), "same page"),
    ],
    ids=lambda value: value if isinstance(value, str) and "<" not in value else "",
)
def test_a_cut_off_harvest_changes_nothing_and_is_resumed(site, library, second, cause):
    site.replies = {"/oai": page(item(9))}
    fetch(ours := library(), site)
    site.replies = {"/oai": page(item(1), token="t", size=3), "t": second}
    with pytest.raises(UserError, match=cause):
        fetch(ours, site, whole=True)
    assert shown(ours) == ["/items/9"]
    site.replies = {"t": page(item(2), item(3))}
    assert fetch(library(), site).records == 3
    assert shown(ours) == ["/items/1", "/items/2", "/items/3"]


def test_an_expired_token_starts_over_and_a_list_may_end_in_no_records_match(site, library):
    site.replies = {"/oai": page(item(1), token="t")}
    with pytest.raises(UserError, match="HTTP 404"):
        fetch(library(), site)
    site.replies = {
        "/oai": page(item(2), token="u"),
        "t": page(error="badResumptionToken"),
        "u": page(error="noRecordsMatch"),
    }
    fetch(library(), site)
    assert shown(library()) == ["/items/2"]


def test_a_mistyped_address_is_reported_only_until_another_has_worked(site, library):
    def reported():
        return [harvest.source for harvest in report_of(ours.agent, ours.snapshot()).harvests]

    site.replies, ours = {"/oai": page(item(1))}, library()
    with pytest.raises(UserError, match="HTTP 404"):
        fetch(ours, site, "/aoi")
    assert reported() == [f"{site.address}/aoi"]
    fetch(ours, site)
    assert reported() == [f"{site.address}/oai"]


def test_it_waits_as_long_as_it_is_told(site, library, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    site.replies = {"/oai": [(503, {"Retry-After": "7"}, ""), (429, {"Retry-After": "30"}, ""), page(item(1))]}
    assert fetch(library(), site).records == 1
    assert waits == [7, 30]


@pytest.mark.parametrize(
    ("preset", "entry", "document", "url", "others"),
    [
        (
            "dspace6",
            record("oai:r:12/34", "doi:10.1234/A"),
            "12/34",
            "/handle/12/34",
            ["http://hdl.handle.net/12/34", "10.1234/a"],
        ),
        ("eprints", record("oai:r:7", f"{R}/7/1/a.pdf", relation="10.1234/b"), "7", "/7/", ["doi:10.1234/B"]),
        ("", record("oai:r:7", f"{R}/7/1/a.pdf", relation=f"{R}/7/"), "/7/", "/7/", ["/7/1/a.pdf"]),
        ("invenio", record("oai:r:ab-12", relation=f"{R}/records/other"), "ab-12", "/records/ab-12", []),
        (
            "ojs",
            record("oai:ojs:article/5", "http://r.example/j/article/view/tide"),
            "5",
            "/j/article/view/tide",
            ["/j/article/view/5/1"],
        ),
        (
            "dataverse",
            record("doi:10.5072/FK2/A"),
            "doi:10.5072/FK2/A",
            "/dataset.xhtml?persistentId=doi:10.5072/FK2/A",
            ["/file.xhtml?persistentId=doi:10.5072/FK2/A/B"],
        ),
        ("", record("oai:r:8", f"{R}/view?id=8"), "oai:r:8", "/view?id=8", []),
    ],
    ids=["dspace6", "eprints", "eprints with no preset", "invenio", "ojs", "dataverse", "an id in the query"],
)
def test_a_record_gets_the_id_that_the_log_has(site, library, preset, entry, document, url, others):
    site.replies = {"/oai": page(entry)}
    fetch(ours := library(preset=preset), site)
    shelf = ours.agent.snapshot().shelf
    assert [shelf.label(number)[:2] for number in shelf.local_listed] == [(document, R + url)]
    assert {shelf.find(name) for name in (document, R + url, *others)} == set(shelf.local_listed)


def test_dspace7_files_count_for_their_item_and_thumbnails_do_not(site, library, tmp_path):
    first, second, file, thumbnail = (f"{digit * 8}-0000-0000-0000-{digit * 12}" for digit in "1234")
    bundles = "".join(
        f'<element name="bundle"><field name="name">{name}</field>'
        f'<field name="url">{R}/bitstreams/{uuid}/download</field></element>'
        for name, uuid in (("ORIGINAL", file), ("THUMBNAIL", thumbnail))
    )
    dc = """<element name="dc"><element name="title">
    <element name="en"><field name="value">Tides</field></element></element>
    <element name="description"><element name="provenance">
    <field name="value">By a@r.example</field></element></element></element>"""
    records = (
        record("oai:r:1/1"),
        record("oai:r:1/2", metadata=f"<metadata>{dc}{bundles}</metadata>"),
        record("oai:r:1/3"),
    )
    site.replies = {"/server/oai/request": page(*records)}
    for number, uuid in enumerate((first, second), 1):
        site.replies[f"/server/api/pid/find?id=1/{number}"] = (
            302,
            {"Location": f"{R}/server/api/core/items/{uuid}"},
            "",
        )
    ours = library(preset="dspace7")
    paths = f"/items/{first}", *(f"/server/api/core/bitstreams/{uuid}/content" for uuid in (thumbnail, file))
    assert learn(ours, tmp_path, *paths) == {"learned": 5, "not_a_document": 10}
    fetch(ours, site, "/server/oai/request")
    assert learn(ours, tmp_path, *paths) == {"learned": 5, "already_learned": 5, "not_a_document": 5}
    assert [(found.title, found.url) for found in ours.related("hdl:1/1")] == [("Tides", f"{R}/items/{second}")]
    assert "a@r" not in str(ours.home.database.rows("SELECT * FROM texts"))
    site.replies["/server/oai/request"] = page(record("oai:r:1/2", deleted=True))
    fetch(ours, site, "/server/oai/request")
    assert shown(ours) == [first]


def test_old_logs_give_the_same_sums_before_and_after_the_catalogue(site, library, tmp_path):
    site.replies = {"/oai": page(record("oai:ojs:article/5", f"{R}/j/article/view/tide"))}
    paths = "/j/article/view/4", "/j/article/view/tide", "/j/article/download/5/1", "/j/article/view/6"
    early, late = library(preset="ojs"), Library(tmp_path / "late", site_url=R, preset="ojs")
    learn(early, tmp_path, *paths)
    fetch(early, site), fetch(late, site)
    learn(late, tmp_path, *paths)
    assert sums_of(late.agent).keys() == {("4", "5"), ("4", "6"), ("5", "6")}
    assert sums_of(early.agent) == pytest.approx(sums_of(late.agent))
    assert learn(early, tmp_path, *paths) == {"already_learned": 20}


def test_lists_can_keep_within_a_journal(site, library, tmp_path):
    sets = {1: "tides:ART", 2: "sea:ART", 3: "tides:REV"}
    site.replies = {"/oai": page(*(record(f"oai:ojs:article/{n}", title="-", sets=[name]) for n, name in sets.items()))}
    fetch(ours := library(preset="ojs"), site)
    learn(ours, tmp_path, *(f"/j/article/view/{n}" for n in sets))
    within = library(preset="ojs", within_collection=True)
    assert [found.document for found in ours.related("1")] == ["2", "3"]
    assert [found.document for found in within.related("1") + within.recommend(["1"])] == ["3", "3"]


def test_a_static_site(site, library):
    def sitemap(**stamps):
        urls = "".join(
            f"<url><loc>{site.address}/{name}/</loc><lastmod>{stamp}</lastmod></url>" for name, stamp in stamps.items()
        )
        return f"<urlset>{urls}<url><loc>https://elsewhere.invalid/a/</loc></url></urlset>"

    site.replies = {
        "/sitemap.xml": f"<sitemapindex><sitemap><loc>{site.address}/pages.xml</loc></sitemap></sitemapindex>",
        "/pages.xml": sitemap(a=1, b=1, secret=1, gone=1),
        "/a/": '<meta charset="latin1"><meta name="citation_title" content="Marées">'
        '<meta name="citation_pdf_url" content="a.pdf">'.encode("latin-1"),
        "/b/": [(500, {}, ""), "<title>Salt</title><main>Marshes</main>"],
        "/secret/": '<meta name="robots" content="noindex">',
    }
    ours = library(preset="static", site_url=site.address)
    with pytest.raises(UserError, match="HTTP 500"):
        fetch(ours, site, "/sitemap.xml")
    fetch(ours, site, "/sitemap.xml")
    shelf = ours.agent.snapshot().shelf
    assert (shown(ours), shelf.label(shelf.find("/a/a.pdf"))[2]) == (["/a/", "/b/"], "Marées")
    site.replies["/pages.xml"] = sitemap(a=1)
    fetch(ours, site, "/sitemap.xml")
    assert (shown(ours), site.asked.count("/a/")) == (["/a/"], 1)


@pytest.mark.slow
def test_serve_harvests_by_itself(site, agents):
    site.replies = {"/oai": page(item(1), item(2))}
    agent = agents("a", catalog_url=f"{site.address}/oai").start()
    eventually(lambda: agent.json("status")["catalogued"] == 2)
