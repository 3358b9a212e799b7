"""Files to learn from: recognised by their content, and read as batches of visits."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from p2pagent.documents.visits import Batch, Fate
from p2pagent.errors import UserError
from p2pagent.formats.files import FilePath, decoded, open_input
from p2pagent.formats.tables import find_header
from p2pagent.logs import dspace, table
from p2pagent.logs.access import AccessLog
from p2pagent.logs.blocks import blocks_of
from p2pagent.logs.conduct import Conduct
from p2pagent.logs.frames import Parsed, Reader, batch_of
from p2pagent.logs.requests import count_lines
from p2pagent.logs.w3c import Directives
from p2pagent.settings import Settings

BATCH_VISITS = 1_500_000  # each batch rewrites the rows it touches, so large ones are faster; this one fits 1 GB
_SAMPLE_BYTES = 1 << 16

Progress = Callable[[float, float], None]


class Source(NamedTuple):
    path: FilePath
    reader: Reader
    skip: int = 0  # bytes above the first row


def recognise(paths: Sequence[FilePath], settings: Settings) -> list[Source]:
    """Raises UserError for a file that cannot be read, before anything is learned from the others."""
    access_log, sources = AccessLog(settings), []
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
            sources.append(Source(path, reader, sum(map(len, lines[: header.line + 1]))))
        elif not count_lines(sample := Directives().complete(sample)):
            continue  # rotation leaves empty files among full ones
        elif len(access_log.requests(sample)[0]):
            sources.append(Source(path, access_log))
        elif missing := [name for name in table.REQUIRED if find_header(top, set(table.REQUIRED) - {name})]:
            raise UserError(f"{path} is a table without the column {missing[0]}; it needs reader, time and document.")
        else:
            raise UserError(
                f"{path} is neither an access log in a known format (see the setting log_format) "
                "nor a table with the columns reader, time and document."
            )
    return sources


def check_access_logs(paths: Sequence[FilePath], settings: Settings) -> None:
    for source in recognise(paths, settings):
        if not isinstance(source.reader, AccessLog):
            raise UserError(f"{source.path} is a table, and only access logs can be followed; use `learn`.")


def batches(sources: Sequence[Source], progress: Progress) -> Iterator[tuple[Batch, Counter[Fate]]]:
    """Each batch comes with the lines that were dropped on the way to it."""
    blocks, conduct = list[Parsed](), Conduct()
    for parsed in _parsed_ahead(_blocks(sources, progress)):
        blocks.append(parsed)
        if sum(len(block.visits) for block in blocks) >= BATCH_VISITS:
            yield _emptied_into_batch(blocks, conduct)
    yield _emptied_into_batch(blocks, conduct)


def _blocks(sources: Sequence[Source], progress: Progress) -> Iterator[tuple[Reader, bytes]]:
    sizes = [Path(source.path).stat().st_size for source in sources]
    for position, source in enumerate(sources):
        with open_input(source.path) as file:
            file.content.read(source.skip)
            directives = Directives()
            for block in blocks_of(file.content, source.path):
                yield source.reader, directives.complete(block)
                progress(sum(sizes[:position]) + file.raw.tell(), sum(sizes) * 1.05)  # the last batch is still to learn


def _parsed_ahead(blocks: Iterator[tuple[Reader, bytes]]) -> Iterator[Parsed]:
    """In order. Reading, unpacking and polars all let go of the interpreter, so they overlap."""
    with ThreadPoolExecutor(2, "parse") as pool:
        pending: deque[Future[Parsed]] = deque()
        for reader, block in blocks:
            pending.append(pool.submit(reader.parse, block))
            if len(pending) > 2:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _emptied_into_batch(blocks: list[Parsed], conduct: Conduct) -> tuple[Batch, Counter[Fate]]:
    batch = batch_of(blocks, conduct)
    blocks.clear()
    return batch
