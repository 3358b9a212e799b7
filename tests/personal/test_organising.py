import json

import pytest

from tests.personal.lab import TOPICS, lines, url
from tests.personal.test_commands import run


def fill(bookmarks, tmp_path, *parts):
    (tmp_path / "in").write_text("".join(map(lines, parts)))
    bookmarks.import_file(tmp_path / "in")


def test_a_pile_gets_labelled_folders(bookmarks, tmp_path):
    fill(bookmarks, tmp_path, *({"/": (topic, range(16))} for topic in TOPICS))
    bookmarks.add("https://tax.invalid/forms", "/", "Income declaration")
    first, second, third = proposals = bookmarks.organise()
    for each in proposals:
        (topic,) = {link.url.split("/")[2].partition(".")[0] for link in each.bookmarks}
        assert len(each.bookmarks) == 16 and each.to[0].lower().split()[0].strip(",") in TOPICS[topic]
    assert len(bookmarks.folders()) == 1
    bookmarks.accept_proposal(first.id), bookmarks.accept_proposal(second.id, "Mine")
    assert len(bookmarks.links(first.to)) == len(bookmarks.links("Mine")) == 16
    bookmarks.reject_proposal(third.id)
    assert bookmarks.proposals() == [] == bookmarks.organise()
    assert "Moved 16 links to Mine" in bookmarks.undo()


def test_a_tree_has_its_duplicates_and_misfiled_links_pointed_out(lab, tmp_path):
    cy = lab.people[2]
    fill(cy, tmp_path, {"Bees": ("bees", range(8)), "Sky": ("stars", range(8))}, {"Sky": ("bees", [0, 20])})
    cy.share("Bees")
    misfiled, duplicate = cy.organise()
    assert (misfiled.kind, misfiled.to, misfiled.bookmarks[0].url) == ("misfiled", ("Bees",), url("bees", 20))
    assert misfiled.sentence.endswith("That shares it with 2 members.")
    assert (duplicate.kind, duplicate.bookmarks[0].folder) == ("duplicate", ("Sky",))
    cy.accept_proposal(misfiled.id), cy.accept_proposal(duplicate.id)
    assert (len(cy.links("Bees")), len(cy.links("Sky"))) == (9, 8)
    assert cy.import_file(tmp_path / "in").added == 0 and cy.organise() == []


def test_a_newcomer_with_five_loose_links_gets_suggestions_on_each_topic(lab):
    _, bob, cy = lab.people
    bob.keep("Kitchen", "bread", range(5)), bob.share("/")
    cy.keep("/", "bees", [10, 11, 12]), cy.keep("/", "stars", [10, 11]), cy.sync()
    assert {address.split("/")[2] for address in cy.suggested()} == {"bees.example", "stars.example"}


@pytest.mark.slow
def test_the_commands(tmp_path):
    assert "nothing to propose" in run("bookmarks", "organise")
    (file := tmp_path / "in").write_text(lines({"/": ("bees", range(8))}) + lines({"/": ("stars", range(8))}))
    assert "in: Imported 16 links" in run("bookmarks", "watch", file, "--once")
    first, _ = json.loads(run("bookmarks", "organise", "--json"))["proposals"]
    run("bookmarks", "organise", "--reject", first["id"])
    assert "no proposal" in run("bookmarks", "organise", "--accept", first["id"], fails=True)
    assert run("bookmarks", "organise", "--accept", "all").count("Moved 8 links") == 1
    assert "only ever read" in run("bookmarks", "export", file, "--force", fails=True)
    file.write_text("")
    assert "left as it was" in run("bookmarks", "watch", "--once", fails=True)
    assert "vanished" in run("bookmarks", "sources")
    assert "its links stay" in run("bookmarks", "unwatch", file)


def test_no_move_is_proposed_that_would_undo_the_owners_own(lab):
    ann = lab.people[0]
    ann.keep("Bees", "bees", range(3, 8))
    ann.keep("Sky", "bees", [8])
    ann.move(url("bees", 7), "Sky")
    ann.keep("Sky", "stars", range(3, 20))
    assert [each.bookmarks[0].url for each in ann.organise() if each.kind == "misfiled"] == [url("bees", 8)]
