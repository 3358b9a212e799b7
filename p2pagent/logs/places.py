"""Which document each request of a block is for. Each distinct target goes through Python once."""

import threading

import polars as pl

from p2pagent.documents.ids import DocumentIds, Located, NoDocument
from p2pagent.documents.visits import ACTION_CODES

_REMEMBERED_TARGETS = 1_000_000
_PLACES = pl.Schema(
    dict.fromkeys(("target", "document", "url"), pl.String)
    | {"action": pl.UInt8, "redirects": pl.Boolean, "asset": pl.Boolean}
)
_NOWHERE = {kind: (None, None, None, False, kind is NoDocument.ASSET) for kind in NoDocument}


class Places:
    def __init__(self, ids: DocumentIds) -> None:
        self._ids = ids
        self._lock = threading.Lock()
        self._known = _PLACES.to_frame()

    def add_to(self, requests: pl.DataFrame) -> pl.DataFrame:
        placed = requests.join(self._of(requests["target"]), on="target", how="left", maintain_order="left")
        if not self._ids.uses_referrers:
            return placed
        referred = pl.col("document") == ""
        pages = self._of(placed.filter(referred)["referrer"]).select(referrer="target", page="document", page_url="url")
        return placed.join(pages, on="referrer", how="left", maintain_order="left").with_columns(
            document=pl.when(referred).then(pl.col("page").replace("", None)).otherwise("document"),
            url=pl.when(referred).then("page_url").otherwise("url"),
        )

    def _of(self, targets: pl.Series) -> pl.DataFrame:
        distinct = targets.drop_nulls().unique().to_frame("target")
        with self._lock:
            if len(self._known) > _REMEMBERED_TARGETS:
                self._known = _PLACES.to_frame()
            if new := distinct.join(self._known, on="target", how="anti")["target"].to_list():
                rows = [
                    (place.id, place.url, ACTION_CODES[place.action], place.redirects, False)
                    if isinstance(place, Located)
                    else _NOWHERE[place]
                    for place in map(self._ids.locate, new)
                ]
                columns = dict(zip(_PLACES, [new, *zip(*rows, strict=True)], strict=True))
                self._known = pl.concat([self._known, pl.DataFrame(columns, _PLACES)], rechunk=True)
            return self._known
