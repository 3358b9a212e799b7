"""Work on all cores. Threads do, since numpy, polars and SQLite let go of the interpreter while they work."""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
THREADS = min(CORES, 8)  # each holds a part in memory


def in_parallel(work: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
    """The results, in order. `parts` is read in the caller's thread, and only a little ahead."""
    parts = iter(parts)
    if len(firsts := list(islice(parts, 2))) < 2:
        yield from map(work, firsts)
        return
    with ThreadPoolExecutor(THREADS, "part") as pool:
        yield from in_order(pool, THREADS, work, chain(firsts, parts))


def when_idle(work: Callable[[], R]) -> R:
    """On Linux, in a thread that runs only on a core which nothing else wants. The caller keeps its priority."""

    def humbly() -> R:
        if sys.platform == "linux":
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        return work()

    from multiprocessing.pool import ThreadPool  # which, unlike an executor, does not make Ctrl-C wait

    with ThreadPool(1) as thread:
        return thread.apply(humbly)


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed for that thread, so the next large job would come on top of it."""
    if trim := sys.platform == "linux" and getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def in_order(executor: Executor, ahead: int, work: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    for part in parts:
        pending.append(executor.submit(work, part))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
