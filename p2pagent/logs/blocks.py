"""A stream of any length as blocks of whole lines."""

from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader, BytesIO, FileIO

from p2pagent.errors import UserError

BLOCK_BYTES = 8 << 20  # also the longest line
_SHORT_LINE = 12  # bytes; a visit takes more
_MOST_LINES = 3_000_000  # in one block; a spreadsheet saves at most a million empty rows
_USUAL_LINE = 8192
_SMALL_BLOCK = 1 << 18


def blocks_of(stream: BufferedIOBase, name: object, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Only the last block may lack a line end."""
    while block := stream.read(size + _to_line_end(stream, size)):
        if not block.endswith(b"\n"):
            rest = stream.readline(BLOCK_BYTES)
            if len(rest) == BLOCK_BYTES and not rest.endswith(b"\n"):
                raise UserError(f"{name} has a line longer than {BLOCK_BYTES >> 20} MB, so it is not a log or a table.")
            block += rest
        if b"\n" not in block:
            block = block.replace(b"\r", b"\n")  # or all but its first line would be lost without a word
        # Parsing takes memory by the line, and a block of blank ones has millions.
        if size > _SMALL_BLOCK and (sample := block[::509]).count(b"\n") * _SHORT_LINE > len(sample):
            if len(block) >= BLOCK_BYTES and block.count(b"\n") > _MOST_LINES:
                raise UserError(f"{name} has millions of lines with next to nothing, so it is not a log or a table.")
            yield from blocks_of(BytesIO(block), name, _SMALL_BLOCK)
        else:
            yield block


def _to_line_end(stream: BufferedIOBase, size: int) -> int:
    """In a plain file, how far the line goes on that many bytes ahead. Adding it afterwards would copy the block."""
    if not (isinstance(stream, BufferedReader) and isinstance(stream.raw, FileIO) and stream.seekable()):
        return 0
    start = stream.tell()
    stream.seek(start + size - 1)
    rest = stream.readline(_USUAL_LINE)
    stream.seek(start)
    return len(rest) - 1 if rest.endswith(b"\n") else 0
