"""Giving documents their titles and texts, and knowing each item by all of its names."""

from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

import msgspec

from p2pagent.documents.ids import MAX_ID_LENGTH, DocumentIds, Located
from p2pagent.documents.persistent import persistent_id, plain_spelling
from p2pagent.formats.catalog import Record
from p2pagent.formats.presets import document_ids
from p2pagent.settings import Settings
from p2pagent.storage.aliases import AliasStore
from p2pagent.storage.database import Database, as_json
from p2pagent.storage.documents import DocumentStore
from p2pagent.storage.rows import RowStore

_RECORDS_AT_ONCE = 2000
_BYTES_AT_ONCE = 16 << 20  # records may hold whole books


def import_records(database: Database, records: Iterable[Record]) -> int:
    """All or none. A record replaces what was known of its document; other documents stay as they are."""
    documents, imported = DocumentStore(database), set()
    with database.transaction():
        for part in _in_parts(records):
            numbers = documents.numbers([record.document for record in part])
            latest = dict(zip(numbers, part, strict=True))
            public = [(number, record) for number, record in latest.items() if not record.withdrawn]
            documents.describe((r.title, r.url, r.doi, "\n".join(r.collections), number) for number, r in public)
            documents.save_texts((number, record.text, as_json(record.subjects)) for number, record in public)
            documents.withdraw([number for number, record in latest.items() if record.withdrawn])
            AliasStore(database).save_spellings({n: [r.document, r.url, r.doi, *r.aliases] for n, r in public})
            RowStore(database).touch(numbers)
            imported.update(numbers)
    return len(imported)


def _in_parts(records: Iterable[Record]) -> Iterator[list[Record]]:
    part, size = list[Record](), 0
    for record in records:
        part.append(record)
        size += len(msgspec.msgpack.encode(record))
        if len(part) == _RECORDS_AT_ONCE or size > _BYTES_AT_ONCE:
            yield part
            part, size = [], 0
    if part:
        yield part


def resolve_aliases(database: Database, settings: Settings) -> None:
    """Turn the addresses that the catalogue gave into the ids that a log's requests for them get."""
    store, ids, site = AliasStore(database), document_ids(settings), settings.serving.site_url
    while spellings := store.unresolved(_RECORDS_AT_ONCE):
        store.resolve(
            {
                number: {alias for spelling in given for alias in _aliases(spelling, ids, site)} - {"", given[0]}
                for number, given in spellings.items()
            }
        )
    store.note_settings(settings)
    RowStore(database).next_revision()


def _aliases(spelling: str, ids: DocumentIds, site_url: str) -> set[str]:
    """As a log would give it, and as a visit table would, which keeps a URL whole."""
    logged = alias_of(spelling, ids, site_url)
    return {logged, plain_spelling(logged), plain_spelling(spelling) if len(spelling) <= MAX_ID_LENGTH else ""}


def alias_of(spelling: str, ids: DocumentIds, site_url: str) -> str:
    """Empty for an address that is elsewhere, or that shares its id with other items' addresses."""
    if persistent := persistent_id(spelling):
        return persistent
    if not spelling.startswith(("/", "http://", "https://")):
        return spelling if len(spelling) <= MAX_ID_LENGTH else ""
    if not isinstance(place := ids.locate(spelling), Located) or not on_site(spelling, site_url):
        return ""
    lost_its_query = "?" in spelling and "?" not in place.id and not ids.preset
    return "" if place.id == "/" or (lost_its_query and place.url.endswith(place.id)) else place.id


def on_site(url: str, site_url: str) -> bool:
    """Catalogues are careless about http and https, and about www."""
    try:
        host, site = ((urlsplit(address).hostname or "").removeprefix("www.") for address in (url, site_url))
    except ValueError:
        return False
    return not host or not site or host == site
