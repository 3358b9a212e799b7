"""Who may read or modify a folder or bookmark: CoWing's roles, with positive and negative rules.

A denial holds unless one permission is at least as near on both trees, the folders' and the roles', and nearer on
one of them. So wherever two rules cannot be ranked, the answer is no.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

Right: TypeAlias = Literal["read", "modify"]


class Audience(NamedTuple):
    kind: Literal["group", "role", "member"]
    group: str = ""
    name: str = ""  # of the role, or the member's id


class Grant(NamedTuple):
    audience: Audience
    right: Right = "read"
    allow: bool = True


# The audiences that one member is in, each with the wider audiences that take it in.
Standing: TypeAlias = Mapping[Audience, frozenset[Audience]]


class Position(NamedTuple):
    """A member's place in one group's organisation."""

    group: str
    roles: Sequence[str]
    parents: Mapping[str, Sequence[str]]


def standing(member: str, positions: Iterable[Position]) -> Standing:
    wider: dict[Audience, frozenset[Audience]] = {}
    for group, roles, parents in positions:
        everyone = Audience("group", group)
        wider[everyone] = frozenset()
        for role in {*roles, *inherited(roles, parents)}:
            above = [Audience("role", group, name) for name in inherited([role], parents)]
            wider[Audience("role", group, role)] = frozenset([everyone, *above])
    return {**wider, Audience("member", name=member): frozenset(wider)}


def inherited(roles: Iterable[str], parents: Mapping[str, Sequence[str]]) -> set[str]:
    found: set[str] = set()
    waiting = list(roles)
    while waiting:
        new = set(parents.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def permits(right: Right, chain: Sequence[Iterable[Grant]], member: Standing) -> bool:
    """`chain` holds the rules on the object itself, then those on each folder above it."""
    rules = [(far, grant) for far, grants in enumerate(chain) for grant in grants if grant.audience in member]
    allowing = [(far, g.audience) for far, g in rules if g.allow and (right == "read" or g.right == "modify")]
    denying = [(far, g.audience) for far, g in rules if not g.allow and (right == "modify" or g.right == "read")]

    def overrules(allow: tuple[int, Audience], deny: tuple[int, Audience]) -> bool:
        return allow != deny and allow[0] <= deny[0] and (allow[1] == deny[1] or deny[1] in member[allow[1]])

    return bool(allowing) and all(any(overrules(allow, deny) for allow in allowing) for deny in denying)


def replacing(before: Iterable[Grant], new: Grant) -> list[Grant]:
    """One audience's rules on one object, once a new one is added. The new one wins only where they disagree."""
    if new.right == "modify" and not new.allow:  # says nothing about reading
        reading = [old._replace(right="read") for old in before if old.allow or old.right == "read"]
        return [*reading, new]
    if new.right == "read" and new.allow:  # takes back a right to modify, but not a denial of it
        return [*(old for old in before if old.right == "modify" and not old.allow), new]
    return [new]
