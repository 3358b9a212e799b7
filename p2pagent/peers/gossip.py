"""Passing rosters from member to member."""

from contextlib import suppress

from p2pagent.network.changes import Card, Signed
from p2pagent.network.envelope import CLOCK_TOLERANCE, Header
from p2pagent.network.messages import RosterNews
from p2pagent.network.roster import Roster
from p2pagent.network.wire import PeerError, Reason, Refused
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node, listed_sender

ROSTER_BEHIND = {Reason.STRANGER, Reason.REMOVED, Reason.FORGED}  # what a peer with an old roster says


class Gossip:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._directory = node.directory
        node.handle(RosterNews, self._answer_news, identify=self._sender_by_news)

    async def gossip(self) -> None:
        """Compare rosters with one member of each group, which mends whatever an announcement missed."""
        world = self._node.world
        await world.run(self._node.store.forget_expired, world.clock() - CLOCK_TOLERANCE)
        for roster in await world.run(lambda: list(self._directory.rosters.values())):
            others = [m.card for m in roster.members.values() if m.card.id != self._node.id and m.card.address]
            if others:
                with suppress(PeerError):
                    await self.exchange_roster(Peer(world.random.choice(others), roster.group))

    async def exchange_roster(self, peer: Peer, whole: bool = False) -> None:
        """Swap digests, and the changes only if those differ or `whole` says that the peer lacks some."""
        run = self._node.world.run
        if (roster := await run(lambda: self._directory.rosters.get(peer.group))) is None:
            return
        try:
            news = await self._node.ask(peer, RosterNews(roster.digest, roster.changes if whole else ()), RosterNews)
            merged = await run(self._merge, peer.group, news.changes)
            behind = merged.digest != news.digest
        except Refused as refusal:
            if whole or refusal.reason not in ROSTER_BEHIND:
                raise
            behind = True
        if behind and not whole:
            await self.exchange_roster(peer, whole=True)

    def _merge(self, group: str, changes: tuple[Signed, ...]) -> Roster:
        with self._node.database.transaction():
            if (roster := self._directory.rosters.get(group)) is None:
                raise Refused(Reason.STRANGER)
            if (merged := roster.merged(changes)).digest != roster.digest:
                self._directory.save(merged)
            return merged

    def _sender_by_news(self, header: Header, news: RosterNews) -> Card:
        # The changes may be what admits the sender or replaces its key. If they do not, the refusal undoes the merge.
        before, merged = self._directory.rosters.get(header.group), self._merge(header.group, news.changes)
        has_left = header.sender not in merged.members and header.sender not in merged.removals
        return listed_sender(before if has_left else merged, header)

    def _answer_news(self, sender: Peer, news: RosterNews) -> RosterNews:
        roster = self._directory.rosters.get(sender.group)
        if roster is None:  # the news was of this agent's own removal
            return RosterNews(news.digest)
        return RosterNews(roster.digest, () if roster.digest == news.digest else roster.changes)
