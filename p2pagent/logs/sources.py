"""Files to learn from, recognised by their content."""

from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from p2pagent.errors import UserError
from p2pagent.formats.files import FilePath, decoded, open_input
from p2pagent.formats.tables import find_header
from p2pagent.logs import dspace, table
from p2pagent.logs.access import AccessLog
from p2pagent.logs.blocks import blocks_of
from p2pagent.logs.frames import Parsed, Reader
from p2pagent.logs.requests import count_lines
from p2pagent.logs.w3c import Directives
from p2pagent.settings import Settings

_SAMPLE_BYTES = 1 << 16


class FileReader(NamedTuple):
    """All access logs share one reader of their kind, which remembers what their addresses mean."""

    of_kind: Reader
    file: int

    def parse(self, block: bytes) -> Parsed:
        return self.of_kind.parse(block)._replace(file=self.file)


class Source(NamedTuple):
    path: FilePath
    reader: FileReader
    skip: int  # bytes above the first row
    size: int


def recognise(paths: Sequence[FilePath], settings: Settings) -> list[Source]:
    """Oldest first, however they are named. Raises UserError for a file that cannot be read."""
    access_log, found = AccessLog(settings), list[tuple[tuple[object, ...], Source]]()
    for path in paths:
        if Path(path).is_fifo():
            raise UserError(f"{path} is a pipe, and learning reads a file's start twice; give the file itself.")
        with open_input(path) as file:
            sample = next(blocks_of(file.content, path, _SAMPLE_BYTES), b"")
        if sample.startswith((b"\xff\xfe", b"\xfe\xff")):
            decoded(sample, path)  # names the cause
        lines = sample.splitlines(keepends=True)
        top = [line.decode("utf-8-sig", "replace").strip("\r\n") for line in lines]
        if header := find_header(top, table.REQUIRED) or find_header(top, dspace.REQUIRED):
            reader: Reader = (
                table.VisitTable(path, header, settings.logs)
                if "document" in header.columns
                else dspace.DSpaceStatistics(header, settings.logs)
            )
            skip = sum(map(len, lines[: header.line + 1]))
            times = reader.parse(sample[skip:]).visits["time"] if len(paths) > 1 and sample[skip:] else ()
        elif not count_lines(sample := Directives().complete(sample)):
            continue  # rotation leaves empty files among full ones
        elif len(times := access_log.requests(sample)[0]["time"]):
            reader, skip = access_log, 0
        elif missing := [name for name in table.REQUIRED if find_header(top, set(table.REQUIRED) - {name})]:
            raise UserError(f"{path} is a table without the column {missing[0]}; it needs reader, time and document.")
        else:
            raise UserError(
                f"{path} is neither an access log in a known format (see the setting log_format) "
                "nor a table with the columns reader, time and document."
            )
        source = Source(path, FileReader(reader, len(found)), skip, Path(path).stat().st_size)
        found.append(((min(times, default=0), sample, source.size, str(path)), source))
    return [source for _, source in sorted(found, key=itemgetter(0))]


def check_access_logs(paths: Sequence[FilePath], settings: Settings) -> None:
    for source in recognise(paths, settings):
        if not isinstance(source.reader.of_kind, AccessLog):
            raise UserError(f"{source.path} is a table, and only access logs can be followed; use `learn`.")
