"""Which document each request of a block is for. Each distinct target goes through Python once."""

import threading

import polars as pl

from p2pagent.documents.ids import ORIGIN, DocumentIds, Located, NoDocument
from p2pagent.documents.visits import ACTION_CODES

_MOST_CHUNKS = 8
_PLACES = pl.Schema(
    {"document": pl.String, "url": pl.String, "action": pl.UInt8, "redirects": pl.Boolean, "asset": pl.Boolean}
)
_NOWHERE = {kind: (None, None, None, False, kind is NoDocument.ASSET) for kind in NoDocument}


class Places:
    def __init__(self, ids: DocumentIds, remembered: int) -> None:
        self._ids, self._remembered = ids, remembered
        self._lock = threading.Lock()
        self._forget()

    def add_to(self, requests: pl.DataFrame) -> pl.DataFrame:
        placed = requests.hstack(self._of(requests["target"]))
        if not self._ids.uses_referrers:
            return placed
        referred = pl.col("document") == ""
        pages = self._of(placed.select(pl.when(referred).then("referrer")).to_series())
        return placed.with_columns(
            document=pl.when(referred).then(pages["document"].replace("", None)).otherwise("document"),
            url=pl.when(referred).then(pages["url"].str.replace(ORIGIN, "")).otherwise("url"),  # it may name any host
        )

    def _forget(self) -> None:
        # Polars numbers each new string of a category in turn, so a target's number is its row among the known.
        self._targets = pl.Series(dtype=pl.Categorical(pl.Categories.random()))
        self._known = _PLACES.to_frame()

    def _of(self, targets: pl.Series) -> pl.DataFrame:
        with self._lock:
            if len(self._known) > self._remembered:
                self._forget()
            numbers = targets.cast(self._targets.dtype).to_physical()
            new = pl.DataFrame({"number": numbers, "target": targets}).filter(numbers >= len(self._known))
            if len(new):
                rows = [
                    (place.id, place.url, ACTION_CODES[place.action], place.redirects, False)
                    if isinstance(place, Located)
                    else _NOWHERE[place]
                    for place in map(self._ids.locate, new.unique("number").sort("number")["target"].to_list())
                ]
                columns = dict(zip(_PLACES, zip(*rows, strict=True), strict=True))
                is_scattered = self._known.n_chunks() >= _MOST_CHUNKS
                self._known = pl.concat([self._known, pl.DataFrame(columns, _PLACES)], rechunk=is_scattered)
            return self._known.select(pl.all().gather(numbers))
