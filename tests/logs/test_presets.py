"""Each platform's addresses, and what they are: (id, action), or None for what is no visit."""

import pytest

from p2pagent import UserError
from p2pagent.documents.ids import IF_CATALOGUED, Located
from p2pagent.formats.presets import document_ids, preset_names
from p2pagent.settings import Settings

ITEM, FILE = "5ad50035-aa22-4a4d-84ca-d5132f34f588", "0f1e2d3c-aa22-4a4d-84ca-d5132f34f588"
SET = "doi:10.5072/FK2/AB12CD"
VIEW, DOWNLOAD = "view", "download"
SHAPES = {
    "dspace6": {
        "/handle/1721.1/92499": ("1721.1/92499", VIEW),
        "/xmlui/handle/1721.1/92499?show=full": ("1721.1/92499", VIEW),
        "/jspui/handle/20.500.12024/7;jsessionid=A1": ("20.500.12024/7", VIEW),
        "/bitstream/handle/1721.1/92499/thesis.pdf?sequence=1&isAllowed=y": ("1721.1/92499", DOWNLOAD),
        "/jspui/bitstream/1721.1/92499/2/figure.png": ("1721.1/92499", DOWNLOAD),
        "/bitstream/handle/1721.1/92499/thesis.pdf.jpg?sequence=4": None,
        "/bitstream/1721.1/92499/3/thesis.pdf.txt": None,
        "/bitstream/handle/1721.1/92499/license.txt": None,
        "/bitstream/id/1234/logo": None,
        "/handle/1721.1/49433/browse?type=author": None,
        "/handle/1721.1/92499/statistics": None,
        "/oai/request?verb=Identify": None,
    },
    "dspace7": {
        f"/items/{ITEM}": (ITEM, VIEW),
        f"/items/{ITEM.upper()}/full": (ITEM, VIEW),
        f"/entities/publication/{ITEM}/full": (ITEM, VIEW),
        "/handle/123456789/375": ("123456789/375", VIEW),
        f"/bitstreams/{FILE}/download": (f"file:{FILE}", DOWNLOAD),
        f"/server/api/core/bitstreams/{FILE}/content?authentication-token=secret": (f"file:{FILE}", DOWNLOAD),
        "/bitstream/handle/123456789/375/old.pdf": ("123456789/375", DOWNLOAD),
        "/bitstream/handle/123456789/375/old.pdf.jpg": None,
        f"/items/{ITEM}/edit/metadata": None,
        f"/collections/{ITEM}": None,
        f"/server/api/core/items/{ITEM}": None,
        f"/statistics/items/{ITEM}": None,
    },
    "eprints": {
        "/407/": ("407", VIEW),
        "/407": ("407", VIEW),
        "/id/eprint/407/": ("407", VIEW),
        "/407/1/paper.pdf": ("407", DOWNLOAD),
        "/id/eprint/407/2/data/table.xml": ("407", DOWNLOAD),
        "/407/1.haspreviewThumbnailVersion/paper.pdf": None,
        "/407/3/lightbox.jpg": None,
        "/view/year/2019/": None,
        "/cgi/export/eprint/407/BibTeX/407.bib": None,
    },
    "invenio": {
        "/records/abcde-12345": ("abcde-12345", VIEW),
        "/record/20510666": ("20510666", VIEW),
        "/records/abcde-12345/files/data.json?download=1": ("abcde-12345", DOWNLOAD),
        "/records/abcde-12345/files/preview": ("abcde-12345", DOWNLOAD),
        "/api/records/abcde-12345/files/a/b.csv/content": ("abcde-12345", DOWNLOAD),
        "/api/records/abcde-12345/files-archive": ("abcde-12345", DOWNLOAD),
        "/records/abcde-12345?preview=1": None,
        "/records/abcde-12345/preview/paper.pdf": None,
        "/records/abcde-12345/thumb250": None,
        "/records/abcde-12345/export/bibtex": None,
        "/api/records/abcde-12345/draft/files/x.pdf/content": None,
        "/api/records/abcde-12345": None,
    },
    "ojs": {
        "/index.php/tides/article/view/1315": ("1315", VIEW),
        "/tides/pt_BR/article/view/1315": ("1315", VIEW),
        "/index.php/tides/en/article/view/1315/version/9": ("1315", VIEW),
        "/article/view/1315": ("1315", VIEW),
        "/index.php/tides/article/view/1315/879": ("1315", DOWNLOAD),
        "/index.php/tides/article/download/1315/879/2001": ("1315", DOWNLOAD),
        "/index.php/tides/article/view/spring-tide": ("/tides/spring-tide", VIEW),
        "/index.php/sea/de/article/download/spring-tide/pdf": ("/sea/spring-tide", DOWNLOAD),
        "/index.php/tides/issue/view/12": None,
        "/index.php/tides/citationstylelanguage/get/apa?submissionId=1315": None,
    },
    "dataverse": {
        f"/dataset.xhtml?persistentId={SET}": (SET, VIEW),
        "/dataset.xhtml?version=2.0&persistentId=doi%3A10.5072%2Ffk2%2Fab12cd": (SET, VIEW),
        "/citation?persistentId=hdl:10864/10936": ("hdl:10864/10936", VIEW),
        f"/api/access/dataset/:persistentId/?persistentId={SET}": (SET, DOWNLOAD),
        f"/api/access/datafile/:persistentId?persistentId={SET}/X9": ("10.5072/fk2/ab12cd", DOWNLOAD),
        "/api/access/datafile/4711?gbrecs=true&key=secret": ("", DOWNLOAD),
        "/api/access/datafile/4711?imageThumb=true": None,
        "/api/access/datafile/4711/metadata/ddi": None,
        "/dataset.xhtml?ownerId=3": None,
        "/dataverse/root?q=tides": None,
    },
    "static": {
        "/papers/tides/": ("/papers/tides/", VIEW),
        "/papers/tides/index.html?utm_source=x": ("/papers/tides/", VIEW),
        "/papers/tides": ("/papers/tides/", VIEW),
        "/papers/salt.html#results": ("/papers/salt.html", VIEW),
        "/papers/salt.pdf": ("/papers/salt.pdf", DOWNLOAD),
        "/": None,
        "/index.html": None,
        "/404.html": None,
        "/feed.xml": None,
        "/p2pagent/ready": None,
    },
}


