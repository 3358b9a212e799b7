"""A stream of any length as blocks of whole lines."""

from collections.abc import Iterator
from io import BufferedIOBase

from p2pagent.errors import UserError

BLOCK_BYTES = 8 << 20  # also the longest line


def blocks_of(stream: BufferedIOBase, name: object, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Only the last block may lack a line end."""
    while block := stream.read(size):
        if not block.endswith(b"\n"):
            rest = stream.readline(BLOCK_BYTES)
            if len(rest) == BLOCK_BYTES and not rest.endswith(b"\n"):
                raise UserError(f"{name} has a line longer than {BLOCK_BYTES >> 20} MB, so it is not a log or a table.")
            block += rest
        yield block
