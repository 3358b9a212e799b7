"""A person's map is published only as far as the access rules allow."""

import asyncio

import pytest

from p2pagent.library.agent import LibraryAgent
from p2pagent.mapping.agent import MapAgent
from p2pagent.mapping.gathering import LEAST_PAUSE
from p2pagent.mapping.messages import AskCell, AskMap, AskSearch, Cell, Hits, MapNews
from tests.maps.support import gathered, search
from tests.personal.lab import TOPICS, Lab, url


@pytest.fixture
def lab():
    with Lab(["ann", "bob", "cy"]) as lab:
        for person in lab.people:
            settings = person.home.settings
            person.maps = MapAgent(person.agent.node, settings, LibraryAgent(person.membership, settings).snapshot)
        ann = lab.people[0]
        ann.keep("Bees", "bees", range(8))
        ann.keep("Private", "stars", range(8))
        ann.maps.keepers["bookmarks"].build()
        yield lab


def ask(asker, owner, question, answer):
    node = asker.agent.node
    return asker.converse(node.ask(node.directory.peer(owner.id), question, answer))


def test_the_owner_has_all_and_others_nothing_until_it_is_shared(lab):
    ann, bob, _ = lab.people
    assert ann.maps.usual_source() == "bookmarks"
    assert "stars.example" in search(ann.maps, "telescope").results[0].url
    assert gathered(bob.maps).names == {}
    assert ask(bob, ann, AskSearch({"telescope": 1}, 5), Hits) == Hits()
    assert ask(bob, ann, AskCell((0,)), Cell) == Cell()


def test_a_member_gets_a_map_of_only_what_it_may_read(lab):
    ann, bob, cy = lab.people
    ann.share("Bees", member="bob")
    assert gathered(bob.maps).atlas.higher.sketch.documents == 8
    assert {match.peer for match in search(bob.maps, "honey").results} == {"ann"}
    assert ask(bob, ann, AskSearch({"telescope": 1}, 5), Hits) == Hits()
    assert ask(bob, ann, AskCell(document=url("stars", 1)), Cell) == Cell()
    assert gathered(cy.maps).names == {}
    carried = b"".join(body for sender, _, body in lab.opened if sender == "ann")
    assert not [word for word in TOPICS["stars"].split() if word.encode() in carried]
    assert [(each.member, list(each.folder), len(each.urls)) for each in ann.sent()] == [("bob", ["Bees"], 8)]
    ann.unshare("Bees", member="bob")
    assert search(bob.maps, "honey").results == []
    assert gathered(bob.maps).names == {}


def test_private_bookmarks_do_not_change_one_byte_of_it(lab):
    ann, bob, _ = lab.people
    ann.share("Bees")
    before = ask(bob, ann, AskMap(), MapNews)
    ann.keep("Private", "bees", range(20, 40))
    ann.maps.keepers["bookmarks"].build()
    assert before.map
    assert ask(bob, ann, AskMap(), MapNews) == before


def test_no_persons_map_is_for_the_public(lab):
    ann, bob, _ = lab.people
    ann.share("Bees")
    assert list(gathered(bob.maps).names.values()) == ["ann"]
    assert ann.maps.reading(public=True).names == bob.maps.reading(public=True).names == {}


def test_a_member_hears_at_once_that_its_map_lost_a_link_and_of_nothing_private(lab):
    ann, bob, _ = lab.people

    def documents_after_a_moment():
        ann.converse(ann.maps.answering.announce_losses())
        bob.converse(asyncio.sleep(LEAST_PAUSE))
        bob.converse(bob.maps.gathering.refresh())
        return bob.maps.reading(public=False).atlas.higher.sketch.documents

    ann.share("Bees", member="bob")
    assert documents_after_a_moment() == 8
    lab.opened.clear()
    ann.delete(url("stars", 0))
    assert (documents_after_a_moment(), lab.opened) == (8, [])
    ann.share(url=url("bees", 0), member="bob", allow=False)
    assert documents_after_a_moment() == 7
    assert [to for to, _ in lab.messages("ann", "map-shrank")] == ["bob"]
