"""A sketch as a message carries it."""

import hashlib
from functools import cached_property
from itertools import pairwise
from typing import Self

import msgspec
import numpy as np
from scipy.sparse import csr_array

from p2pagent.documents.terms import term_of
from p2pagent.mapping.messages import MOST_TERMS, Outline, PublishedMap, Source, Weights
from p2pagent.maps.sketch import Sketch
from p2pagent.network.wire import encode
from p2pagent.peers.node import MAX_BODY_BYTES

MAX_MAP_BYTES = MAX_BODY_BYTES - 4096  # leaves room for the rest of the message


class Published:
    def __init__(self, content: bytes) -> None:
        """Raises ValueError, with the cause, if it is not a map within the limits."""
        try:
            read = msgspec.msgpack.decode(content, type=PublishedMap)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError, OverflowError) as error:
            raise ValueError(str(error).replace("`", "").replace("$.", "")[:200]) from None
        self.content, self.source, self.complete = content, read.source, read.complete
        self.sketch = _sketch_in(read)

    @classmethod
    def of(cls, sketch: Sketch, source: Source) -> Self:
        most = MOST_TERMS
        while len(content := encode(_message_of(sketch, source, most))) > MAX_MAP_BYTES:
            most //= 2
        return cls(content)

    @cached_property
    def version(self) -> bytes:
        return hashlib.sha256(self.content).digest()[:16]


def outline_of(sketch: Sketch) -> Outline:
    return Outline(*sketch.grid, sketch.counts.tolist(), [list(labels) for labels in sketch.labels])


def _message_of(sketch: Sketch, source: Source, most_terms: int) -> PublishedMap:
    """Terms that have weights come first, which keeps their positions short. Then the commonest."""
    uses = np.bincount(sketch.weights.indices, minlength=len(sketch.terms))
    kept = np.lexsort((-sketch.frequencies, -uses))[:most_terms]
    weights, cells = sketch.weights[:, kept], []
    for start, end in pairwise(weights.indptr.tolist()):
        values = weights.data[start:end]
        peak = min(float(values.max(initial=0)), 1.0)
        levels = np.clip(np.rint(255 * values / (peak or 1)), 1, 255).astype(np.uint8)
        cells.append(Weights(peak, weights.indices[start:end].tolist(), levels.tobytes()))
    spellings = [
        sketch.spellings[at] for at in kept[uses[kept] > 0].tolist() if sketch.spellings[at] != sketch.terms[at]
    ]
    terms, frequencies = [sketch.terms[at] for at in kept.tolist()], sketch.frequencies[kept].tolist()
    complete = len(terms) == len(sketch.terms)
    return PublishedMap(source, outline_of(sketch), terms, frequencies, spellings, cells, complete)


def _sketch_in(read: PublishedMap) -> Sketch:
    lengths = [len(cell.positions) for cell in read.weights]
    levels = np.frombuffer(b"".join(cell.levels for cell in read.weights), np.uint8)
    values = (levels * np.repeat([cell.peak / 255 for cell in read.weights], lengths)).astype(np.float32)
    positions = np.array([position for cell in read.weights for position in cell.positions], np.int32)
    starts = np.cumsum([0, *lengths], dtype=np.int32)
    weights = csr_array((values, positions, starts), shape=(len(lengths), len(read.terms)))
    weights.sort_indices()
    written = {term_of(word): word for word in read.spellings}
    spellings, outline = [written.get(term, term) for term in read.terms], read.outline
    frequencies = np.array(read.frequencies, np.int64)
    return Sketch(outline.grid, read.terms, spellings, frequencies, weights, np.array(outline.counts), outline.labels)
