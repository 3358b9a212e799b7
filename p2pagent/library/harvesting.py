"""Harvesting a catalogue. Records are held back until the harvest is complete, and then applied all at once."""

import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from urllib.parse import quote, urljoin

import msgspec
from yarl import URL

from p2pagent.errors import UserError
from p2pagent.formats.catalog import Record
from p2pagent.formats.oai import Entry, Page, read_page
from p2pagent.formats.sitemaps import read_sitemap, read_tags
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.catalog import import_records, on_site
from p2pagent.library.records import Records
from p2pagent.network.fetching import Fetcher, Reply
from p2pagent.progress import Progress
from p2pagent.settings.section import DAY
from p2pagent.settings.serving import is_web_url
from p2pagent.storage.harvests import HarvestStore

WHOLE_EVERY = 30 * DAY  # many repositories never report a deletion, so only asking for everything shows it
MAX_SITEMAPS = 1000
_GONE = (401, 403, 404, 410)


class Harvested(msgspec.Struct):
    records: int  # that came, deleted ones included
    deleted: int
    documents: int  # public ones, new or changed
    withdrawn: int  # that were public until now


class Harvester:
    def __init__(self, agent: LibraryAgent, source: str, fetcher: Fetcher, progress: Progress) -> None:
        self._agent, self._source, self._fetcher, self._progress = agent, source, fetcher, progress
        self._run, self._clock = agent.node.world.run, agent.node.world.clock
        self._store = HarvestStore(agent.database, source)
        self._records = Records(agent.settings, source)

    async def harvest(self, whole: bool = False) -> Harvested:
        try:
            if re.search(r"(?i)sitemap[^/]*$", URL(self._source).path):
                return await self._sitemap(whole)
            return await self._oai(whole)
        except UserError as error:
            problem = str(error)
            await self._run(lambda: self._store.update(problem=problem))
            raise UserError(f"{problem} The catalogue is unchanged; the next harvest goes on from there.") from None

    async def _oai(self, whole: bool) -> Harvested:
        state = await self._run(self._store.state)
        whole = whole or not state.since or self._clock() > state.finished_whole + WHOLE_EVERY
        page = None
        if state.token and (state.whole or not whole):
            page = await self._page({"resumptionToken": state.token})
        if page is None or page.error:  # nothing to resume, or its token has expired
            page = await self._first_page(whole, state.since)
        else:
            whole = state.whole
        tokens, count = set[str](), 0
        while True:
            if page.error:
                raise UserError(f"{self._source} answers with the OAI-PMH error {page.error} ({page.message}).")
            await self._run(self._hold, await self._records_in(page), page.token)
            count += len(page.entries)
            self._progress(count, count + (page.remaining or len(page.entries)))
            if not page.token:
                return await self._run(self._finish, whole)
            if page.token in tokens:
                raise UserError(f"{self._source} sends the same page again and again.")
            tokens.add(page.token)
            last, page = page, await self._page({"resumptionToken": page.token})
            # Some servers end a list this way. With over a page still to come, it is a failure.
            if page.error == "noRecordsMatch" and (last.remaining or 0) <= len(last.entries):
                page = page._replace(error="")

    async def _first_page(self, whole: bool, since: str) -> Page:
        page = await self._page({"metadataPrefix": self._records.rules.prefix, **({} if whole else {"from": since})})
        try:
            began = date.fromisoformat(page.day)
        except ValueError:
            began = datetime.fromtimestamp(self._clock(), UTC).date()
        await self._run(self._store.discard)
        # A day earlier, since servers index late and some give local time as UTC.
        await self._run(lambda: self._store.update(began=str(began - timedelta(1)), whole=whole, token=""))
        return page._replace(error="") if page.error == "noRecordsMatch" and not whole else page

    async def _page(self, arguments: dict[str, str]) -> Page:
        """The source's own parameters, such as a set, go with the first request."""
        source = URL(self._source)
        own = {name: value for name, value in source.query.items() if name != "verb"}
        if "resumptionToken" in arguments:
            own = {name: value for name, value in own.items() if name not in ("set", "metadataPrefix", "from", "until")}
        reply = await self._fetcher.get(source.with_query({"verb": "ListRecords", **arguments, **own}))
        return read_page(reply.body if b"OAI-PMH" in reply.body[:4096] else _body_of(reply), self._source)

    async def _records_in(self, page: Page) -> list[tuple[str, str, Record]]:
        known = await self._run(self._store.documents_of, [entry.identifier for entry in page.entries])
        return [
            (entry.identifier, "", await self._record(entry, known.get(entry.identifier))) for entry in page.entries
        ]

    async def _record(self, entry: Entry, known: str | None) -> Record:
        key, lookup = self._records.key_in(entry), self._records.rules.lookup
        if key and lookup and (known or entry.deleted):
            key = known or ""
        elif key and lookup:
            reply = await self._fetcher.get(urljoin(self._source, lookup.format("", quote(key))), follow=False)
            if reply.status in _GONE:
                key, entry = "", entry._replace(deleted=True)
            elif not (key := URL(reply.headers.get("Location", "")).name):
                raise UserError(f"{reply.url} answers with HTTP {reply.status}, and not with the item's address.")
        return self._records.of_entry(entry, key)

    def _hold(self, records: list[tuple[str, str, Record]], token: str) -> None:
        with self._agent.database.transaction():
            self._store.hold(records)
            self._store.update(token=token)

    async def _sitemap(self, whole: bool) -> Harvested:
        pages, stamps = await self._pages(), await self._run(self._store.stamps)
        for done, (url, stamp) in enumerate(pages.items()):
            before, held = stamps.get(url, ("", False))
            if stamp != before or not (held or (stamp and not whole)):
                reply = await self._fetcher.get(url)
                is_page = reply.status not in _GONE and reply.status // 100 != 3 and bool(_body_of(reply))
                is_page = is_page and "html" in reply.headers.get("Content-Type", "html")
                record = (
                    self._records.of_page(read_tags(reply.body, reply.url)) if is_page else Record(url, withdrawn=True)
                )
                await self._run(self._store.hold, [(url, stamp, record)])
            self._progress(done, len(pages))
        return await self._run(self._finish, True, pages)

    async def _pages(self) -> dict[str, str]:
        """Only addresses on the sitemap's own host are ever fetched."""
        pages, sitemaps = dict[str, str](), [self._source]
        for url in sitemaps:
            sitemap = read_sitemap(_body_of(await self._fetcher.get(url)), url)
            pages |= {page: stamp for page, stamp in sitemap.pages.items() if self._is_own(page)}
            sitemaps += [further for further in sitemap.sitemaps if self._is_own(further) and further not in sitemaps]
            if len(sitemaps) > MAX_SITEMAPS:
                raise UserError(f"{self._source} leads to more than {MAX_SITEMAPS} sitemaps.")
        if not pages:
            raise UserError(f"{self._source} lists no page on its own host.")
        return pages

    def _is_own(self, url: str) -> bool:
        return is_web_url(url) and on_site(url, self._source)

    def _finish(self, whole: bool, still_there: dict[str, str] | None = None) -> Harvested:
        store, database, counts = self._store, self._agent.database, Counter[bool]()
        with database.transaction():
            if whole and still_there is None and not any(store.held()):
                raise UserError(f"{self._source} has no records.")
            gone = [(key, name) for key, name in store.not_held() if key not in (still_there or ())] if whole else []
            before = store.public()
            counts.update(record.withdrawn for record in store.held())
            import_records(database, (record for record in store.held() if not record.withdrawn))
            deleted = [record.document for record in store.held() if record.withdrawn]
            known = {name for name, number in zip(deleted, self._agent.documents.find(deleted), strict=True) if number}
            store.hold((identifier, "", Record(name, withdrawn=True)) for identifier, name in gone)
            store.release()
            after = store.public()
            import_records(database, (Record(name, withdrawn=True) for name in sorted((before | known) - after)))
            state, now = store.state(), self._clock()
            store.update(
                since=state.began,
                token="",
                finished=now,
                finished_whole=now if whole else state.finished_whole,
                problem="",
            )
        return Harvested(counts.total(), counts[True], counts[False], len(before - after))


def _body_of(reply: Reply) -> bytes:
    if reply.status != 200:
        onward = f", and leads to {reply.headers['Location']}" if "Location" in reply.headers else ""
        raise UserError(f"{reply.url.partition('?')[0]} answers with HTTP {reply.status}{onward}.")
    return reply.body