def locate(preset, url, **settings):
    return document_ids(Settings().updated({"preset": preset, **settings})).locate(url)


def test_every_preset_has_a_table():
    assert sorted(SHAPES) == preset_names()


@pytest.mark.parametrize(("preset", "url"), [(preset, url) for preset, table in SHAPES.items() for url in table])
def test_addresses(preset, url):
    place = locate(preset, url)
    assert ((place.id, place.action) if isinstance(place, Located) else None) == SHAPES[preset][url]
    assert "secret" not in str(place)


@pytest.mark.parametrize(
    ("preset", "site", "url", "page"),
    [
        ("dspace6", "", "/xmlui/bitstream/handle/1/2/a.pdf", "/xmlui/handle/1/2"),
        ("dspace7", "/repo", f"/server/api/core/bitstreams/{FILE}/content", IF_CATALOGUED),
        ("eprints", "/archive", "/archive/407/1/a.pdf", "/archive/407/"),
        ("eprints", "/archive", "/2019/", None),
        ("ojs", "/ojs", "/ojs/index.php/tides/en/article/download/7/8", "/ojs/index.php/tides/article/view/7"),
        ("ojs", "/index.php/tides", "/index.php/tides/article/view/7/8", "/index.php/tides/article/view/7"),
        ("ojs", "/index.php/tides", "/index.php/sea/article/view/9", None),
    ],
)
def test_a_file_leads_to_its_items_page_below_the_sites_path(preset, site, url, page):
    assert getattr(locate(preset, url, site_url=f"https://r.example{site}"), "url", None) == page


def test_a_preset_may_be_a_file_of_ones_own(tmp_path):
    (own := tmp_path / "own.toml").write_text("title = 'Ours'\n[[routes]]\npattern = '^/abs/(.+)'\n")
    assert locate(str(own), "/abs/7").id == "7"
    (bad := tmp_path / "bad.toml").write_text("title = 'Ours'\n[[routes]]\npattern = '^/abs/'\n")
    for preset, cause in ((str(bad), "template"), ("fedora", "use one of dataverse")):
        with pytest.raises(UserError, match=cause):
            locate(preset, "/")
