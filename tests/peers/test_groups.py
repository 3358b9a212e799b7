import asyncio
from itertools import permutations

import pytest
from msgspec.structs import replace

from p2pagent import UserError
from p2pagent.network.changes import Assign, DefineRoles, Entry, Signed, Update
from p2pagent.network.messages import AskRelated, Related
from p2pagent.network.roster import LONGEST_LEAP, Roster
from p2pagent.network.wire import Refused
from p2pagent.peers.invitation import Invitation
from tests.support.network import sums_of


def roster_of(agent):
    return next(iter(agent.node.directory.rosters.values()))


def names(agent):
    return {member.card.name for member in roster_of(agent).members.values()}


def ask(asker, answerer):
    return asyncio.run(asker.node.ask(asker.node.directory.peer(answerer.node.id), AskRelated(()), Related))


def gossip(network, *agents):
    for _ in range(12):
        for agent in agents:
            asyncio.run(agent.membership.groups.gossip())


@pytest.fixture
def two_administrators(network):
    a, member = network.group("a", "member")
    b = network.add("b")
    network.join(b, a.membership.groups.invite(roster_of(a).group, 60, admin=True))
    network.settle()
    return a, b, member, roster_of(a).group


def test_an_invitation_works_once_and_expires(network):
    a, b, c = (network.add(name) for name in "abc")
    group = network.found(a)
    text = str(a.membership.groups.invite(group, 60))
    invitation = Invitation.parse(f" {text[:50]}\n{text[50:]}\n")
    network.join(b, invitation)
    network.join(b, invitation)  # as after a lost answer
    with pytest.raises(UserError, match="already used"):
        network.join(c, invitation)
    late = a.membership.groups.invite(group, 60)
    network.now += 61
    with pytest.raises(UserError, match="expired"):
        network.join(c, late)
    assert names(a) == names(b) == {"a", "b"}
    with pytest.raises(UserError, match="not a whole invitation"):
        Invitation.parse(text[:-9])


def test_only_administrators_invite_and_remove(network):
    a, b, c = network.group("a", "b", "c")
    roster = roster_of(a)
    with pytest.raises(UserError, match="Only an administrator"):
        b.membership.groups.invite(roster.group, 60)
    forged = roster.signed(b.node.directory.identity, roster.removal_of(c.node.id))
    assert roster.merged([forged]).members == roster.members


def test_the_group_works_while_its_founder_is_away(network):
    a, b = network.group("a", "b")
    c = network.add("c")
    network.join(c, a.membership.groups.invite(roster_of(a).group, 60))
    network.down = {a.node.id}
    assert names(b) == {"a", "b"}
    c.node.post(c.node.directory.peer(b.node.id), AskRelated(()))
    network.settle()
    assert names(b) == {"a", "b", "c"}


def test_a_removal_sticks_against_concurrent_changes_in_any_order(network, two_administrators):
    a, b, member, group = two_administrators
    common = roster_of(a)
    a.membership.groups.remove(group, member.node.id)
    b.membership.groups.administer(group, Assign(member.node.id, ("staff",)))
    b.membership.groups.administer(group, common.admission_of(common.members[member.node.id].card, admin=True))
    member.membership.groups.announce(name="renamed")
    for order in permutations([a, b, member]):
        merged = Roster(group, [change for agent in order for change in roster_of(agent).changes])
        assert merged.members.keys() == {a.node.id, b.node.id}


def test_what_a_removed_administrator_did_unseen_is_void(network, two_administrators):
    a, b, member, group = two_administrators
    earlier, later = network.add("earlier"), network.add("later")
    network.join(earlier, b.membership.groups.invite(group, 60))
    network.settle()
    a.membership.groups.remove(group, b.node.id)
    network.join(later, b.membership.groups.invite(group, 60))
    asyncio.run(b.membership.courier.deliver(member.node.id))
    assert "later" in names(member)
    gossip(network, a, member, earlier)
    assert names(a) == names(member) == names(earlier) == {"a", "member", "earlier"}


def test_changes_still_count_after_those_that_a_removal_made_void(network):
    a, b = network.group("a", "b")
    group, before = roster_of(a).group, roster_of(a)
    for name in "xyz":
        b.membership.groups.announce(name=name)
    a.membership.groups.remove(group, b.node.id)
    merged = roster_of(a).merged(roster_of(b).changes)  # as from a member who had heard both
    assert len(merged.changes) == len(before.changes) + 4
    a.node.directory.save(merged)
    network.join(network.add("c"), a.membership.groups.invite(group, 60))
    assert names(a) == {"a", "c"}


