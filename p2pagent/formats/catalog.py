"""Catalogue files: JSON lines, or CSV with the same columns."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from p2pagent.documents.ids import MAX_ID_LENGTH, is_path
from p2pagent.documents.persistent import doi_in
from p2pagent.errors import UserError
from p2pagent.formats.files import FilePath, open_input
from p2pagent.formats.tables import LONGEST_HEADER, TITLE_LINES, find_header, unfenced
from p2pagent.settings.serving import is_web_url

MAX_RECORD_CHARACTERS = 16 << 20  # the full text of a long book
MAX_URL_LENGTH = 1500
_YES_OR_NO = dict.fromkeys(("true", "yes", "1", "x"), True) | dict.fromkeys(("false", "no", "0", ""), False)


class Record(msgspec.Struct):
    document: str
    title: str = ""
    text: str = ""
    subjects: list[str] = []
    url: str = ""
    doi: str = ""
    collections: list[str] = []
    aliases: list[str] = []  # other ids or addresses of the same item
    withdrawn: bool = False


def read_catalog(path: FilePath) -> Iterator[Record]:
    with open_input(path) as file:
        try:
            lines = _lines(io.TextIOWrapper(file.content, encoding="utf-8-sig", newline=""), path)  # type: ignore[type-var]
            top = _top(lines)
            is_json = "".join(top).lstrip().startswith("{")
            for number, fields in (_json_lines if is_json else _table_rows)(top, lines, path):
                yield _record(fields, f"Line {number} of {path}")
        except UnicodeDecodeError:
            raise UserError(f"{path} is not UTF-8 text; save it as UTF-8 and try again.") from None


def _lines(text: io.TextIOBase, path: FilePath) -> Iterator[str]:
    while line := text.readline(MAX_RECORD_CHARACTERS):
        if len(line) == MAX_RECORD_CHARACTERS:
            raise UserError(f"{path} has a line longer than {MAX_RECORD_CHARACTERS >> 20} MB.")
        yield line


def _top(lines: Iterator[str]) -> list[str]:
    """The lines among which a header may be."""
    top = []
    for line in islice(lines, TITLE_LINES):
        top.append(line)
        if len(line) > LONGEST_HEADER:
            break
    return top


def _json_lines(top: list[str], rest: Iterator[str], path: FilePath) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(chain(top, rest), 1):
        if line.strip():
            try:
                fields = msgspec.json.decode(line, type=dict[str, Any])
            except (msgspec.DecodeError, RecursionError):
                raise UserError(f"Line {number} of {path} is not one whole JSON object.") from None
            yield number, {name.strip().lower(): value for name, value in fields.items()}


def _table_rows(top: list[str], rest: Iterator[str], path: FilePath) -> Iterator[tuple[int, dict[str, Any]]]:
    header = find_header(top, ("document", "title")) or find_header(top, ("document", "text"))
    if header is None:
        raise UserError(f"{path} is neither JSON lines nor a table with the columns document and title.")
    number, size = header.line + 2, 0

    def lines() -> Iterator[str]:
        nonlocal size
        for line in chain(top[header.line + 1 :], rest):
            if (size := size + len(line)) > MAX_RECORD_CHARACTERS:
                limit = f"{MAX_RECORD_CHARACTERS >> 20} MB"
                raise UserError(
                    f"Line {number} of {path} starts a record of over {limit}, or a quote that is not closed."
                )
            yield unfenced(line)

    rows = csv.reader(lines(), delimiter=header.separator, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            if any(cell.strip() for cell in cells[len(header.columns) :]):
                raise UserError(f"Line {number} of {path} has more cells than the header; put quotes around its text.")
            if any(cell.strip() for cell in cells) and [cell.strip().lower() for cell in cells] != header.columns:
                yield number, dict(zip(header.columns, cells, strict=False))
            number, size = header.line + 2 + rows.line_num, 0
    except csv.Error:
        raise UserError(f"Line {number} of {path} has a quote that is not closed at the end of its cell.") from None


def _record(fields: dict[str, Any], where: str) -> Record:
    given = {name: value for name, value in fields.items() if value is not None}
    for name in ("document", "title"):
        if type(given.get(name)) is int:
            given[name] = str(given[name])
    for name in ("subjects", "collections", "aliases"):
        if isinstance(cell := given.get(name), str):
            given[name] = [part.strip() for part in re.split(r"[;|]+", cell) if part.strip()]
    if isinstance(cell := given.get("withdrawn"), str | int):
        given["withdrawn"] = _YES_OR_NO.get(str(cell).strip().lower(), cell)
    try:
        record = msgspec.convert(given, Record)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`", "").replace("$.", "")
        raise UserError(f"{where} is not a catalogue record: {cause}.") from None
    record.document, record.url = record.document.strip(), record.url.strip()
    record.doi = doi_in(record.doi)
    record.title = " ".join(record.title.split())[:1000]
    if not 0 < len(record.document) <= MAX_ID_LENGTH or "\0" in record.document:
        raise UserError(f"{where} needs a document id of 1 to {MAX_ID_LENGTH} characters.")
    if len(record.url) > MAX_URL_LENGTH or (record.url and not is_path(record.url) and not is_web_url(record.url)):
        limit = f"of up to {MAX_URL_LENGTH} characters"
        raise UserError(f"{where} has a url that is neither a path nor an http(s) address {limit}.")
    return record
