"""Counting what each peer is sent, for the operator."""

from p2pagent.library.messages import Handles, Redeem, Trace
from p2pagent.peers.node import Node
from p2pagent.settings.section import DAY
from p2pagent.storage.traffic import TrafficStore

ITEMS: dict[object, str] = {Trace: "visits", Redeem: "tokens", Handles: "handles"}
SENT = ("rows", *ITEMS.values())


def count_sent(node: Node, peer: str, what: str, count: int) -> None:
    TrafficStore(node.database).add(what, {int(node.world.clock() // DAY): count}, peer)
