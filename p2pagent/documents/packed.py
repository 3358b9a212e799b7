"""Texts and look-ups held as arrays, which take little memory and can be mapped from a file as they are."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Array = NDArray[Any]


def hashes_of(names: Iterable[str]) -> Array:
    """At 64 bits, two of ten million names share a hash in one collection out of 400,000."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, names)), np.uint64)


class Entries(NamedTuple):
    """Names, by their hashes, and the number that each stands for."""

    hashes: Array
    numbers: Array

    @classmethod
    def of(cls, names: Iterable[str], numbers: Sequence[int] | Array) -> Self:
        return cls(hashes_of(names), np.asarray(numbers, np.int32))

    @classmethod
    def joined(cls, parts: Iterable["Entries"]) -> Self:
        return cls(*map(np.concatenate, zip(cls.of((), ()), *parts, strict=True)))

    def firsts(self) -> "Entries":
        """Sorted, with only the first entry for each name."""
        hashes, first = np.unique(self.hashes, return_index=True)
        return Entries(hashes, self.numbers[first])


class Index:
    def __init__(self, sorted_hashes: Array, numbers: Array) -> None:
        self._hashes, self._numbers = sorted_hashes.data, numbers.data  # views, which give plain numbers quickly

    def get(self, name: str) -> int | None:
        wanted = xxh3_64_intdigest(name.encode("utf-8", "surrogatepass"))
        at = bisect_left(self._hashes, wanted)
        return self._numbers[at] if at < len(self._hashes) and self._hashes[at] == wanted else None


class Packer:
    """Collects a string of bytes for each of some rising numbers."""

    def __init__(self, size: int) -> None:
        self._lengths, self._content = np.zeros(size + 1, np.int64), bytearray()

    def add(self, numbers: Sequence[int] | Array, values: Sequence[bytes]) -> None:
        self._lengths[1:][numbers] = list(map(len, values))
        self._content += b"".join(values)

    def packed(self) -> tuple[Array, Array]:
        """The bytes of number n are `content[starts[n] : starts[n + 1]]`."""
        return self._lengths.cumsum(), np.frombuffer(self._content, np.uint8)
