"""Questions to members on the public's behalf: answered from memory where possible, and never past an allowance."""

from collections import Counter
from typing import Any

from aiohttp import web

from p2pagent.network.addresses import network_of
from p2pagent.network.wire import Message, PeerError, encode
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.settings.section import MINUTE
from p2pagent.web.clients import Clients

_NETWORK_SHARE = 1 / 3  # of the allowance, so that one crawler cannot use it all
_KEPT_SECONDS = 10  # so that what a member withdraws soon goes from here too


class PublicAsking:
    def __init__(self, node: Node, clients: Clients, per_minute: int) -> None:
        self._node, self._clients, self._per_minute = node, clients, per_minute
        self._minute, self._spent = 0.0, Counter[str]()
        self._period, self._answers = 0.0, dict[tuple[str, bytes], Message]()

    async def ask(self, request: web.Request, peer: Peer, question: Message, answer: Any) -> Message:
        now, key = self._node.world.clock(), (peer.id, encode(question))
        if now // _KEPT_SECONDS != self._period:
            self._period, self._answers = now // _KEPT_SECONDS, {}
        if now // MINUTE != self._minute:
            self._minute, self._spent = now // MINUTE, Counter()
        answers = self._answers
        if key not in answers:
            network = network_of(self._clients.address(request))
            if self._spent.total() >= self._per_minute or self._spent[network] >= _NETWORK_SHARE * self._per_minute:
                raise PeerError("the public has asked enough this minute")
            self._spent[network] += 1
            answers[key] = await self._node.ask(peer, question, answer)
        return answers[key]
