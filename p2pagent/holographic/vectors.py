"""Holographic reduced representations, worked as spectra, where circular convolution is a plain product."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Spectra = NDArray[np.complex64]
Vectors = NDArray[np.float32]

_PHASES = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)


def environment(names: Sequence[str], size: int) -> Spectra:
    """Fixed by the name alone, so that peers agree. Every bin has modulus 1, so binding keeps a vector's length."""
    bins = size // 2 + 1
    noise = b"".join(hashlib.shake_128(name.encode()).digest(bins) for name in names)
    spectra = _PHASES[np.frombuffer(noise, np.uint8).reshape(-1, bins)]
    spectra[:, [0, -1]] = np.where(spectra[:, [0, -1]].imag > 0, 1, -1)  # these two are real for a real vector
    return spectra


def as_vectors(spectra: Spectra) -> Vectors:
    return np.fft.irfft(spectra).astype(np.float32)


def subset_sums(spectra: Spectra, largest: int) -> list[Spectra]:
    """For each size from 0 up, the sum over all subsets of that size of their members bound together.

    These are the elementary symmetric polynomials, which Newton's identities give without listing any subset.
    """
    powers = [(spectra**exponent).sum(axis=0) for exponent in range(1, largest + 1)]
    sums = [np.ones(spectra.shape[1], np.complex64)]
    for size in range(1, largest + 1):
        sums.append(np.sum([(-1) ** at * sums[size - 1 - at] * powers[at] for at in range(size)], axis=0) / size)
    return sums


def probe(spectra: Spectra, subset_size: int) -> Spectra:
    """What the memory of a document that was seen with this set would hold."""
    sums = subset_sums(spectra, min(subset_size, len(spectra)))
    total: Spectra = np.sum([_weight(len(spectra), size) * bound for size, bound in enumerate(sums)], axis=0)
    return total


def company(spectra: Spectra, subset_size: int) -> Spectra:
    """For each member of a set, the probe of all the others."""
    others = len(spectra) - 1
    total, without = np.zeros_like(spectra), np.ones_like(spectra)
    for size, bound in enumerate(subset_sums(spectra, min(subset_size, others))[1:], 1):
        without = bound - spectra * without  # all subsets, less those that hold this member
        total += _weight(others, size) * without
    return total


def _weight(members: int, size: int) -> float:
    """Large sets have so many subsets that they would drown all else, so each size gets a fixed length."""
    return 0.5 ** (size - 1) / math.sqrt(math.comb(members, size)) if size else 0.0
