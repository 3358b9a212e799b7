"""The pages that other members have sent, as the store has them now."""

from collections.abc import Sequence
from typing import NamedTuple

from p2pagent.network.wire import Unreachable, decode, encode
from p2pagent.personal.messages import MOST_PAGES, Page, Pages, digest
from p2pagent.storage.personal.exchange import ExchangeStore

QUOTA_BYTES = 32 << 20  # for one member, which is about 150,000 links


class Held(NamedTuple):
    member: str
    digest: bytes
    about: int | None  # for a library's answer: the local folder that it was asked about
    page: Page


class Mirror:
    def __init__(self, store: ExchangeStore) -> None:
        self._store = store
        self._decoded: dict[bytes, Page] = {}

    def pages(self, member: str | None = None) -> list[Held]:
        listed = self._store.page_digests()
        self._decoded = {each: self._decoded[each] for _, each, _ in listed if each in self._decoded}
        held = [Held(who, each, about, self._page(who, each)) for who, each, about in listed if member in (None, who)]
        return sorted(held, key=lambda each: (each.member, each.page.path, each.page.number))

    def _page(self, member: str, key: bytes) -> Page:
        if key not in self._decoded:
            self._decoded[key] = decode(self._store.page(member, key), Page)
        return self._decoded[key]

    def apply(self, member: str, reply: Pages) -> None:
        """Call within a transaction, which going past the quota then undoes."""
        self._store.drop_pages(member, reply.gone)
        for page in reply.pages:
            self._store.add_page(member, page.digest, None, encode(page))
        if reply.pages and (self._store.stored_bytes(member) > QUOTA_BYTES or len(self.pages(member)) > MOST_PAGES):
            raise Unreachable(f"it shares more than the {QUOTA_BYTES >> 20} MB that are kept of one member")

    def replace_related(self, member: str, answers: Sequence[tuple[int, Page]]) -> None:
        self._store.drop_pages(member, [held.digest for held in self.pages(member)])
        for folder, page in answers:
            self._store.add_page(member, digest((folder, page)), folder, encode(page))
