"""Reading files as batches of visits, on all cores or on a Dask cluster."""

import threading
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from p2pagent.documents.visits import Batch, Fate
from p2pagent.formats.files import open_input
from p2pagent.logs.blocks import blocks_of
from p2pagent.logs.conduct import Conduct
from p2pagent.logs.frames import Parsed, Reader, batch_of
from p2pagent.logs.sources import Source
from p2pagent.logs.w3c import Directives
from p2pagent.network.cluster import dask_client
from p2pagent.parallel import in_order, in_parallel
from p2pagent.progress import Progress

BATCH_VISITS = 600_000  # at least; larger batches are hardly faster, and scatter the heap
_BLOCK_BYTES = 16 << 20  # parsing a block has a fixed cost of some 8 ms


def batches(
    sources: Sequence[Source], progress: Progress, scheduler: str | None = None
) -> Generator[tuple[Batch, Counter[Fate]]]:
    """Each comes with the lines that were dropped on the way to it. The next is read while the caller has one."""
    parsed = _on_cluster(sources, progress, scheduler) if scheduler else _here(sources, progress)
    conduct, is_unwanted = Conduct(), threading.Event()

    def next_batch() -> tuple[Batch, Counter[Fate]] | None:
        blocks, visits = list[Parsed](), 0
        while visits < BATCH_VISITS and not is_unwanted.is_set() and (block := next(parsed, None)):
            blocks.append(block)
            visits += len(block.visits)
        return batch_of(blocks, conduct) if blocks else None

    with closing(parsed), ThreadPoolExecutor(1, "read") as thread:
        try:
            coming = thread.submit(next_batch)
            while batch := coming.result():
                coming = thread.submit(next_batch)
                yield batch
        finally:
            is_unwanted.set()


def _here(sources: Sequence[Source], progress: Progress) -> Generator[Parsed]:
    yield from in_parallel(lambda each: each[0].parse(each[1]), _blocks(sources, progress))


def _on_cluster(sources: Sequence[Source], progress: Progress, scheduler: str) -> Generator[Parsed]:
    """Each worker reads whole files, and only their visits come back."""
    anywhere = [source._replace(path=Path(source.path).absolute()) for source in sources]
    with dask_client(scheduler) as client:
        files = in_order(client.get_executor(pure=False), sum(client.nthreads().values()), _whole, anywhere)
        for done, blocks in enumerate(files, 1):
            progress(done, len(sources))
            yield from blocks


def _whole(source: Source) -> list[Parsed]:
    return list(_here([source], lambda *_: None))


def _blocks(sources: Sequence[Source], progress: Progress) -> Iterator[tuple[Reader, bytes]]:
    done, total = 0, sum(source.size for source in sources)
    for source in sources:
        with open_input(source.path) as file:
            file.content.read(source.skip)
            directives = Directives()
            for block in blocks_of(file.content, source.path, _BLOCK_BYTES):
                yield source.reader, directives.complete(block)
                progress(done + file.raw.tell(), total)
        done += source.size
