"""The lock that a serving agent holds on its home."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from p2pagent.errors import UserError

_NAME = "serve.lock"
_PATIENCE_SECONDS = 0.5  # `is_serving` holds it for a moment


@contextmanager
def serving_lock(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and few commands need it

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / _NAME, timeout=_PATIENCE_SECONDS))
        except Timeout:
            raise UserError(f"Another `serve` is already running on {folder}.") from None
        yield


def is_serving(folder: Path) -> bool:
    if not (folder / _NAME).exists():
        return False
    from filelock import FileLock, Timeout

    try:
        with FileLock(folder / _NAME, blocking=False):
            return False
    except Timeout:
        return True
