"""CSV with a column of addresses: the exports of Pocket, Raindrop, Instapaper and Zotero, or one's own table."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from p2pagent.errors import UserError
from p2pagent.folders.document import Document, parse_path
from p2pagent.formats.bookmarks.references import Reference, tree_of
from p2pagent.formats.bookmarks.tree import Tree, folder_path, seconds, split_keywords
from p2pagent.formats.tables import Header, find_header, unfenced

Row = dict[str, str]


def recognises(text: str) -> bool:
    return _header(text) is not None


def _header(text: str) -> Header | None:
    top = [line.replace("\0", "") for line in islice(io.StringIO(text[:100_000], newline=""), 30)]
    return find_header(top, ("url",)) or find_header(top, ("doi",))


def read(text: str) -> Tree:
    header, tree = _header(text), Tree(open_ended=True)
    assert header
    if {"author", "title"} <= set(header.columns):
        return tree_of((_reference(row) for _, row in _rows(text, header)), tree).filed_by_tags()
    for number, row in _rows(text, header):
        if not (url := _first(row, "url", "doi")):
            raise UserError(f"line {number} has no address")
        tags = _first(row, "tags", "keywords")
        tags = re.sub(r'[\[\]"]', "", tags) if tags.startswith("[") else tags  # Instapaper writes a JSON list
        note = "\n".join(filter(None, map(row.get, ("description", "note", "excerpt", "selection"))))
        document = Document(url, row.get("title", ""), note, split_keywords(tags, ",|"))
        added = _first(row, "time_added", "time added", "created", "timestamp", "added")
        tree.add(folder_path(parse_path(row.get("folder", ""))), document, added)
    return tree.filed_by_tags()


def _rows(text: str, header: Header) -> Iterator[tuple[int, Row]]:
    lines = map(unfenced, islice(io.StringIO(text, newline=""), header.line + 1, None))
    rows, number = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True), header.line + 2
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header.columns) :]):
                raise UserError(f"line {number} has more cells than the header; put quotes around its text")
            if any(cells) and [cell.lower() for cell in cells] != header.columns:
                if len(cells) < len(header.columns) and not text.endswith(("\n", "\r")) and next(lines, None) is None:
                    raise UserError(f"it is cut off in line {number}")
                yield number, dict(zip(header.columns, cells, strict=False))
            number = header.line + 2 + rows.line_num
    except csv.Error:
        raise UserError(f"line {number} has a quote that is not closed, so it is damaged or cut off") from None


def _first(row: Row, *columns: str) -> str:
    return next(filter(None, map(row.get, columns)), "")


def _reference(row: Row) -> Reference:
    return Reference(
        _first(row, "doi"),
        _first(row, "url"),
        _first(row, "title"),
        _first(row, "abstract note", "abstract", "description"),
        split_keywords(_first(row, "manual tags", "tags", "keywords"), ";"),
        split_keywords(_first(row, "author"), ";"),
        _first(row, "publication year", "year", "date"),
        _first(row, "publication title", "journal"),
        _first(row, "extra"),
        [parse_path(_first(row, "folder"))],
        seconds(_first(row, "date added")),
    )
