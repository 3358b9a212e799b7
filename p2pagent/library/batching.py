"""Posting lists of items in as few letters as they fit in.

One hand-off leads to messages to every earlier peer of the trail. Sent singly, those would multiply at each hop.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from p2pagent.library.messages import MAX_ITEMS
from p2pagent.network.wire import Message, encode
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import Node
from p2pagent.storage.handoffs import HandoffStore

T = TypeVar("T")
_LOOK_BACK = 4  # letters; one of each type is open at most, and they are among the last


def post_items(node: Node, peer: Peer, message: Callable[[tuple[T, ...]], Message], items: Sequence[T]) -> None:
    """Top up a waiting letter of the same type, and post the rest. `message` is a type with one field, a list."""
    store = HandoffStore(node.database)
    opening = encode(message(()))[:-1]  # all but the empty list's one byte
    for position, body in store.untried_letters(peer.id, peer.group, _LOOK_BACK):
        if body.startswith(opening):
            waiting = msgspec.msgpack.decode(body[len(opening) :], type=list[msgspec.Raw])
            room = MAX_ITEMS - len(waiting)
            store.rewrite_letter(position, opening + encode([*waiting, *items[:room]]))
            items = items[room:]
            break
    for start in range(0, len(items), MAX_ITEMS):
        node.post(peer, message(tuple(items[start : start + MAX_ITEMS])))
