from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from p2pagent.cli.group import group_option, open_session
from p2pagent.cli.output import json_option, print_json, print_table, say

if TYPE_CHECKING:
    from p2pagent.network.roster import Roster
    from p2pagent.peers.membership import Membership


@contextmanager
def _administering(group_name: str | None) -> Iterator[tuple["Membership", "Roster"]]:
    session = open_session()
    yield session.membership, session.membership.node.directory.find_group(group_name)
    session.converse(session.membership.flush())


@click.group()
def roles() -> None:
    """A group's organisational roles, which folders can be shared with."""


@roles.command("list")
@group_option
@json_option
def list_(group_name: str | None, as_json: bool) -> None:
    """List the roles and who was given each."""
    roster = open_session().membership.node.directory.find_group(group_name)
    listed = [
        (role, within, [member.card.name for member in roster.members.values() if role in member.roles])
        for role, within in roster.role_parents.items()
    ]
    if as_json:
        print_json({"roles": [{"role": role, "within": within, "members": names} for role, within, names in listed]})
    elif listed:
        print_table(["role", "within", "members"], [(r, ", ".join(w), ", ".join(names)) for r, w, names in listed])
    else:
        say(f"{roster.name} has no roles; an administrator makes one with `roles define`.")


@roles.command()
@click.argument("role")
@click.option("--within", metavar="ROLE", multiple=True, help="A wider role, whose rules apply too. May be repeated.")
@group_option
def define(role: str, within: tuple[str, ...], group_name: str | None) -> None:
    """Create a role, or change what it is within."""
    from p2pagent.personal.roles import define_role

    with _administering(group_name) as (membership, roster):
        define_role(membership.groups, roster, role, within)
    say(f"Defined {role}.")


@roles.command()
@click.argument("role")
@group_option
def remove(role: str, group_name: str | None) -> None:
    """Remove a role that no one has."""
    from p2pagent.personal.roles import remove_role

    with _administering(group_name) as (membership, roster):
        remove_role(membership.groups, roster, role)
    say(f"Removed {role}.")


@roles.command()
@click.argument("member")
@click.argument("names", metavar="[ROLE]...", nargs=-1)
@group_option
def assign(member: str, names: tuple[str, ...], group_name: str | None) -> None:
    """Give a member these roles, in place of those it had."""
    from p2pagent.personal.roles import assign_roles

    with _administering(group_name) as (membership, roster):
        card = membership.node.directory.find_member(member, roster)
        assign_roles(membership.groups, roster, card.id, names)
    say(f"{card.name} now has {', '.join(names) or 'no role'}.")


COMMANDS = [roles]
