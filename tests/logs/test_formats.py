"""The same requests, as each server writes them."""

import json
import time
from collections import Counter

import pytest

from p2pagent import Library, UserError
from p2pagent.library.following import Follower
from p2pagent.logs import blocks, sources
from tests.support.logs import START, line, trails
from tests.support.network import sums_of
from tests.support.processes import BROWSER

ADDRESSES = ["192.0.2.1", "2001:db8::7", "198.51.100.9"]
REQUESTS = [(who, 60 * step, f"/{page}?x=1") for step, page in enumerate("abc") for who in ADDRESSES]
IIS = "#Software: IIS\r\n#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status\r\n"


def stamp(second, form="%Y-%m-%dT%H:%M:%S"):
    return time.strftime(form, time.gmtime(START + second))


def caddy(who, second, target):
    request = {
        "client_ip": who,
        "method": "GET",
        "host": "r.example",
        "uri": target,
        "headers": {"User-Agent": [BROWSER]},
    }
    return json.dumps({"level": "info", "ts": START + second + 0.0, "request": request, "status": 200}) + "\n"


def traefik(who, second, target):
    fields = {"ClientHost": who, "RequestMethod": "GET", "RequestPath": target, "DownstreamStatus": 200}
    return json.dumps(fields | {"StartUTC": stamp(second) + ".000000123Z"}) + "\n"


def iis(who, second, target):
    return (
        f"{stamp(second, '%Y-%m-%d %H:%M:%S')} GET {target.replace('?', ' ')} {who} {BROWSER.replace(' ', '+')} 200\r\n"
    )


RECOGNISED = {
    "vhost": lambda *request: "www.r.example:443 " + line(*request),
    "forwarded": lambda who, *rest: line("::1", *rest)[:-1] + f' "203.0.113.5, {who}, 10.0.0.2"\n',
    "forwarded bare": lambda who, *rest: line("10.0.0.2", *rest)[:-1] + f" {who}\n",
    "ezproxy": lambda who, second, target: line(
        "10.9.9.9", second, f"https://r.example:443{target}", agent=None, login=who
    ),
    "traefik text": lambda *request: line(*request, agent="-")[:-1] + ' 17 "web@docker" "http://10.0.0.3:80" 4ms\n',
    "traefik json": traefik,
    "caddy": caddy,
    "iis": iis,
}
CUSTOM = {
    '$time_iso8601|$remote_addr|"$request"|$status|$request_time|$http_user_agent': lambda who, second, target: (
        f'{stamp(second)}+00:00|{who}|"GET {target} HTTP/2"|200|0.1|{BROWSER}\n'
    ),
    '{"t":"$msec","ip":"$remote_addr","uri":"$request_uri","s":$status}': lambda who, second, target: (
        f'{{"t":"{START + second}.000","ip":"{who}","uri":"{target}","s":200}}\n'
    ),
    r"%{X-Forwarded-For}i %D %t \"%r\" %>s": lambda who, second, target: (
        f'203.0.113.5, {who} 31 [{stamp(second, "%d/%b/%Y:%H:%M:%S")} +0000] "GET {target} HTTP/1.1" 200\n'
    ),
    "%{%Y-%m-%d %H:%M:%S}t %a %m %U%q %s": lambda who, second, target: (
        f"{stamp(second, '%Y-%m-%d %H:%M:%S')} {who} GET {target} 200\n"
    ),
}


@pytest.fixture
def learn(tmp_path, seeded_secrets):
    def learn(lines, home="home", **settings):
        (file := tmp_path / f"{home}.log").write_text("".join(lines), newline="")
        given = {"site_url": "https://r.example", "trusted_proxies": ["::1", "10.0.0.0/24"]} | settings
        library = Library(tmp_path / home, **given)
        return library, {fate: count for fate, count in library.learn(file).items() if count}

    return learn


@pytest.mark.parametrize("name", [*RECOGNISED, *CUSTOM])
def test_every_format_gives_the_same_sums(learn, name):
    expected = sums_of(learn([line(*request) for request in REQUESTS], "plain")[0].agent)
    lines = [(RECOGNISED | CUSTOM)[name](*request) for request in REQUESTS]
    lines = [IIS * (name == "iis"), *lines[:4], "\n", " \r\n", "{not a request\n", *lines[4:]]
    library, fates = learn(lines, log_format=name * (name in CUSTOM))
    assert fates == {"learned": 9, "malformed": 1}
    assert sums_of(library.agent) == pytest.approx(expected)


def test_a_format_string_that_lacks_a_field_says_which(learn):
    with pytest.raises(UserError, match="no variable for the status or the time"):
        learn(["x\n"], log_format="$remote_addr $request")


def test_other_sites_in_a_shared_log_are_left_out(learn):
    lines = [f"{host} {line('192.0.2.1', 0, f'/{host}')}" for host in ("r.example", "api.example", "other.example")]
    assert learn(lines, other_hosts=["api.example"])[1] == {"learned": 2, "other_site": 1}


def test_a_request_for_a_full_url_puts_no_link_to_another_host_into_the_lists(learn):
    lines = trails(range(4), "/a", "http://spam.example/b", "HTTP://r.example@spam.example/c", "https://r.example/d")
    library, fates = learn(lines)
    assert fates == {"learned": 8, "other_site": 8}
    assert [found.url for found in library.related("/a")] == ["https://r.example/d"]
    assert learn(lines, "proxy", other_hosts=["*"])[1] == {"learned": 16}


