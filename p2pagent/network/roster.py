"""Who is in a group: a set of signed changes that gives the same members in whatever order it was gathered."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from p2pagent.network.changes import (
    Admit,
    Assign,
    Card,
    Change,
    DefineRoles,
    Entry,
    Found,
    Leave,
    Remove,
    Signed,
    Update,
)
from p2pagent.network.identity import Identity, short_id
from p2pagent.network.wire import decode, encode

MAX_UPDATES = 500  # per member, so that no ordinary member can grow a roster past what a message holds
# Of the clock, from one change to the next. Unbounded, one member could use the clock up. But a change that turns out
# to be void leaves a gap, which later ones must bridge: an administrator's, any that all other members can make.
LONGEST_LEAP, LONGEST_ADMIN_LEAP = 1000, 1 << 33


class Member(NamedTuple):
    card: Card
    admin: bool = False
    roles: tuple[str, ...] = ()


class Roster:
    """Immutable. Changes that no one was entitled to make are left out."""

    def __init__(self, group: str, changes: Iterable[Signed]) -> None:
        self.group = group
        ordered = sorted(dict.fromkeys(changes), key=lambda signed: (signed.entry.clock, signed.digest))
        # Removals are found first, since each voids what its target did concurrently, wherever that sorts.
        entitled = _Replay(group, ordered, {})
        final = _Replay(group, entitled.applied, entitled.removals) if entitled.removals else entitled
        self.changes = tuple(entitled.applied)
        self.removals = entitled.removals
        self.name = final.name
        self.role_parents = final.role_parents
        self.members = {key: member for key, member in final.admitted.items() if not final.standing_removals(key)}

    @classmethod
    def found(cls, founder: Identity, founding: Found) -> "Roster":
        signed = Signed.by(founder, Entry("", founder.id, 0, founding))
        return cls(short_id(signed.content), [signed])

    def signed(self, author: Identity, change: Change) -> Signed:
        """A change that follows all those in this roster."""
        return Signed.by(author, Entry(self.group, author.id, self.changes[-1].entry.clock + 1, change))

    def merged(self, changes: Iterable[Signed]) -> "Roster":
        known = set(self.changes)
        new = [signed for signed in changes if signed not in known]
        return Roster(self.group, [*self.changes, *new]) if new else self

    def admission_of(self, card: Card, admin: bool) -> Admit:
        return Admit(card, admin, tuple(self.removals.get(card.id, ())))

    def removal_of(self, member: str) -> Remove:
        return Remove(member, tuple(signed.digest for signed in self.changes if signed.entry.author == member))

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(b"".join(signed.digest for signed in self.changes)).digest()

    @cached_property
    def encoded(self) -> bytes:
        return encode(self.changes)


@lru_cache(maxsize=16)
def decoded_roster(group: str, encoded: bytes) -> Roster:
    return Roster(group, decode(encoded, list[Signed]))


def is_acyclic(parents: Mapping[str, Iterable[str]]) -> bool:
    try:
        TopologicalSorter(parents).prepare()
    except CycleError:
        return False
    return True


class _Replay:
    def __init__(self, group: str, ordered: list[Signed], removals: dict[str, dict[bytes, Remove]]) -> None:
        self.name = ""
        self.admitted: dict[str, Member] = {}
        self.role_parents: dict[str, tuple[str, ...]] = {}
        self.removals: dict[str, dict[bytes, Remove]] = {}
        self.applied: list[Signed] = []
        self._group = group
        self._in_force = removals
        self._overruled: dict[str, set[bytes]] = {}
        self._updates: Counter[str] = Counter()
        for signed in ordered:
            if self._is_entitled(signed) and self._apply(signed):
                self.applied.append(signed)

    def standing_removals(self, member: str) -> list[Remove]:
        overruled = self._overruled.get(member, ())
        return [removal for digest, removal in self._in_force.get(member, {}).items() if digest not in overruled]

    def _is_entitled(self, signed: Signed) -> bool:
        entry = signed.entry
        if self.applied and self.applied[-1].digest == signed.digest:
            return False
        if isinstance(entry.change, Found):
            return short_id(signed.content) == self._group and signed.is_signed_by(entry.change.card.key)
        author = self.admitted.get(entry.author)
        return (
            author is not None
            and entry.group == self._group
            and entry.clock <= self.applied[-1].entry.clock + (LONGEST_ADMIN_LEAP if author.admin else LONGEST_LEAP)
            and (author.admin or isinstance(entry.change, Update | Leave))
            and all(signed.digest in removal.honours for removal in self.standing_removals(entry.author))
            and signed.is_signed_by(author.card.key)
        )

    def _apply(self, signed: Signed) -> bool:
        author = signed.entry.author
        match signed.entry.change:
            case Found(name=name, card=card):
                self.name = name
                self.admitted[card.id] = Member(card, admin=True)
            case Admit(card=card, admin=admin, overrules=overrules):
                if card.id not in self.admitted or overrules:
                    self.admitted[card.id] = Member(card, admin)
                    self._overruled.setdefault(card.id, set()).update(overrules)
            case Remove() as removal:
                self.removals.setdefault(removal.member, {})[signed.digest] = removal
            case Leave():
                del self.admitted[author]
            case Update(card=card) if card.id == author and self._updates[author] < MAX_UPDATES:
                self._updates[author] += 1
                self.admitted[author] = self.admitted[author]._replace(card=card)
            case DefineRoles(parents=parents) if is_acyclic(parents):
                self.role_parents = parents
            case Assign(member=member, roles=roles) if member in self.admitted:
                self.admitted[member] = self.admitted[member]._replace(roles=roles)
            case _:
                return False
        return True
