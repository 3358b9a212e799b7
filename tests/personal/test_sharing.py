import pytest

from p2pagent import UserError
from p2pagent.personal import answering, roles
from tests.personal.lab import url


def seen(owner, member):
    return {folder.folder: [link.url for link in folder.bookmarks] for folder in owner.seen_by(member)}


def organise(lab, change, *arguments):
    founder = lab.people[0]
    change(founder.membership.groups, founder.agent.node.directory.find_group(None), *arguments)
    founder.converse(founder.membership.flush())


def test_the_preview_is_what_the_member_gets(lab):
    ann, bob, _ = lab.people
    bob.add("file:///home/bob/notes.txt", "Hobbies/Apiary")
    bob.add("https://bob:secret@wiki.example/bees", "Hobbies/Apiary")
    bob.share("Apiary"), bob.share(url=url("bees", 2), member="ann", allow=False), bob.share(url=url("stars", 4))
    assert seen(bob, "ann") == {
        ("Apiary",): [*(url("bees", n) for n in range(3, 7)), "https://wiki.example/bees"],
        (): [url("stars", 4)],
    }
    assert sorted(ann.browse("bob"), key=str) == sorted(bob.seen_by("ann"), key=str)
    assert {each for line in bob.sent("ann") for each in line.urls} == {u for f in seen(bob, "ann").values() for u in f}
    assert url("bees", 2) in seen(bob, "cy")["Apiary",]


def test_folders_of_one_name_stay_apart_when_their_parents_are_hidden(lab):
    bob = lab.people[1]
    bob.keep("A/Notes", "bread", [1]), bob.keep("B/Notes", "bread", [2])
    bob.share("A/Notes"), bob.share("B/Notes")
    assert seen(bob, "ann") == {("Notes",): [url("bread", 1)], ("Notes (2)",): [url("bread", 2)]}


def test_rules_pass_down_the_roles_and_follow_the_roster(lab):
    _, bob, cy = lab.people
    organise(lab, roles.define_role, "researcher", [])
    organise(lab, roles.define_role, "student", ["Researcher"])
    bob.share("Hobbies", role="researcher"), bob.share("Astronomy", role="student", allow=False)
    assert seen(bob, "cy") == {}
    organise(lab, roles.assign_roles, cy.id, ["student"])
    assert set(seen(bob, "cy")) == {("Hobbies",), ("Hobbies", "Apiary")}
    with pytest.raises(UserError, match="within itself"):
        organise(lab, roles.define_role, "researcher", ["student"])
    with pytest.raises(UserError, match="still used by cy"):
        organise(lab, roles.remove_role, "student")
    with pytest.raises(UserError, match="Only an administrator"):
        roles.assign_roles(cy.membership.groups, cy.agent.node.directory.find_group(None), cy.id, ["researcher"])


def test_rules_follow_a_renamed_folder_and_a_moved_link(lab):
    bob = lab.people[1]
    bob.share("Hobbies"), bob.share(url=url("bees", 2), allow=False), bob.share("Astronomy", allow=False)
    bob.move_folder("Astronomy", "Hobbies/Night"), bob.move(url("bees", 2), "Hobbies")
    assert seen(bob, "ann") == {("Hobbies",): [], ("Hobbies", "Apiary"): [url("bees", n) for n in range(3, 7)]}


def test_a_member_with_the_right_adds_links_and_the_owner_can_undo_it(lab):
    ann, bob, cy = lab.people
    bob.share("Apiary"), bob.share("Apiary", member="ann", right="modify")
    for giver, folder in ((cy, "Apiary"), (ann, "Hobbies/Astronomy"), (ann, "Missing")):
        with pytest.raises(UserError, match="no folder"):
            giver.give("bob", folder, url("bees", 30))
    ann.give("bob", "Apiary", url("bees", 30), "New"), ann.give("bob", "Apiary", url("bees", 30))
    bob.keep("Hobbies/Apiary", "bees", [31])
    assert [link.url for link in bob.links("Apiary")][-3:] == [url("bees", n) for n in (6, 30, 31)]
    (action,) = [action for action in bob.agent.journal.history() if action.member]
    assert action.label == "ann added “New” to Hobbies/Apiary"
    bob.undo(action.id)
    assert [link.url for link in bob.links("Apiary")][-2:] == [url("bees", n) for n in (6, 31)]


def test_an_addition_waits_while_the_owner_is_away(lab):
    ann, bob, _ = lab.people
    bob.share("Apiary", right="modify")
    lab.network.away.add("bob")
    assert "outbox" in ann.give("bob", "Apiary", url("bees", 30))
    lab.network.away.clear()
    ann.sync()
    assert bob.links("Apiary")[-1].url == url("bees", 30)


def test_additions_are_limited(lab, monkeypatch):
    ann, bob, _ = lab.people
    monkeypatch.setattr(answering, "ADDITIONS_A_DAY", 1)
    bob.share("Apiary", right="modify"), ann.give("bob", "Apiary", url("bees", 30))
    with pytest.raises(UserError):
        ann.give("bob", "Apiary", url("bees", 31))


def test_denying_changes_leaves_reading_alone(lab):
    bob = lab.people[1]
    bob.share("Apiary", right="modify")
    bob.share("Apiary", right="modify", allow=False)
    assert [(f.folder, f.writable) for f in bob.seen_by("ann")] == [(("Apiary",), False)]


def test_denying_changes_never_lifts_a_denial_of_reading(lab):
    bob = lab.people[1]
    bob.share("Hobbies"), bob.share("Hobbies", member="ann", allow=False)
    bob.share("Hobbies", member="ann", right="modify", allow=False)
    assert bob.seen_by("ann") == []


def test_a_blank_name_shares_nothing(lab):
    bob = lab.people[1]
    for attempt in ({"folder": ""}, {"folder": "Apiary", "member": ""}, {"folder": "Apiary", "role": ""}):
        with pytest.raises(UserError):
            bob.share(**attempt)
    assert bob.rules() == []


def test_members_under_the_same_rules_share_one_classifier(lab):
    ann, bob, cy = lab.people
    models, views = bob.agent.models, bob.agent.views
    bob.share("Hobbies")
    assert models.of(views.of(ann.id)) is models.of(views.of(cy.id))
    bob.share("Apiary", member="cy", allow=False)
    assert models.of(views.of(ann.id)) is not models.of(views.of(cy.id))
