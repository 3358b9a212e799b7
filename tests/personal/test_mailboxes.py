import asyncio

import pytest

from p2pagent import UserError
from p2pagent.network import envelope
from p2pagent.network.wire import Refused, encode
from p2pagent.peers.holding import Deposit, Deposited
from p2pagent.personal import messages as m
from p2pagent.settings.section import DAY
from tests.personal.lab import lines, title, url
from tests.support.processes import eventually, form_group, request


@pytest.fixture(params=["no port", "asleep"])
def apart(lab, request):
    """Ann and Bob are never up together. Cy always is."""
    for person in lab.people[:2] if request.param == "no port" else ():
        person.membership.groups.announce(address="")
        person.converse(person.membership.flush())
    lab.people[1].share("Hobbies", right="modify")
    visit(lab, *lab.people[:2], lab.people[0])
    return lab


def visit(lab, *people):
    for person in people:
        lab.network.away = {"ann", "bob"} - {person.name}
        person.sync()


def wait(lab, days):
    lab.loop.run_until_complete(asyncio.sleep(days * DAY))


def held(lab):
    return lab.people[2].membership.holding.store.held()


def test_suggestions_and_later_changes_come_by_post(apart):
    ann, bob, _ = apart.people
    assert url("bees", 4) in ann.suggested("Bees")
    bob.keep("Hobbies/Apiary", "bees", [9])
    visit(apart, bob, ann)
    assert url("bees", 9) in ann.suggested("Bees")
    assert url("bees", 9) in next(each.urls for each in bob.sent("ann") if each.folder == ("Hobbies", "Apiary"))
    assert ann.id not in held(apart)


@pytest.mark.parametrize("how", ["unshare", "pause"])
def test_revoking_comes_by_post(apart, how):
    ann, bob, _ = apart.people
    bob.unshare("Hobbies") if how == "unshare" else bob.membership.groups.pause(ann.id, True)
    visit(apart, bob, ann)
    assert ann.suggested() == [] == ann.agent.mirror.pages()


def test_a_late_parcel_does_not_bring_back_what_was_revoked(apart):
    ann, bob, cy = apart.people
    bob.keep("Hobbies/Apiary", "bees", [9]), visit(apart, bob)
    bob.unshare("Hobbies"), visit(apart, bob)
    cy.agent.node.database.execute("UPDATE mail SET position = 1000 - position")
    visit(apart, ann)
    assert ann.agent.mirror.pages() == []


def test_what_expired_unread_is_sent_again(apart):
    ann, bob, cy = apart.people
    bob.keep("Hobbies/Apiary", "bees", [9]), visit(apart, bob)
    wait(apart, 15), cy.converse(cy.membership.holding.tidy())
    assert held(apart) == {}
    visit(apart, ann, bob, ann)
    assert url("bees", 9) in ann.suggested()


def test_a_link_for_someone_away_waits_in_the_mailbox(apart):
    ann, bob, _ = apart.people
    ann.give("bob", "Hobbies/Apiary", url("bees", 0))
    visit(apart, ann, bob)
    assert url("bees", 0) in [link.url for link in bob.links()]


def test_a_mailbox_has_a_quota_and_takes_only_the_senders_own_envelopes(make_lab):
    lab = make_lab("cy", "ann", "bob", mailbox_megabytes=1)
    cy, ann, bob = (person.agent.node for person in lab.people)

    def deposit(by, author, number):
        header = envelope.Header(author.directory.peer(cy.id).group, author.id, bob.id, bytes([number] * 16), expires)
        sealed = author.wrap(header, encode(m.Changed()) + bytes(200_000), author.directory.peer(bob.id).card)
        return lab.loop.run_until_complete(by.ask(by.directory.peer(cy.id), Deposit(sealed), Deposited)).held

    expires = int(lab.network.clock() + DAY)
    assert [deposit(ann, ann, number) for number in range(3)] == [True, True, False]
    with pytest.raises(Refused, match="malformed"):
        deposit(bob, ann, 9)
    lab.people[2].converse(lab.people[2].membership.mailboxes.collect())
    assert deposit(ann, ann, 3)


def test_an_agent_with_no_port_cannot_invite(make_lab):
    groups = (ann := make_lab("ann", open_port=False).people[0]).membership.groups
    with pytest.raises(UserError, match="no open port"):
        groups.invite(ann.agent.node.directory.find_group(None).group, 60)


@pytest.mark.slow
def test_two_laptops_that_are_never_up_together(agents, tmp_path):
    relay = agents("relay").start()
    ann, bob = (agents(name, open_port=False, collect_seconds=1) for name in ("ann", "bob"))
    form_group(relay, ann, bob)
    for person, numbers in ((ann, range(3)), (bob, range(2, 6))):
        (tmp_path / "in").write_text(lines({"Secret apiary": ("bees", numbers)}))
        person.run("bookmarks", "import", tmp_path / "in")
        person.run("bookmarks", "share", "Secret apiary")

    def suggested(person):
        return {each["url"] for each in person.json("bookmarks", "suggestions")["suggestions"]}

    ann.run("bookmarks", "sync"), bob.run("bookmarks", "sync")
    stored = b"".join(path.read_bytes() for path in relay.home.rglob("*") if path.is_file())
    assert {each["name"]: each["held"] for each in relay.json("group", "members")["members"]}["ann"] >= 2
    assert b"Test group" in stored  # what the relay may know can be found this way
    for secret in ("Secret apiary", "bees.example", title("bees", 4), "posted-pages"):
        assert secret.encode() not in stored

    ann.start()
    with pytest.raises(OSError):
        request(ann.address + "/health")
    assert eventually(lambda: suggested(ann)) == {url("bees", n) for n in (3, 4, 5)}
    eventually(lambda: any(each["kind"] == "links" for each in ann.json("bookmarks", "sent")["sent"]))
    ann.stop()
    bob.run("bookmarks", "sync")
    assert suggested(bob) == {url("bees", 0), url("bees", 1)}
