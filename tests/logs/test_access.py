import gzip
from collections import Counter

import pytest

from p2pagent import Library, UserError
from p2pagent.logs import blocks, reading
from tests.support.logs import line, trails
from tests.support.network import dump, sums_of
from tests.support.processes import BROWSER


@pytest.fixture
def learn(tmp_path, seeded_secrets):
    """Learns content under a new file name; returns the library and the lines that went anywhere."""

    def learn(content, home="home", **settings):
        content = content if isinstance(content, bytes) else "".join(content).encode()
        (file := tmp_path / f"{len(list(tmp_path.iterdir()))}.log").write_bytes(content)
        library = Library(tmp_path / home, **settings)
        return library, {fate: lines for fate, lines in library.learn(file).items() if lines}

    return learn


def names(library):
    return sorted(document.name for document in library.agent.documents.every())


def test_every_line_is_accounted_for(learn):
    reader = "192.0.2.1"
    _, lines = learn(
        [
            line(reader, 0, "/item/1"),
            line(reader, 20, "/item/1?from=search"),
            line(reader, 21, "/style.CSS?v=2"),
            line(reader, 22, "/p2pagent/v1/widget?document=/item/1"),
            line(reader, 30, "/item/2", 304),
            line(reader, 40, "/item/3", 404),
            line(reader, 41, "/item/3", 302),
            line(reader, 50, "/item/3", method="POST"),
            line(reader, 60, "/about"),
            line(reader, 2_000_000_000, "/item/4"),
            line("192.0.2.2", 0, "/item/1", agent="Mozilla/5.0 (compatible; Googlebot/2.1)"),
            line("192.0.2.2", 0, "/item/1", agent="curl/8.5.0"),
            line("192.0.2.2", 0, "/item/1", agent="-"),
            line("192.0.2.2", 0, "/item/1", agent="Acme-Health-Check-Service"),
            line("192.0.2.2", 0, "/item/1", agent="Mozilla/5.0 (compatible; Unlisted; +https://acme.example)"),
            "a line of something else\n",
            line(reader, 0, "/item/1").replace("Nov", "Nix"),
        ],
        document_pattern=r"^/item/\d+$",
    )
    assert lines == {
        "learned": 2,
        "double_click": 1,
        "asset": 2,
        "failed": 2,
        "other_method": 1,
        "not_a_document": 1,
        "future": 1,
        "robot": 5,
        "malformed": 2,
    }


@pytest.mark.parametrize(
    "saved",
    [
        lambda lines: gzip.compress("".join(lines).encode()),
        lambda lines: [text.replace("\n", "\r\n") for text in lines],
        lambda lines: [text.partition(' "-"')[0] + "\n" for text in lines],
        lambda lines: [text.replace("GET /", "GET http://repository.example:80/") for text in lines],
        lambda lines: [text.replace('"-"', r'"https://search.example/?q=\"a\" b\\"') for text in lines],
        lambda lines: "".join(lines).replace('"-"', '"café"').encode("latin-1"),
        lambda lines: [text.replace("22:", "23:").replace("+0000", "+0100") for text in lines[:4]] + lines[4:],
        lambda lines: lines[::-1],
        lambda lines: "".join(lines).rstrip(),
    ],
    ids=["gzip", "crlf", "common", "full urls", "escapes", "latin-1", "zones", "reversed", "no last line end"],
)
def test_the_same_requests_however_they_are_written(learn, saved):
    lines = trails(range(4), "/a", "/b", "/c")
    expected = sums_of(learn(lines, home="plain")[0].agent)
    assert len(expected) == 3
    assert sums_of(learn(saved(lines))[0].agent) == pytest.approx(expected)


def test_the_same_lines_twice_change_nothing_and_a_grown_file_adds_its_new_ones(learn):
    lines = trails(range(4), "/a", "/b", "/c")
    library, _ = learn(lines[:6])
    before = dump(library.agent.database)
    assert learn(gzip.compress("".join(lines[:6]).encode()))[1] == {"already_learned": 6}
    assert learn(lines[2:5])[1] == {"already_learned": 3}
    assert dump(library.agent.database) == before
    assert learn(lines)[1] == {"already_learned": 6, "learned": 6}
    assert sums_of(library.agent) == pytest.approx(sums_of(learn(lines, home="at once")[0].agent))


