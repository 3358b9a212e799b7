from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p2pagent import UserError
from tests.personal.lab import Lab, lines, url
from tests.personal.profiles import Zotero, chrome, html, links, placed


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch, tmp_path):
    monkeypatch.setattr("p2pagent.personal.sources.QUIET_SECONDS", 0)
    monkeypatch.setattr("p2pagent.personal.sources.REST", 0)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cy(lab):
    return lab.people[2]


@pytest.fixture
def save(cy, tmp_path):
    """Writes the file that Cy follows, and lets her agent catch up."""

    def save(text):
        (tmp_path / "source").write_text(text)
        return " ".join(cy.watch(tmp_path / "source") + cy.catch_up())

    return save


def visible(person, to="ann"):
    return {link.url for folder in person.seen_by(to) for link in folder.bookmarks}


def test_changes_are_followed_and_can_be_undone(cy, save):
    save(html({"Bees": links("bees", 0, 1, 2), "Sky": links("stars", 0, 1)}))
    before = cy.export()
    said = save(html({"Hives": links("bees", 0, 1) | {url("bees", 2): "Mead"}, "Sky": links("stars", 0, 5)}))
    assert said == "source: 1 link added, 1 link edited, 1 folder renamed, 1 link deleted"
    assert [link.title for link in cy.links("Hives")][-1] == "Mead"
    assert cy.catch_up() == []
    cy.undo()
    assert cy.export() == before


@pytest.mark.parametrize("by", ["watch", "import"])
def test_rules_and_decisions_follow_a_renamed_folder(cy, save, tmp_path, by):
    def take(tree):
        (tmp_path / "export").write_text(html(tree))
        save(html(tree)) if by == "watch" else cy.import_file(tmp_path / "export")

    take({"Work": {"Secret": links("stars", 0, 1), "Empty": {}, **links("bees", 0, 1, 2)}})
    cy.share("Work"), cy.share("Secret", allow=False), cy.share(url=url("bees", 0), allow=False)
    cy.delete(url("bees", 1))
    take({"Job": {"Hush": links("stars", 0, 1, 2), "Empty": links("bees", 0), **links("bees", 1, 2)}})
    assert [each.folder for each in cy.folders()] == [(), ("Job",), ("Job", "Hush"), ("Job", "Empty")]
    assert visible(cy) == {url("bees", 2)}


def test_a_denial_outlasts_a_renaming_that_cannot_be_recognised(cy, save):
    save(html({"Work": {"Secret": links("stars", 0), **links("bees", 0)}}))
    cy.share("Work"), cy.share("Secret", allow=False)
    save(html({"Work": {"Hush": links("stars", 0, 1, 2, 3), **links("bees", 0)}}))
    assert visible(cy) == {url("bees", 0)}


def test_what_is_cut_and_pasted_or_readdressed_keeps_its_rules(cy, save):
    whole = {"Secret#s": links("stars", 0), "https://a.example/1#a": "Draft", **links("bees", 0, 1)}
    save(chrome(whole))
    cy.share("/"), cy.share("Secret", allow=False), cy.share(url="a.example/1", allow=False)
    save(chrome(links("bees", 0, 1)))
    assert len(cy.links()) == 2 == len(cy.folders())
    save(chrome(whole))
    save(chrome({"Other name#s": links("stars", 7), "https://a.example/2#a": "Draft", **links("bees", 0, 1)}))
    assert len(cy.links()) == 4
    assert visible(cy) == {url("bees", 0), url("bees", 1)}


def test_an_accepted_suggestion_is_no_deletion_and_no_duplicate(lab, cy, save):
    save(html({"Bees": links("bees", 0, 1), "Sky": links("stars", 0)}))
    lab.people[1].share("/"), cy.sync(), cy.accept(url("bees", 4), "Bees")
    save(html({"Sky": links("stars", 0)}))
    assert placed(cy) == {("Bees", url("bees", 4)), ("Sky", url("stars", 0))}
    save(html({"Sky": links("stars", 0), "Imported": links("bees", 4)}))
    assert placed(cy) == {("Imported", url("bees", 4)), ("Sky", url("stars", 0))}


WHOLE = chrome({"Bees": links("bees", *range(20))})
LINES = lines({"Bees": ("bees", range(6))})
BIB = "@misc{a, url={https://a.example}, groups={B}}\n"
BIB += "@Comment{jabref-meta: grouping:\n1 StaticGroup:A;\n2 StaticGroup:B;}"


