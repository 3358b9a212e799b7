"""Texts as unit vectors of their meaning. Each text goes through the model once."""

import threading
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from p2pagent.storage.database import Database, as_json
from p2pagent.storage.embedding_keys import Kind, as_read, keep_only, key_of
from p2pagent.storage.encoder import Encoder

MOST_STORED = 1_000_000  # vectors; the oldest go first, and are made again if needed
MOST_REMEMBERED = 50_000  # in memory, for all the agents of a process
_BATCH = 500  # stored at once, so that an interrupted run keeps its work

_encoder = cache(Encoder)
_remembered: dict[str, bytes] = {}
_lock = threading.Lock()


def embed(database: Database, model: str, texts: Sequence[str], whole_catalog: bool = False) -> NDArray[np.float32]:
    """One row a text. The model is loaded only if some text is new. Any thread may call this.

    With `whole_catalog`, the vectors of texts that have left the catalogue are deleted.
    """
    kind: Kind = "catalog" if whole_catalog else "bookmark"
    if whole_catalog:
        keep_only(database, kind, model, texts)
    texts = list(map(as_read, texts))
    keys = [key_of(kind, model, text) for text in texts]
    if not texts:
        return np.empty((0, 0), np.float32)
    sql = "SELECT key, vector FROM embeddings WHERE key IN (SELECT value FROM json_each(?))"
    found: dict[str, bytes] = dict(database.rows(sql, as_json(keys)))
    missing = list({key: text for key, text in zip(keys, texts, strict=True) if key not in found}.items())
    for first in range(0, len(missing), _BATCH):
        made = _encoded(model, dict(missing[first : first + _BATCH]))
        with database.transaction():
            database.execute_many("INSERT OR IGNORE INTO embeddings VALUES (NULL, ?, ?)", made.items())
            sql = "DELETE FROM embeddings WHERE position <= (SELECT max(position) FROM embeddings) - ?"
            database.execute(sql, MOST_STORED)
        found |= made
    vectors = np.frombuffer(b"".join(found[key] for key in keys), np.float16)
    return vectors.reshape(len(keys), -1).astype(np.float32)


def _encoded(model: str, texts: dict[str, str]) -> dict[str, bytes]:
    with _lock:
        if len(_remembered) > MOST_REMEMBERED:
            _remembered.clear()
        if new := [key for key in texts if key not in _remembered]:
            vectors = _encoder(model).encode([texts[key] for key in new])
            _remembered.update(zip(new, (vector.tobytes() for vector in vectors), strict=True))
        return {key: _remembered[key] for key in texts}
