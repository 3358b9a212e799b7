"""Whatever the rules, what Eve may not read is in nothing that she is sent, and changes nothing that she is sent.

Envelopes are sealed, so these look at what she finds when she opens them.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from p2pagent import UserError
from p2pagent.network import envelope
from p2pagent.personal import roles
from tests.personal.lab import TOPICS, Lab, title

# From the narrowest audience that Eve is in to the widest. The last two are not hers.
AUDIENCES = [{"member": "eve"}, {"role": "student"}, {"role": "staff"}, {}, {"member": "other"}, {"role": "guest"}]
EVES = 4
HELD = "SELECT envelope FROM mail WHERE sender = ? AND recipient = ? ORDER BY position"


class Thing(NamedTuple):
    parent: int | None
    topic: str
    rules: dict  # audience -> (allow, right)


@st.composite
def collections(draw):
    audience, topic = st.integers(0, len(AUDIENCES) - 1), st.sampled_from(sorted(TOPICS))
    allow, right = st.sampled_from([True, True, False]), st.sampled_from(["read", "modify"])
    on_folder = st.dictionaries(audience, st.tuples(allow, right), max_size=2)
    on_link = st.dictionaries(audience, st.tuples(st.booleans(), st.just("read")), max_size=1)
    folders = []
    for at in range(draw(st.integers(2, 5))):
        folders.append(Thing(draw(st.sampled_from([None, *range(at)])), draw(topic), draw(on_folder)))
    links = st.builds(Thing, st.integers(0, len(folders) - 1), topic, on_link)
    return folders, draw(st.lists(links, min_size=4, max_size=12))


def eve_may_read(thing, folders):
    """The documented rule, worked out here on its own for Eve's single line of roles."""
    allows, denials, distance = [], [], 0
    while thing:
        for width, (allow, right) in thing.rules.items():
            if width < EVES and (allow or right == "read"):
                (allows if allow else denials).append((distance, width))
        thing, distance = None if thing.parent is None else folders[thing.parent], distance + 1
    return bool(allows) and all(any(a != d and a[0] <= d[0] and a[1] <= d[1] for a in allows) for d in denials)


def sent_to_eve(folders, links, *, without_secrets=False, shared_before=False, by_post=False):
    """All the plaintext that Eve gets from the owner while both ask, answer, browse and add."""
    with Lab(["owner", "eve", "other"], pull="always", ask="everyone") as lab:
        owner, eve, _ = lab.people
        for change, *arguments in [
            (roles.define_role, "staff", []),
            (roles.define_role, "student", ["staff"]),
            (roles.define_role, "guest", []),
            (roles.assign_roles, eve.id, ["student"]),
        ]:
            change(owner.membership.groups, owner.agent.node.directory.find_group(None), *arguments)
        owner.converse(owner.membership.flush())
        for topic in TOPICS:
            eve.keep(topic, topic, range(4))
        eve.share("/")

        paths, rules = [], []
        for at, folder in enumerate(folders):
            name = f"{folder.topic} folder{at}x" if eve_may_read(folder, folders) or not without_secrets else f"_{at}"
            paths.append((*(() if folder.parent is None else paths[folder.parent]), name))
            owner.add_folder(paths[at])
            rules += [({"folder": paths[at]}, *rule) for rule in folder.rules.items()]
        for at, link in enumerate(links):
            if eve_may_read(link, folders) or not without_secrets:
                mark, address = f"link{at}x", f"https://{link.topic}.example/link{at}x"
                owner.add(address, paths[link.parent], f"{title(link.topic, at)} {mark}", f"on {mark}", [f"key{mark}"])
                rules += [({"url": address}, *rule) for rule in link.rules.items()]
        if not without_secrets:  # Eve's own links, kept privately: the strongest pull on any answer
            owner.keep("Unshared", "bees", range(4))
            owner.delete("https://bees.example/0")
            owner.share("Unshared", member="eve", allow=False)
        else:
            owner.add_folder("Unshared"), owner.share("Unshared", member="eve", allow=False)
        for target, audience, (allow, right) in rules:
            owner.share(**target, **AUDIENCES[audience], allow=allow, right=right)
        if shared_before:
            for at in range(len(folders)):
                owner.share(paths[at], member="eve")
            owner.agent.learn()
            for _ in folders:
                owner.undo()

        if by_post:
            for person in (owner, eve):
                person.membership.groups.announce(address="")
                person.converse(person.membership.flush())
            eve.sync(), owner.sync()
            held = [mail for person in lab.people for mail in person.agent.node.database.rows(HELD, owner.id, eve.id)]
            opened = [envelope.parse(sealed).open(eve.agent.node.directory.identity) for (sealed,) in held]
            return [re.sub(rb"(?s)name\xc4\x10.{16}", b"a random name", body) for body in opened]

        lab.opened.clear()
        eve.sync(), owner.sync()
        for folder in eve.browse("owner"):
            with suppress(UserError):
                eve.give("owner", folder.folder, "https://bees.example/0")
        owner.sync(), eve.sync()
        return [body for sender, recipient, body in lab.opened if (sender, recipient) == ("owner", "eve")]


def check(folders, links, shared_before, by_post=False):
    sent = sent_to_eve(folders, links, shared_before=shared_before, by_post=by_post)
    everything = b"".join(sent)
    assert b"Unshared" not in everything
    for at, link in enumerate(links):
        assert (f"link{at}x".encode() in everything) == eve_may_read(link, folders)
    for at, folder in enumerate(folders):
        assert eve_may_read(folder, folders) or f"folder{at}x".encode() not in everything
    assert sent == sent_to_eve(folders, links, without_secrets=True, by_post=by_post)


@pytest.mark.slow
@settings(max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(collections(), st.booleans())
def test_what_eve_may_not_read_neither_shows_nor_matters(collection, shared_before):
    check(*collection, shared_before)


@pytest.mark.slow
@settings(max_examples=20, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(collections(), st.booleans())
def test_nor_does_it_by_post(collection, shared_before):
    check(*collection, shared_before, by_post=True)


def test_one_such_collection():
    folders = [
        Thing(None, "stars", {}),
        Thing(0, "bees", {3: (True, "modify")}),
        Thing(1, "bees", {1: (False, "read")}),
    ]
    links = [Thing(1, "bees", {}), Thing(1, "bees", {0: (False, "read")}), Thing(2, "bees", {}), Thing(0, "stars", {})]
    check(folders, [*links, Thing(0, "bread", {2: (True, "read")})], shared_before=True)


def test_a_hidden_link_does_not_make_its_folder_ask():
    folders = [Thing(None, "stars", {3: (True, "read")}), Thing(0, "bees", {})]
    check(folders, [Thing(0, "stars", {0: (False, "read")}), Thing(1, "bees", {})], shared_before=False)