@pytest.mark.parametrize(
    ("whole", "broken", "cause"),
    [
        (WHOLE, "", "20 links of 20 vanished"),
        (WHOLE, WHOLE[:900], "cut off"),
        (WHOLE, chrome({}), "vanished at once"),
        (WHOLE, chrome(links("stars", 0)), "vanished at once"),
        (LINES, lines({"Bees": ("bees", range(4))}), "last 2 links are missing"),
        (BIB, BIB.partition("\n")[0], "groups at its end are missing"),
    ],
    ids=range(6),
)
def test_a_damaged_or_emptied_source_changes_nothing(cy, save, whole, broken, cause):
    save(whole)
    before = cy.export()
    assert cause in save(broken) and cause in cy.sources()[0].problem
    assert cy.export() == before
    assert save(whole) == cy.sources()[0].problem == ""


def test_a_missing_file_changes_nothing_and_a_meant_purge_can_be_trusted(cy, save, tmp_path):
    save(WHOLE), (tmp_path / "source").unlink()
    assert "No such file" in cy.catch_up()[0] and len(cy.links()) == 20
    save(chrome({}))
    cy.catch_up(at_once=True, trusting=True)
    assert cy.links() == []


def test_watching_what_was_imported_makes_no_copies(cy, save, tmp_path):
    (tmp_path / "export").write_text(WHOLE)
    cy.import_file(tmp_path / "export"), save(WHOLE)
    assert len(cy.links()) == 20
    cy.unwatch("source")
    assert cy.sources() == [] and len(cy.links()) == 20


_NAMES = st.sampled_from(["A", "B", "C"])
_LEAVES = st.dictionaries(st.sampled_from([url("bees", n) for n in range(5)]), st.sampled_from("xy"), max_size=3)
_TREES = st.recursive(_LEAVES, lambda below: st.builds(dict.__or__, st.dictionaries(_NAMES, below), _LEAVES))


@pytest.mark.slow
@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(_TREES, min_size=2, max_size=4))
def test_the_collection_ends_like_the_file_whatever_came_between(tmp_path_factory, trees):
    file = tmp_path_factory.mktemp("source") / "file"

    def state(person):
        return {(link.folder, link.url, link.title) for link in person.links()}, set(person.agent.collection.ids)

    with Lab(["follower", "importer"]) as lab:
        follower, importer = lab.people
        for tree in trees:
            file.write_text(html(tree))
            follower.watch(file), follower.catch_up(at_once=True, trusting=True)
        importer.watch(file)
        assert state(follower) == state(importer)


def test_zotero_is_found_and_followed_while_it_runs(cy, tmp_path):
    with pytest.raises(UserError, match="No browser"):
        cy.watch()
    (tmp_path / "Zotero").mkdir()
    with closing(Zotero(file := tmp_path / "Zotero" / "zotero.sqlite")) as zotero:
        cores = zotero.collection("Cores", ice := zotero.collection("Ice"))
        paper = zotero.item(ice, cores, title="Old air", DOI="10.1234/air", date="2019-00-00 2019")
        book = zotero.item(title="Firn", extra="DOI: 10.1234/firn")
        trashed, attachment = zotero.item(ice, url="https://trash.example"), zotero.item(title="PDF")
        zotero.item(), zotero.item(library=3, url="https://feed.example")
        zotero.item(zotero.collection("Reading", library=2), library=2, url="https://group.example")
        zotero.run(
            f"INSERT INTO deletedItems (itemID) VALUES ({trashed}); INSERT INTO creators VALUES (1, 'A', 'B', 0)"
        )
        zotero.run(f"INSERT INTO itemAttachments VALUES ({attachment}, {paper}, 0)")
        zotero.run(f"INSERT INTO itemCreators VALUES ({paper}, 1, 0)")
        untouched = file.read_bytes()
        assert b"Old air" not in untouched
        cy.watch()
        group = {("Our lab/Reading", "https://group.example")}
        assert placed(cy) == {("Ice", "10.1234/air"), ("Ice/Cores", "10.1234/air"), ("", "10.1234/firn")} | group
        assert "AU  - B, A\nPY  - 2019" in cy.export("ris")
        zotero.run(f"INSERT INTO deletedCollections (collectionID) VALUES ({cores})")
        zotero.run(f"UPDATE collections SET collectionName = 'Glaciers' WHERE collectionID = {ice}")
        zotero.run(f"INSERT INTO collectionItems VALUES ({ice}, {book}, 0)")
        cy.catch_up()
        assert placed(cy) == {("Glaciers", "10.1234/air"), ("Glaciers", "10.1234/firn")} | group
        assert file.read_bytes() == untouched


def test_several_profiles_each_get_a_folder(cy, tmp_path):
    for profile, text in {
        "chromium/Default": WHOLE,
        "chromium/Profile 1": "{",
        "microsoft-edge/Default": WHOLE,
    }.items():
        (tmp_path / ".config" / profile).mkdir(parents=True)
        (tmp_path / ".config" / profile / "Bookmarks").write_text(text)
    assert "Cannot import" in cy.watch()[1]
    assert {folder for folder, _ in placed(cy)} == {"Chromium (Default)/Bar/Bees", "Edge/Bar/Bees"}
