"""Work on all cores. Threads do, since numpy, polars and SQLite let go of the interpreter while they work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
THREADS = min(os.cpu_count() or 1, 8)  # each holds a part in memory


def in_parallel(work: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
    """The results, in order. `parts` is read in the caller's thread, and only a little ahead."""
    parts = iter(parts)
    if len(firsts := list(islice(parts, 2))) < 2:
        yield from map(work, firsts)
        return
    with ThreadPoolExecutor(THREADS, "part") as pool:
        yield from in_order(pool, THREADS, work, chain(firsts, parts))


def in_order(executor: Executor, ahead: int, work: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    for part in parts:
        pending.append(executor.submit(work, part))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
