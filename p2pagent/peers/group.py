"""Founding, joining, changing and leaving groups."""

import asyncio
import hashlib
from typing import Any

import msgspec

from p2pagent.errors import UserError
from p2pagent.network.changes import Card, Change, Found, Kind, Leave, Update
from p2pagent.network.envelope import Header
from p2pagent.network.messages import Join, RosterNews
from p2pagent.network.roster import Roster
from p2pagent.network.wire import PeerError, Reason, Refused
from p2pagent.peers.directory import Peer
from p2pagent.peers.gossip import Gossip
from p2pagent.peers.invitation import Invitation
from p2pagent.peers.node import Node
from p2pagent.settings.serving import Serving


class Groups(Gossip):
    def __init__(self, node: Node, serving: Serving, open_port: bool = True) -> None:
        super().__init__(node)
        self._serving = serving
        self._open_port = open_port
        node.handle(Join, self._admit, identify=self._newcomer)

    def card(self, kind: Kind, name: str = "") -> Card:
        """This agent's card according to its settings."""
        identity, serving = self._directory.identity, self._serving
        pin = None
        if serving.self_signed:
            from p2pagent.network.certificate import fingerprint

            pin = fingerprint(self.certificate())
        name = _checked_name(serving.name or name or f"agent {identity.id[:6]}")
        site = serving.site_url.rstrip("/")
        # `serve --port` may have chosen another port than the settings of this command name.
        port = self._node.database.fact("served_port", serving.port)
        address = msgspec.structs.replace(serving, port=port).reached_at if self._open_port else ""
        return Card(identity.id, identity.key, identity.encryption_key, name, kind, address, pin, site)

    def certificate(self) -> bytes:
        from p2pagent.network.certificate import generate

        database = self._node.database
        with database.transaction():
            if database.fact("certificate") is None:
                database.set_fact("certificate", generate())
            return bytes(database.fact("certificate"))

    def create(self, name: str, card: Card) -> Roster:
        with self._node.database.transaction():
            if any(roster.name == name.strip() for roster in self._directory.rosters.values()):
                raise UserError(f"This agent is already in a group called {name!r}.")
            founding = Found(_checked_name(name), self._node.world.random.randbytes(16), card)
            roster = Roster.found(self._directory.identity, founding)
            self._directory.save(roster)
        return roster

    def invite(self, group: str, seconds: float, admin: bool = False) -> Invitation:
        world, roster = self._node.world, self._administered(group)
        if not roster.members[self._node.id].card.address:
            raise UserError("A newcomer must reach its inviter, and this agent has no open port.")
        secret = world.random.randbytes(16)
        self._node.store.add_invitation(hashlib.sha256(secret).digest(), group, admin, world.clock() + seconds)
        return Invitation(group, secret, roster.members[self._node.id].card)

    async def join(self, invitation: Invitation, card: Card) -> Roster:
        if invitation.inviter.id == card.id:
            raise UserError("This invitation was made by this very agent; use it in the newcomer's home.")
        inviter = Peer(invitation.inviter, invitation.group)
        try:
            news = await self._node.ask(inviter, Join(invitation.secret, card), RosterNews)
            roster = Roster(invitation.group, news.changes)
        except PeerError as error:
            if isinstance(error, Refused) and error.reason == Reason.DENIED:
                raise UserError("This invitation has expired or was already used; ask for a new one.") from None
            raise UserError(f"Cannot join through {inviter.card.name}, which must be serving: {error}.") from None
        if card.id not in roster.members:
            raise UserError(f"{inviter.card.name} answered with a roster that does not list this agent.")
        await self._node.world.run(self._directory.save, roster)
        return roster

    def remove(self, group: str, member: str) -> None:
        with self._node.database.transaction():
            if member == self._node.id:
                raise UserError("An administrator cannot remove itself; use `group leave`.")
            self.administer(group, self._administered(group).removal_of(member))

    async def leave(self, group: str, force: bool = False) -> None:
        """Nothing is sent within a group once it is left, so some member must hear of it now, and tell the rest."""
        run = self._node.world.run
        roster, identity = await run(lambda: (self._directory.rosters[group], self._directory.identity))
        left = roster.merged([roster.signed(identity, Leave())])
        others, news = left.members.values(), RosterNews(left.digest, left.changes)
        if others and roster.members[self._node.id].admin and not (force or any(other.admin for other in others)):
            raise UserError(f"{roster.name} would have no administrator; invite one with --admin, or use --force.")

        async def has_heard(member: Card) -> bool:
            try:
                await self._node.ask(Peer(member, group), news, RosterNews)
            except PeerError as error:
                return isinstance(error, Refused) and error.reason in (Reason.STRANGER, Reason.REMOVED)
            return True

        heard = await asyncio.gather(*(has_heard(other.card) for other in others if other.card.address))
        if others and not (force or any(heard)):
            raise UserError(f"No member of {roster.name} can be reached; try again, or leave unheard with --force.")
        await run(self._directory.save, left)

    def administer(self, group: str, change: Change) -> Roster:
        """Make a change that only an administrator may make, and tell the other members."""
        with self._node.database.transaction():
            return self._publish(self._administered(group), change)

    def announce(self, **fields: Any) -> None:
        """Bring this agent's card in each group up to date with its settings, or change the given fields."""
        with self._node.database.transaction():
            for roster in self._directory.rosters.values():
                old = roster.members[self._node.id].card
                new = msgspec.structs.replace(old, **fields) if fields else self.card(old.kind, old.name)
                if new != old:
                    self._publish(roster, Update(new))

    def replace_keys(self) -> None:
        with self._node.database.transaction():
            renewed = self._directory.identity.with_new_keys(self._node.world.random)
            self.announce(key=renewed.key, encryption_key=renewed.encryption_key)  # signed with the old key
            self._directory.replace_identity(renewed)

    def pause(self, member: str, paused: bool) -> None:
        if member == self._node.id:
            raise UserError("That is this agent itself; name another member.")
        with self._node.database.transaction():
            self._node.store.save_contact(member, self._node.store.contact(member)._replace(paused=paused))

    def _administered(self, group: str) -> Roster:
        roster = self._directory.rosters[group]
        if not roster.members[self._node.id].admin:
            raise UserError(f"Only an administrator of {roster.name} may do that.")
        return roster

    def _publish(self, roster: Roster, change: Change) -> Roster:
        signed = roster.signed(self._directory.identity, change)
        changed = roster.merged([signed])
        if signed not in changed.changes:
            raise UserError(f"The roster of {roster.name} cannot take that change.")
        self._directory.save(changed)
        for member in roster.members:
            if member != self._node.id and member in changed.members:
                self._node.post(Peer(changed.members[member].card, roster.group), RosterNews(changed.digest, (signed,)))
        return changed

    def _newcomer(self, header: Header, join: Join) -> Card:
        if join.card.id != header.sender or header.group not in self._directory.rosters:
            raise Refused(Reason.DENIED)
        return join.card

    def _admit(self, sender: Peer, join: Join) -> RosterNews:
        store, roster = self._node.store, self._directory.rosters[sender.group]
        secret_hash = hashlib.sha256(join.secret).digest()
        if (invitation := store.invitation(secret_hash, sender.group, self._node.world.clock())) is None:
            raise Refused(Reason.DENIED)
        admin, used_by = invitation
        member = roster.members.get(sender.id)
        if member is None and used_by is None:
            roster = self.administer(sender.group, roster.admission_of(join.card, admin))
        elif member is None or member.card.key != join.card.key or used_by not in (None, sender.id):
            raise Refused(Reason.DENIED)  # only a newcomer whose first answer was lost may ask again
        store.use_invitation(secret_hash, sender.id)
        return RosterNews(roster.digest, roster.changes)


def _checked_name(name: str) -> str:
    if not (0 < len(name.strip()) <= 100 and name.isprintable()):
        raise UserError("A name must have between 1 and 100 printable characters.")
    return name.strip()
