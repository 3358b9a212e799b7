"""Setting access rules, and saying them in words."""

from collections.abc import Sequence
from typing import NamedTuple

from p2pagent.errors import UserError
from p2pagent.folders.access import Audience, Grant
from p2pagent.folders.document import path_text
from p2pagent.peers.directory import Directory
from p2pagent.personal.collection import Collection
from p2pagent.personal.editor import Editor, kept_link
from p2pagent.personal.roles import find_role
from p2pagent.personal.wording import named


class Target(NamedTuple):
    """What a rule is on: some links or, if there are none, the folder."""

    folder: int | None = None
    links: Sequence[int] = ()


class Sharing:
    def __init__(self, collection: Collection, editor: Editor, directory: Directory) -> None:
        self._collection, self._editor, self._directory = collection, editor, directory

    def audience(self, member: str | None = None, role: str | None = None, group: str | None = None) -> Audience:
        """From names as a user typed them. With neither a member nor a role, the whole group."""
        if member is not None and role is not None:
            raise UserError("Name either a member or a role, not both.")
        if member is not None:
            return Audience("member", name=self._directory.find_member(member).id)
        roster = self._directory.find_group(group)
        if role is None:
            return Audience("group", roster.group)
        return Audience("role", roster.group, find_role(roster, role))

    def audiences(self) -> list[Audience]:
        """All that a rule can be for: groups, then roles, then members."""
        rosters = self._directory.rosters.values()
        peers = sorted(self._directory.peers().values(), key=lambda peer: peer.card.name.casefold())
        return [
            *(Audience("group", roster.group) for roster in rosters),
            *(Audience("role", roster.group, role) for roster in rosters for role in roster.role_parents),
            *(Audience("member", name=peer.id) for peer in peers),
        ]

    def set(self, target: Target, grant: Grant) -> str:
        return self._editor.set_rule(*target, grant, f"{self._target_name(target)}: {self.describe(grant)}")

    def clear(self, target: Target, audience: Audience | None) -> str:
        whose = "rules" if audience is None else f"rule for {self.name(audience)}"
        return self._editor.clear_rules(*target, audience, f"{self._target_name(target)}: removed the {whose}")

    def describe(self, grant: Grant) -> str:
        verb = "read" if grant.right == "read" else "read and add links" if grant.allow else "add links"
        return f"{self.name(grant.audience)} {'may' if grant.allow else 'may not'} {verb}"

    def name(self, audience: Audience) -> str:
        rosters = self._directory.rosters
        if audience.kind == "member":
            cards = (r.members[audience.name].card for r in rosters.values() if audience.name in r.members)
            return next((card.name for card in cards), "a former member")
        group = rosters[audience.group].name if audience.group in rosters else "a former group"
        if audience.kind == "group":
            return f"everyone in {group}"
        return f"the role {audience.name}" + f" in {group}" * (len(rosters) != 1)

    def _target_name(self, target: Target) -> str:
        collection = self._collection.current()
        if target.links:
            return named(kept_link(collection, target.links[0]).document)
        if target.folder is None or target.folder not in collection.paths:
            raise UserError("That folder is gone.")
        return path_text(collection.paths[target.folder]) if target.folder else "All bookmarks"
