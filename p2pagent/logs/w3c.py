"""The W3C extended format, as IIS writes it."""

import re
from codecs import BOM_UTF8
from io import BufferedIOBase
from typing import Self

import polars as pl

from p2pagent.logs.blocks import BLOCK_BYTES
from p2pagent.logs.requests import as_requests, lines_of, seconds

FIELDS = b"#Fields:"
_COLUMNS = {
    "address": "c-ip",
    "login": "cs-username",
    "method": "cs-method",
    "target": "cs-uri-stem",
    "status": "sc-status",
    "referrer": "cs(referer)",
    "host": "cs-host",
}
_WITH_SPACES = {"cs(user-agent)": "agent", "x-forwarded-for": "forwarded_for", "cs(x-forwarded-for)": "forwarded_for"}


class Directives:
    """Puts the directive in force at the top of each block, so that a block can be read on its own."""

    def __init__(self) -> None:
        self._latest = b""

    @classmethod
    def at(cls, content: BufferedIOBase, position: int) -> Self:
        """As they stand at a position in a file. Moves in the file."""
        directives = cls()
        content.seek(0)
        if content.read(4).removeprefix(BOM_UTF8).startswith(b"#"):
            content.seek(0)
            while content.tell() < position and (line := content.readline(BLOCK_BYTES)):
                if line.removeprefix(BOM_UTF8).startswith(FIELDS):
                    directives._latest = line.removeprefix(BOM_UTF8)
        return directives

    def complete(self, block: bytes) -> bytes:
        block = self._latest + block.removeprefix(BOM_UTF8)
        if block.startswith(b"#") and (found := re.findall(rb"\n(#Fields:.*)", b"\n" + block)):
            self._latest = found[-1] + b"\n"
        return block


def read_w3c(block: bytes) -> pl.LazyFrame:
    """The columns may change at each directive."""
    return pl.concat(map(_section, (b"\n" + block).split(b"\n" + FIELDS)[1:]))


def _section(section: bytes) -> pl.LazyFrame:
    directive, _, rest = section.partition(b"\n")
    names = directive.decode(errors="replace").lower().split()
    split = (
        lines_of(rest)
        .select(pl.col("line").str.strip_chars_end().str.split(" "))
        .filter(pl.col("line").list.len() == len(names))
    )
    cells = {name: pl.col("line").list.get(position, null_on_oob=True) for position, name in enumerate(names)}
    columns = {"method": pl.lit("GET")} | {column: cells[name] for column, name in _COLUMNS.items() if name in cells}
    for name in _WITH_SPACES.keys() & cells.keys():
        columns[_WITH_SPACES[name]] = cells[name].str.replace_all("+", " ", literal=True)
    if {"date", "time", "c-ip", "cs-uri-stem"} <= cells.keys():
        columns["time"] = seconds(cells["date"] + "T" + cells["time"], "%Y-%m-%dT%H:%M:%S%.f")
        if (query := cells.get("cs-uri-query")) is not None:
            columns["target"] += pl.when(query != "-").then("?" + query).otherwise(pl.lit(""))
    return as_requests(split, **columns)
