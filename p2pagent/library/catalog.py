"""Giving documents their titles and texts."""

from collections.abc import Iterable
from itertools import islice

from p2pagent.formats.catalog import Record
from p2pagent.storage.database import Database, as_json
from p2pagent.storage.documents import DocumentStore
from p2pagent.storage.rows import RowStore

_RECORDS_AT_ONCE = 2000


def import_records(database: Database, records: Iterable[Record]) -> int:
    """All or none. A record replaces what was known of its document; other documents stay as they are."""
    documents, remaining, imported = DocumentStore(database), iter(records), set()
    with database.transaction():
        while part := list(islice(remaining, _RECORDS_AT_ONCE)):
            numbers = documents.numbers([record.document for record in part])
            latest = dict(zip(numbers, part, strict=True))
            public = [(number, record) for number, record in latest.items() if not record.withdrawn]
            documents.describe((r.title, r.url, r.doi, "\n".join(r.collections), number) for number, r in public)
            documents.save_texts((number, record.text, as_json(record.subjects)) for number, record in public)
            documents.withdraw([number for number, record in latest.items() if record.withdrawn])
            RowStore(database).touch(numbers)
            imported.update(numbers)
    return len(imported)
