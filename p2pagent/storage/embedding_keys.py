"""Which texts have a stored vector. This needs no numpy, so that commands which only edit start quickly."""

import hashlib
from collections.abc import Iterable
from typing import Literal, TypeAlias

from p2pagent.storage.database import Database, as_json

Kind: TypeAlias = Literal["catalog", "bookmark"]

LONGEST_TEXT = 1000  # characters: more than the model reads


def as_read(text: str) -> str:
    return text[:LONGEST_TEXT].encode(errors="replace").decode()


def key_of(kind: Kind, model: str, text: str) -> str:
    digest = hashlib.sha256(f"{model}\0{as_read(text)}".encode()).hexdigest()
    return f"{kind} {digest[:32]}"


def count(database: Database, kind: Kind) -> int:
    return int(database.value(f"SELECT count(*) FROM embeddings WHERE key GLOB '{kind} *'"))


def keep_only(database: Database, kind: Kind, model: str, texts: Iterable[str]) -> None:
    """A vector tells what its text said, so it must go when that does."""
    sql = f"DELETE FROM embeddings WHERE key GLOB '{kind} *' AND key NOT IN (SELECT value FROM json_each(?))"
    database.execute(sql, as_json([key_of(kind, model, text) for text in texts]))
