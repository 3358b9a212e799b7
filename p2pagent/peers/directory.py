"""This agent's identity and groups, as the store has them now."""

from random import Random
from typing import NamedTuple

from p2pagent.errors import UserError
from p2pagent.network.changes import Card
from p2pagent.network.identity import Identity
from p2pagent.network.roster import Roster, decoded_roster
from p2pagent.network.wire import decode, encode
from p2pagent.storage.database import Database
from p2pagent.storage.peers import PeerStore


class Peer(NamedTuple):
    """A fellow member, and the group through which this agent talks to it."""

    card: Card
    group: str

    @property
    def id(self) -> str:
        return self.card.id


class Directory:
    """Other processes change the store too, so each question first checks that the rosters held are current."""

    def __init__(self, database: Database, random: Random) -> None:
        self._db = database
        self._store = PeerStore(database)
        if database.fact("identity") is None:
            with database.transaction():
                database.set_fact("identity", database.fact("identity") or encode(Identity.generate(random)))
        self._identity = decode(database.fact("identity"), Identity)
        self._digests: list[tuple[str, bytes]] = []
        self._rosters: dict[str, Roster] = {}
        self.id = self._identity.id

    def _refresh(self) -> None:
        if self._store.roster_digests() != self._digests:
            with self._db.transaction(write=False):
                digests = self._store.roster_digests()
                self._rosters = {group: decoded_roster(group, self._store.roster(group)) for group, _ in digests}
                self._identity = decode(self._db.fact("identity"), Identity)
                self._digests = digests

    @property
    def identity(self) -> Identity:
        self._refresh()
        return self._identity

    def replace_identity(self, identity: Identity) -> None:
        self._db.set_fact("identity", encode(identity))
        self._identity = identity

    @property
    def rosters(self) -> dict[str, Roster]:
        """The groups that this agent is a member of, by id, in the order joined."""
        self._refresh()
        return {group: roster for group, roster in self._rosters.items() if self.id in roster.members}

    def save(self, roster: Roster) -> None:
        self._store.save_roster(roster.group, roster.digest, roster.encoded)

    def peer(self, member: str) -> Peer | None:
        """The first group to list a member says what its keys are, so a later group cannot stand in for it."""
        if member == self.id or self._store.contact(member).paused:
            return None
        return next((Peer(r.members[member].card, r.group) for r in self.rosters.values() if member in r.members), None)

    def peers(self) -> dict[str, Peer]:
        """All whom this agent shares with: fellow members that it has not paused."""
        found: dict[str, Peer] = {}
        for roster in self.rosters.values():
            for member in roster.members.values():
                found.setdefault(member.card.id, Peer(member.card, roster.group))
        for member_id in (self.id, *self._store.paused()):
            found.pop(member_id, None)
        return found

    def share_a_group(self, *members: str) -> bool:
        return any(all(member in roster.members for member in members) for roster in self.rosters.values())

    def find_group(self, name: str | None) -> Roster:
        """By name or id, as a user typed it; with neither, the only group."""
        rosters = list(self.rosters.values())
        found = [r for r in rosters if name is None or name.casefold() in (r.name.casefold(), r.group)]
        if len(found) == 1:
            return found[0]
        if not rosters:
            raise UserError("This agent is in no group; use `group create` or `group join` first.")
        raise UserError(f"Name one group with --group: {', '.join(f'{r.name} ({r.group})' for r in rosters)}.")

    def find_member(self, name: str, roster: Roster | None = None) -> Card:
        """By name or id, as a user typed it, in one group or in all."""
        rosters = [roster] if roster else self.rosters.values()
        cards = [member.card for each in rosters for member in each.members.values()]
        found = {card.id: card for card in cards if card.id == name}
        found = found or {card.id: card for card in cards if card.name.casefold() == name.casefold()}
        if not found:
            raise UserError(f"No member is called {name!r}; `group members` lists them.")
        if len(found) > 1:
            raise UserError(f"Several members are called {name!r}; give one of the ids {', '.join(found)}.")
        return next(iter(found.values()))
