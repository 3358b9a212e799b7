"""From what a repository says of an item to a record under the id that its log uses."""

import html
import re
from urllib.parse import urlsplit

from msgspec.structs import replace

from p2pagent.documents.ids import MAX_ID_LENGTH, Located, is_path
from p2pagent.documents.persistent import doi_in, persistent_id
from p2pagent.documents.preset import Harvesting
from p2pagent.formats.catalog import MAX_URL_LENGTH, Record
from p2pagent.formats.oai import Entry
from p2pagent.formats.presets import document_ids
from p2pagent.library.catalog import alias_of, on_site
from p2pagent.library.shelving import origin_of
from p2pagent.settings import Settings
from p2pagent.settings.serving import is_web_url

_MARKUP = re.compile(r"</?(?:p|br|div|span|a|b|i|u|em|strong|sub|sup|ul|ol|li|h\d|jats:\w+)(?:\s[^<>]*)?/?>", re.I)


class Records:
    def __init__(self, settings: Settings, source: str) -> None:
        self._ids = document_ids(settings)
        self.rules = self._ids.preset.harvest if self._ids.preset else Harvesting()
        self._given_site = settings.serving.site_url  # without it, a link to any host may be the item's own
        self.site = settings.serving.site_url.rstrip("/") or origin_of(source)

    def key_in(self, entry: Entry) -> str:
        """The platform's own id of an item."""
        match = re.search(self.rules.identifier, entry.identifier) if self.rules.identifier else None
        return match[1] if match else ""

    def of_entry(self, entry: Entry, key: str) -> Record:
        identifiers, relations = entry.fields["identifier"], entry.fields["relation"]
        links = [link for link in identifiers if is_web_url(link) and " " not in link]
        own = [link for link in links if on_site(link, self._given_site) and not persistent_id(link)]
        # EPrints gives files as identifiers, and their page as a relation. Other relations are other items.
        above = [
            link
            for link in relations
            if is_web_url(link) and on_site(link, self._given_site) and urlsplit(link).path[1:]
        ]
        above = [link for link in above if any(file.startswith(link.rstrip("/") + "/") for file in own)]
        pages = [link for link in (*above, *own) if self._is_page(link)]
        page = self.site + self.rules.url.format("", key) if key and self.rules.url else next(iter(pages + links), "")
        document = key if key and not self.rules.url else self._id_of(page)
        dois = map(doi_in, [*identifiers, entry.identifier, *(relations if self.rules.doi_in_relation else ())])
        sets = (match[0] for name in entry.sets if (match := re.search(self.rules.collection or ".+", name)))
        return self._finished(
            Record(
                document or entry.identifier,
                _plain(next(iter(entry.fields["title"]), "")),
                "\n".join(map(_plain, entry.fields["description"])),
                entry.fields["subject"],
                page,
                next(filter(None, dois), ""),
                sorted(set(sets)) if self.rules.collection or not self._ids.preset else [],
                [
                    self.key_in(entry),
                    *filter(persistent_id, [entry.identifier, *identifiers]),
                    *own,
                    *entry.fields["file"],
                ],
                entry.deleted,
            )
        )

    def of_page(self, record: Record) -> Record:
        """A page whose canonical address is on another site is still this site's page."""
        url = record.url if on_site(record.url, self.site) else record.aliases[0]
        document = self._id_of(url)
        return self._finished(
            replace(record, document=document or url, url=url, withdrawn=record.withdrawn or not document)
        )

    def _is_page(self, link: str) -> bool:
        return isinstance(place := self._ids.locate(link), Located) and place.action == "view"

    def _id_of(self, link: str) -> str:
        return "" if not link or persistent_id(link) else alias_of(link, self._ids, self.site)

    def _finished(self, record: Record) -> Record:
        url = record.url if len(record.url) <= MAX_URL_LENGTH and is_web_url(record.url) else ""
        if url and self._given_site and on_site(url, self.site):
            path = url[len(origin_of(url)) :]  # so that links follow site_url, whatever scheme the record has
            url = path if is_path(path) else url
        aliases = list(filter(None, record.aliases))
        return replace(
            record, document=record.document[:MAX_ID_LENGTH], title=record.title[:1000], url=url, aliases=aliases
        )


def _plain(text: str) -> str:
    """Repositories put HTML in Dublin Core."""
    return " ".join(html.unescape(_MARKUP.sub("", text.replace("</p>", " "))).split())