@pytest.mark.parametrize("batch_visits", [1, 1000])
def test_files_that_overlap_may_be_learned_together(tmp_path, monkeypatch, learn, batch_visits):
    monkeypatch.setattr(reading, "BATCH_VISITS", batch_visits)
    lines = trails(range(4), "/a", "/b", "/c", "/d")
    lines.append(lines[-1])
    parts = {"old": lines[:8], "new": lines[4:], "empty": trails([1], "/a.css", second=30), "copy": lines[6:10]}
    for name, part in parts.items():
        (tmp_path / name).write_text("".join(part))
    with Library(tmp_path / "together") as library:
        fates = +Counter(library.learn(*(tmp_path / name for name in parts)))
        assert fates == {"learned": 16, "already_learned": 8, "double_click": 1, "asset": 1}
        assert sums_of(library.agent) == pytest.approx(sums_of(learn(lines)[0].agent))


def test_a_half_written_last_line_waits_for_its_rest(learn):
    lines = trails([1], "/a", "/b")
    for cut in (20, 80, 100):
        assert learn([lines[0], lines[1][:-cut]], home=str(cut))[1] == {"learned": 1, "malformed": 1}


def test_small_blocks_and_batches_give_the_same_sums(learn, monkeypatch):
    lines = trails(range(20), "/a", "/b", "/c", "/d")
    expected = sums_of(learn(lines, home="at once")[0].agent)
    monkeypatch.setattr(reading, "BATCH_VISITS", 7)
    monkeypatch.setattr(reading, "blocks_of", lambda stream, name, _: blocks.blocks_of(stream, name, 900))
    assert sums_of(learn(lines)[0].agent) == pytest.approx(expected)


def test_the_pattern_and_parameters_pick_the_id(learn):
    targets = ["/view?lang=en&id=7&session=secret", "/view?id=8", "/view;jsessionid=secret"]
    library, _ = learn(trails([1], *targets), document_parameters=["id"])
    assert names(library) == ["/view", "/view?id=7", "/view?id=8"]
    targets = ["/item/7", "/files/7/paper.pdf", "/item/8"]
    library, _ = learn(trails(range(4), *targets), "groups", document_pattern=r"^/item/(\d+)|^/files/(\d+)/")
    assert names(library) == ["7", "8"]
    assert [(found.document, found.url) for found in library.related("https://x.example/files/7/other.pdf")] == [
        ("8", "/item/8")
    ]


def test_a_login_is_one_reader_at_any_address(learn):
    library, _ = learn([line("192.0.2.1", 0, "/a", login="u1"), line("198.51.100.1", 60, "/b", login="u1")])
    assert sums_of(library.agent).keys() == {("/a", "/b")}


def test_forwarded_for_is_believed_only_from_trusted_proxies(learn):
    def behind(proxy):
        return [line(proxy, n, f"/{n}").rstrip() + f' "203.0.113.9, 192.0.2.{n}"\n' for n in (1, 2)]

    assert sums_of(learn(behind("127.0.0.1"), home="trusted")[0].agent) == {}
    assert sums_of(learn(behind("198.51.100.1"))[0].agent).keys() == {("/1", "/2")}


def test_nothing_that_identifies_a_reader_is_stored(learn, tmp_path):
    lines = [line("192.0.2.77", 0, "/a?email=private"), line("192.0.2.77", 9, "/b", login="private")]
    learn(lines)[0].close()
    stored = b"".join(file.read_bytes() for file in (tmp_path / "home").glob("agent.sqlite*"))
    assert b"/b" in stored
    assert not [secret for secret in (b"192.0.2", b"Firefox", b"private") if secret in stored]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a single line"),
        (b"Dear colleague,\nthis is no log.\n", "neither an access log"),
        (bytes(range(256)) * 9, "neither an access log"),
        (trails([1], "/a", agent="Googlebot"), "1 from robots"),
        (gzip.compress("".join(trails(range(200), "/x", "/y", "/z")).encode())[:-30], "incomplete gzip"),
        (b"x" * (9 << 20), "line longer than"),
        ("reader,time,document\n".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_names_its_cause_and_changes_nothing(learn, content, cause):
    library, _ = learn(trails([1], "/a", "/b"))
    before = dump(library.agent.database)
    with pytest.raises(UserError, match=cause):
        learn(content)
    assert dump(library.agent.database) == before


def test_one_network_gets_no_more_than_its_cap_however_many_browsers_it_claims(learn):
    lines = [line("192.0.2.1", 0, "/a", agent=f"{BROWSER} R/{n}") for n in range(2000)]
    assert learn(lines)[1]["learned"] == 60


def test_claimed_logins_do_not_lift_a_networks_cap(learn):
    assert learn([line("192.0.2.1", 0, "/a", login=f"u{n}") for n in range(100)])[1]["learned"] == 60
