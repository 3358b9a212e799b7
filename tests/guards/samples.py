"""Well-formed input of every kind, for tests to send as it is or to damage."""

import json
import tempfile
from pathlib import Path

from p2pagent.library import messages as library
from p2pagent.library.authority import AskAuthority
from p2pagent.mapping import messages as maps
from p2pagent.network.messages import AskRelated
from p2pagent.peers.holding import Collect
from p2pagent.personal import messages as personal
from tests.logs.test_formats import IIS, RECOGNISED, REQUESTS
from tests.personal.profiles import Zotero
from tests.support import oai
from tests.support.logs import line

NONCE, SOMEONE = bytes(16), "a" * 16
LINK = personal.Shared("https://bees.example/1", "Honey", "Of bees", ("hive",), ("https://b.example",), ("Ng",), 2020)
PAGE = personal.Page(("Bees",), (LINK,))
QUESTIONS = [
    AskRelated(("https://r.example/a",)),
    AskAuthority([(SOMEONE, "/a", 1.0)]),
    library.AskRows(bytes(24)),
    library.Redeem((library.Claim(NONCE, 1.7e9),)),
    library.Handles((library.Handle(NONCE, SOMEONE, NONCE, 1, 5.0, 60.0),)),
    library.Trace((library.TracedVisit(NONCE, 5.0, "/a", "rate", 4.0),)),
    Collect(1),
    maps.AskMap(b"old"),
    maps.MapShrank(),
    maps.AskCell((0,), 1, "/a"),
    maps.AskSearch({"salt": 2.0}, 4.0, 5),
    personal.AskFolders((personal.Question(("Bees",), ("hive",), (LINK,)),)),
    personal.Fetch((NONCE,), (NONCE,), True),
    personal.Subscribe(NONCE, (NONCE,), (NONCE,), True),
    personal.PostedPages(NONCE, 1, (PAGE.digest,), (PAGE,)),
    personal.Changed(True),
    personal.AddLink(("Bees",), LINK),
]
ROW = library.PublishedRow("/x", "https://m.example/x", "Tides", 2.0, [0], [1.5], "Salt", "10.1234/x")
ROWS = library.Rows(b"1", 1.7e9, [ROW], [(SOMEONE, "/a")], True, False, ("/y",))

LOGS = {"combined": "".join(line(*request, login="ann") for request in REQUESTS[:3])}
LOGS |= {
    name: IIS * (name == "iis") + "".join(write(*each) for each in REQUESTS[:2]) for name, write in RECOGNISED.items()
}
TABLES = [
    "reader,time,document,action,rating\nann,1700000000,a,view,\nann,2023-11-14T22:14:00Z,b,rate,4\n",
    'Visits\n\nReader;Time;Document\nann;14.11.2023 22:13;"a;\nb"\nbo;Nov 14 2023 10:15 PM +01:00;b\ncy;45244,5;c\n',
]
DSPACE = (
    "id,type,ip,time,userAgent,owningItem,bundleName,isBot,statistics_type\n"
    '7,0,192.0.2.1,2023-11-14T22:13:20.000Z,"Mozilla/5.0 (X11)","12,13",ORIGINAL,false,view\n'
    "12,2,192.0.2.1,2023-11-14T22:14:20Z,Mozilla/5.0 (X11),,,false,view\n"
)
RECORD = {"document": "/a", "title": "Tides", "text": "salt marsh", "subjects": ["sea"], "url": "https://r.example/a"}
CATALOGUES = [
    json.dumps(RECORD | {"doi": "10.1234/a", "aliases": ["/b"], "withdrawn": False}) + "\n",
    'Items\nDocument;Title;Text;Subjects;URL;Withdrawn\n/a;Tides;"salt\nmarsh";sea|shore;/a;no\n',
]
_XOAI = (
    '<metadata><element name="dc"><element name="title"><field name="value">Tides</field></element></element>'
    '<element name="bundle"><field name="name">ORIGINAL</field><field name="url">https://r.example/f</field></element>'
    "</metadata>"
)
OAI = [
    oai.page(
        oai.record("oai:r:1", "https://r.example/1/a.pdf", "doi:10.1234/a", relation="https://r.example/1", sets="s"),
        token="t",
        size=9,
    ),
    oai.page(oai.record("oai:r:123/2", metadata=_XOAI), oai.record("oai:r:3", deleted=True)),
    oai.page(error="noRecordsMatch"),
]
SITEMAPS = [
    '<?xml version="1.0" encoding="UTF-8"?><urlset><url><loc>https://r.example/a</loc><lastmod>2024</lastmod></url></urlset>',
    "<sitemapindex><sitemap><loc>https://r.example/s.xml</loc></sitemap></sitemapindex>",
]
WEB_PAGE = (
    '<meta charset="utf-8"><title>Tides</title><link rel="canonical" href="https://r.example/a">'
    '<meta name="citation_pdf_url" content="//r.example/a.pdf"><meta name="citation_keywords" content="sea; salt">'
    '<main><p>Salt <b>marsh</b> <a href="https://b.example/x">more</a></main>'
)
ADDRESSES = [
    "https://ann:pw@www.r.example:443/handle/123/4/index.html?utm_source=x&b=%2f#!c",
    f"/bitstream/handle/123/4/a.pdf;jsessionid=1?sequence=1&p2pagent={SOMEONE}.{NONCE.hex()}",
    "/index.php/j/article/view/12/34",
    "/dataset.xhtml?persistentId=doi:10.1234/AB",
    "https://doi.org/10.48550/arXiv.2101.00001v2",
    "203.0.113.5:80, [2001:db8::7]:443, ::ffff:10.0.0.2",
]


def zotero():
    """A library, as SQL."""
    with tempfile.TemporaryDirectory() as folder:
        library = Zotero(Path(folder, "zotero.sqlite"))
        library.item(library.collection("Ice", library.collection("Work")), title="Tides", DOI="10.1234/a", date="2020")
        library.run("INSERT INTO tags VALUES (1, 'sea'); INSERT INTO itemTags VALUES (3, 1, 0)")
        library.run("INSERT INTO creators VALUES (1, 'A', 'Ng', 0); INSERT INTO itemCreators VALUES (3, 1, 0)")
        dump = "\n".join(library.run.__self__.iterdump())
        library.close()
    return dump
