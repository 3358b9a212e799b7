"""Connecting to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from p2pagent.errors import UserError

_CONNECT_SECONDS = 10


@contextmanager
def dask_client(scheduler: str) -> Iterator[Any]:
    """Its workers need p2pagent, and any input file at the same path."""
    try:
        distributed: Any = import_module("distributed")
    except ImportError:
        raise UserError("--scheduler needs Dask: pip install 'p2pagent[dask]'.") from None
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {scheduler}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise UserError(f"The Dask scheduler at {scheduler} has no workers.") from None
        yield client