def test_iis_columns_may_change_in_any_block_and_while_nobody_follows(learn, tmp_path, monkeypatch):
    later = ["#Fields: c-ip date time cs-uri-stem sc-status\r\n"]
    later += [f"{who} {stamp(second + 500, '%Y-%m-%d %H:%M:%S')} /d 200\r\n" for who, second, _ in REQUESTS]
    lines = [IIS, *(iis(*request) for request in REQUESTS), *later]
    monkeypatch.setattr(sources, "blocks_of", lambda stream, name, size=400: blocks.blocks_of(stream, name, size))
    assert learn(lines)[1] == {"learned": 18}
    library, log = Library(tmp_path / "following"), tmp_path / "u_ex.log"
    for length in (5, 13, len(lines)):
        log.write_text("".join(lines[:length]), newline="")
        assert Follower(library.agent, log).step()
    assert library.status().lines == {"learned": 18}


@pytest.mark.parametrize("number", ["{}", "{}.0", '"{},00"'])
def test_dspace_statistics(learn, number):
    rows = [
        ("item-a", 2, "", "", "false", "view"),
        ("file-1", 0, "item-b", "ORIGINAL", "false", "view"),
        ("file-2", 0, "item-c", "THUMBNAIL", "false", "view"),
        ("collection", 3, "", "", "false", "view"),
        ("item-c", 2, "", "", "true", "view"),
        ("item-c", 2, "", "", "false", "workflow"),
    ]
    rows = [(name, number.format(kind), *rest) for name, kind, *rest in rows]
    lines = ["id,type,owningItem,bundleName,isBot,statistics_type,ip,userAgent,time\n"]
    lines += [",".join(map(str, row)) + f',192.0.2.1,"{BROWSER}, x",{stamp(60 * n)}.1Z\n' for n, row in enumerate(rows)]
    library, fates = learn(lines)
    assert fates == {"learned": 2, "asset": 1, "not_a_document": 2, "robot": 1}
    assert sums_of(library.agent).keys() == {("item-a", "item-b")}


def test_a_download_activates_more_than_a_view(learn):
    def strength(last, home):
        return sums_of(learn(trails([1], "/1/", last), home, preset="eprints", reader_cap=0)[0].agent)["1", "2"]

    assert strength("/2/1/paper.pdf", "download") == pytest.approx(1.5 * strength("/2/", "view"))


def test_a_dataverse_file_belongs_to_the_page_that_links_to_it(learn):
    page = "/dataset.xhtml?persistentId=doi:10.5072/FK2/"
    download = line("192.0.2.1", 60, "/api/access/datafile/7", 303)
    lines = [line("192.0.2.1", 0, page + "A"), download.replace('"-"', f'"https://spam.example{page}B"'), download]
    library, fates = learn(lines, preset="dataverse")
    assert fates == {"learned": 2, "not_a_document": 1}
    assert sums_of(library.agent).keys() == {("doi:10.5072/FK2/A", "doi:10.5072/FK2/B")}
    assert [document.url for document in library.agent.documents.every()] == [page + "A", page + "B"]


def browsing(reader):
    pages = trails([reader], "/a", "/b", "/c")
    return [pages[0], *(page.replace('"-"', '"https://r.example/a"') for page in pages[1:])]


@pytest.mark.parametrize(
    ("requests", "crowd", "caught"),
    [
        (["/robots.txt", "/x"], 0, 1),
        (["/x"] * 25, 0, 25),
        ([f"/{n}" for n in range(200)], 0, 200),
        (["/x", "/y", "/z"], 20, 3),
        (["/x", "/y", "/z"], 5, 0),
        (["/x", "/y"], 20, 0),
        (["/x", "/site.css", "/y", "/z"], 20, 0),
        ([f"/{n}" for n in range(150)], 0, 0),
    ],
    ids=["asks for rules", "polls", "crawls", "bare", "bare is usual", "two links", "has assets", "reads a lot"],
)
def test_robots_that_pose_as_browsers(learn, requests, crowd, caught):
    people = [text for reader in range(crowd + 1) for text in browsing(reader)]
    assert learn(people + trails([250], *requests, second=-30_000))[1].get("robot_by_behaviour", 0) == caught
    assert "robot_by_behaviour" not in learn(people + trails([250], *requests, login="u"), "login")[1]


def test_a_log_that_is_named_twice_makes_no_reader_a_robot(tmp_path):
    people = [text for reader in range(21) for text in browsing(reader)]
    (log := tmp_path / "access.log").write_text("".join(people + trails([250], "/x", "/y")))
    with Library(tmp_path / "home") as library:
        assert +Counter(library.learn(log, log)) == {"learned": 65, "already_learned": 65}


def test_a_poller_is_caught_although_its_lines_come_one_by_one(tmp_path):
    library, log = Library(tmp_path / "home"), tmp_path / "access.log"
    follower, lines = Follower(library.agent, log), trails([1], *["/x"] * 25)
    for length in range(1, 26):
        log.write_text("".join(lines[:length]))
        follower.step()
    assert library.status().lines == {"learned": 19, "robot_by_behaviour": 6}


def test_a_user_agent_cannot_change_how_a_log_is_read(tmp_path):
    library, log = Library(tmp_path / "home"), tmp_path / "access.log"
    lines = [line("192.0.2.9", 0, "/x", agent="#Fields: date {"), *trails([1], "/a", "/b")]
    for length in (1, 2, 3):
        log.write_text("".join(lines[:length]))
        Follower(library.agent, log).step()
    assert sums_of(library.agent).keys() == {("/a", "/b")}


@pytest.mark.parametrize("ending", ["\r", "  \r\n"])
@pytest.mark.parametrize("write", [line, iis])
def test_lines_as_editors_end_them(learn, write, ending):
    lines = (IIS * (write is iis) + "".join(write(*request) for request in REQUESTS)).splitlines()
    assert learn([each + ending for each in lines])[1] == {"learned": 9}