def test_one_who_leaves_with_an_old_roster_undoes_nothing(network):
    a, removed, rekeyed, laptop = network.group("a", "removed", "rekeyed", "laptop")
    group, network.down = roster_of(a).group, {laptop.node.id}
    a.membership.groups.administer(group, DefineRoles({"staff": ()}))
    a.membership.groups.administer(group, Assign(laptop.node.id, ("staff",)))
    network.settle()
    rekeyed.membership.groups.replace_keys()
    network.settle()
    a.membership.groups.remove(group, removed.node.id)
    network.down = set()
    asyncio.run(laptop.membership.groups.leave(group))
    assert names(a) == {"a", "rekeyed"}
    assert ask(rekeyed, a) == Related()


def test_a_member_cannot_undo_its_removal_by_voiding_its_own_earlier_changes(network):
    a, b = network.group("a", "b")
    start, identity = roster_of(a), b.node.directory.identity
    card, clock = start.members[b.node.id].card, start.changes[-1].entry.clock
    leaps = [Entry(start.group, b.node.id, clock + n * LONGEST_LEAP, Update(card)) for n in range(1, 20)]
    a.node.directory.save(start.merged(Signed.by(identity, entry) for entry in leaps))
    a.membership.groups.remove(start.group, b.node.id)
    assert roster_of(a).changes[-1].entry.clock > 19 * LONGEST_LEAP
    backdated = start.signed(identity, Update(replace(card, key=identity.with_new_keys(network.random).key)))
    assert roster_of(a).merged([backdated]).members.keys() == {a.node.id}


def test_a_removed_member_is_refused_until_it_is_invited_again(network):
    a, b = network.group("a", "b")
    group = roster_of(a).group
    a.membership.groups.remove(group, b.node.id)
    with pytest.raises(Refused, match="removed"):
        ask(b, a)
    network.join(b, a.membership.groups.invite(group, 60))
    assert ask(b, a) == Related()


def test_a_member_leaves_and_can_be_invited_again(network):
    a, b, away = network.group("a", "b", "away")
    group, network.down = roster_of(a).group, {away.node.id}
    network.walk("r", [(a, "1"), (b, "2"), (a, "3")], after_each=network.settle)
    assert ("1", "2") in sums_of(a) and ("2", "3") in sums_of(b)
    asyncio.run(b.membership.groups.leave(group))
    assert (names(a), b.node.directory.rosters) == ({"a", "away"}, {})
    assert ("1", "2") not in sums_of(a) and not sums_of(b)
    network.down = set()
    gossip(network, away)
    assert names(away) == {"a", "away"}
    network.join(b, a.membership.groups.invite(group, 60))
    assert ask(b, a) == Related()


def test_leaving_needs_a_hearer_and_an_administrator_who_stays(network):
    a, b, c = network.group("a", "b", "c")
    group, network.down = roster_of(a).group, {a.node.id, c.node.id}
    with pytest.raises(UserError, match="No member of Group can be reached"):
        asyncio.run(b.membership.groups.leave(group))
    with pytest.raises(UserError, match="would have no administrator"):
        asyncio.run(a.membership.groups.leave(group))
    network.down = {c.node.id}
    asyncio.run(a.membership.groups.leave(group, force=True))
    assert names(b) == {"b", "c"}  # whom the founder admitted


def test_keys_can_be_replaced(network):
    a, b = network.group("a", "b")
    old = b.node.directory.identity
    a.node.post(a.node.directory.peer(b.node.id), AskRelated(()))
    b.membership.groups.replace_keys()
    network.settle()
    assert ask(a, b) == ask(b, a) == Related()
    b.node.directory.replace_identity(old)
    with pytest.raises(Refused, match="forged"):
        ask(b, a)


def test_a_paused_member_is_refused(network):
    a, b = network.group("a", "b")
    a.membership.groups.pause(b.node.id, True)
    with pytest.raises(Refused, match="denied"):
        ask(b, a)
    with pytest.raises(UserError, match="this agent itself"):
        a.membership.groups.pause(a.node.id, True)


def test_roles_must_not_form_a_cycle(network):
    (a,) = network.group("a")
    with pytest.raises(UserError):
        a.membership.groups.administer(roster_of(a).group, DefineRoles({"x": ("y",), "y": ("x",)}))


def test_the_outbox_delivers_once_through_loss_and_waits_for_no_dead_peer(network):
    a, dead, alive = network.group("a", "dead", "alive")
    heard = []
    alive.node.handle(AskRelated, lambda _, message: heard.append(message.count))
    for count in range(1, 21):
        for peer in a.node.directory.peers().values():
            a.node.post(peer, AskRelated((), count))
    network.down, network.loss = {dead.node.id}, 0.4
    network.settle()
    assert heard == list(range(1, 21))
    assert a.node.store.waiting() == {dead.node.id: 20}
