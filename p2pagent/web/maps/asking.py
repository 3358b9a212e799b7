"""Questions to members on the public's behalf: answered from memory where possible, and never past an allowance."""

from collections.abc import Callable
from typing import Any

from p2pagent.network.wire import Message, PeerError, encode
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.settings.section import MINUTE

_KEPT_SECONDS = 10  # so that what a member withdraws soon goes from here too


class PublicAsking:
    def __init__(self, node: Node, per_minute: int) -> None:
        self._node, self._per_minute = node, per_minute
        self._minute, self._spent = 0.0, 0
        self._period, self._answers = 0.0, dict[tuple[str, bytes], Message]()

    async def ask(self, charge: Callable[[], bool], peer: Peer, question: Message, answer: Any) -> Message:
        """`charge` takes the question from its asker's own allowance, and says whether there was any left."""
        now, key = self._node.world.clock(), (peer.id, encode(question))
        if now // _KEPT_SECONDS != self._period:
            self._period, self._answers = now // _KEPT_SECONDS, {}
        if now // MINUTE != self._minute:
            self._minute, self._spent = now // MINUTE, 0
        answers = self._answers
        if key not in answers:
            if self._spent >= self._per_minute or not charge():
                raise PeerError("the public has asked enough this minute")
            self._spent += 1
            answers[key] = await self._node.ask(peer, question, answer)
        return answers[key]
