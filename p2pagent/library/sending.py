"""Counting what each peer is sent, for the operator."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from p2pagent.library.handoff import Handoffs
from p2pagent.library.messages import Handles, Redeem, Trace
from p2pagent.network.wire import Message
from p2pagent.peers.node import Node
from p2pagent.settings.section import DAY
from p2pagent.storage.traffic import TrafficStore

T = TypeVar("T")
_ITEMS: dict[object, str] = {Trace: "visits", Redeem: "tokens", Handles: "handles"}
SENT = ("rows", *_ITEMS.values())


def count_sent(node: Node, peer: str, what: str, count: int) -> None:
    TrafficStore(node.database).add(what, {int(node.world.clock() // DAY): count}, peer)


class CountedHandoffs(Handoffs):
    def _send(self, message: Callable[[tuple[T, ...]], Message], items: Iterable[tuple[str, T]]) -> None:
        items = list(items)
        super()._send(message, items)
        for peer, count in Counter(recipient for recipient, _ in items).items():
            if self._node.directory.peer(peer):
                count_sent(self._node, peer, _ITEMS[message], count)
