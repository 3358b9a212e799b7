"""The organisation model that a roster carries. Only administrators change it."""

from collections.abc import Sequence

from p2pagent.errors import UserError
from p2pagent.network.changes import MAX_ROLES, Assign, DefineRoles
from p2pagent.network.roster import Roster, is_acyclic
from p2pagent.peers.group import Groups


def find_role(roster: Roster, name: str) -> str:
    for role in roster.role_parents:
        if role.casefold() == name.strip().casefold():
            return role
    raise UserError(f"{roster.name} has no role called {name!r}; `roles list` shows those it has.")


def define_role(groups: Groups, roster: Roster, name: str, within: Sequence[str]) -> None:
    """Whoever has this role also has those that it is within."""
    name = next((role for role in roster.role_parents if role.casefold() == name.strip().casefold()), name.strip())
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise UserError("A role's name must have between 1 and 100 printable characters.")
    parents = roster.role_parents | {name: tuple(dict.fromkeys(find_role(roster, each) for each in within))}
    if len(parents) > MAX_ROLES:
        raise UserError(f"A group may have at most {MAX_ROLES} roles.")
    if not is_acyclic(parents):
        raise UserError(f"The role {name} would lie within itself.")
    groups.administer(roster.group, DefineRoles(parents))


def remove_role(groups: Groups, roster: Roster, name: str) -> None:
    """Only an unused role can go: members' denials for it would otherwise lapse unnoticed."""
    role = find_role(roster, name)
    users = [member.card.name for member in roster.members.values() if role in member.roles]
    users += [other for other, parents in roster.role_parents.items() if role in parents]
    if users:
        raise UserError(f"The role {role} is still used by {', '.join(users)}.")
    groups.administer(
        roster.group, DefineRoles({key: each for key, each in roster.role_parents.items() if key != role})
    )


def assign_roles(groups: Groups, roster: Roster, member: str, names: Sequence[str]) -> None:
    groups.administer(roster.group, Assign(member, tuple(dict.fromkeys(find_role(roster, name) for name in names))))
