"""The pages that other members have sent, as the store has them now."""

from collections.abc import Sequence
from typing import NamedTuple

from p2pagent.network.wire import Unreachable, decode, encode
from p2pagent.personal.messages import MOST_PAGES, Page, Pages, digest
from p2pagent.storage.database import Database
from p2pagent.storage.personal.exchange import ExchangeStore

QUOTA_BYTES = 32 << 20  # for one member, which is about 150,000 links


class Held(NamedTuple):
    member: str
    digest: bytes
    about: int | None  # for a library's answer: the local folder that it was asked about
    page: Page


class Mirror:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._store = ExchangeStore(database)
        self._decoded: dict[bytes, Page] = {}

    def pages(self, member: str | None = None) -> list[Held]:
        with self._database.transaction(write=False):
            listed = self._store.page_digests(member)
            if member is None:
                self._decoded = {key: self._decoded[key] for _, key, _ in listed if key in self._decoded}
            held = [Held(who, key, about, self._page(who, key)) for who, key, about in listed]
        return sorted(held, key=lambda each: (each.member, each.page.path, each.page.number))

    def folders(self, member: str) -> list[Held]:
        """Without what a library said of its readers."""
        return [held for held in self.pages(member) if held.about is None]

    def _page(self, member: str, key: bytes) -> Page:
        if key not in self._decoded:
            self._decoded[key] = decode(self._store.page(member, key), Page)
        return self._decoded[key]

    def apply(self, member: str, reply: Pages, by_post: bool = False) -> None:
        """What is gone goes, even if what is new is past the quota."""
        with self._database.transaction():
            if not by_post:  # whatever is still in the post is older than this
                self._store.end_subscription(member, outgoing=False)
            self._store.drop_pages(member, reply.gone)
            for key in reply.gone:
                self._decoded.pop(key, None)
            new = {page.digest: encode(page) for page in reply.pages}
            pages, size = self._store.usage(member)
            fits = pages + len(new) <= MOST_PAGES and size + sum(map(len, new.values())) <= QUOTA_BYTES
            for key, page in new.items() if fits else ():
                self._store.add_page(member, key, None, page)
        if not fits:
            raise Unreachable(f"it shares more than the {QUOTA_BYTES >> 20} MB that are kept of one member")

    def forget(self, member: str) -> None:
        with self._database.transaction():
            self._store.end_subscription(member, outgoing=False)
            self._store.drop_pages(member, [held.digest for held in self.pages(member)])

    def replace_related(self, member: str, answers: Sequence[tuple[int, Page]]) -> None:
        with self._database.transaction():
            self._store.drop_pages(member, [held.digest for held in self.pages(member) if held.about is not None])
            for folder, page in answers:
                self._store.add_page(member, digest((folder, page)), folder, encode(page))
