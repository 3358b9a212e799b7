"""Visit tables: reader, time and document, with action and rating if there are any."""

from collections import Counter

import polars as pl

from p2pagent.documents.ids import MAX_ID_LENGTH
from p2pagent.documents.visits import MAX_RATING, STABLE_PREFIX, Fate, action_code
from p2pagent.errors import UserError
from p2pagent.formats.files import FilePath, decoded, open_input
from p2pagent.formats.tables import Header
from p2pagent.logs.blocks import blocks_of
from p2pagent.logs.cells import cells_in
from p2pagent.logs.frames import Parsed, visits_and_readers
from p2pagent.logs.times import Times
from p2pagent.settings.repository import Logs

REQUIRED = ("reader", "time", "document")
_COLUMNS = (*REQUIRED, "action", "rating")
_NO_RATING = ["NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "-"]


class VisitTable:
    def __init__(self, path: FilePath, header: Header, logs: Logs) -> None:
        self._path = path
        self._header = header
        self._times = Times(logs.date_order, path, self._all_times)
        if twice := [name for name in _COLUMNS if header.columns.count(name) > 1]:
            raise UserError(f"{path} has two columns called {twice[0]}.")

    def parse(self, block: bytes) -> Parsed:
        cells = self._cells(block)
        rating = (
            pl.col("rating").str.normalize("NFKC").str.replace(",", ".", literal=True).cast(pl.Float32, strict=False)
        )
        usable = cells.with_columns(time=self._times.seconds(cells["time"])).filter(
            pl.all_horizontal(pl.col(REQUIRED).is_not_null()),
            pl.col("document").str.len_bytes() <= MAX_ID_LENGTH,
            ~pl.col("document").str.contains("\0", literal=True),
            pl.col("rating").is_null() | (rating.abs() <= MAX_RATING),
        )
        codes = {action: action_code(action) for action in usable["action"].drop_nulls().unique()}
        visits, readers = visits_and_readers(
            usable,
            reader=pl.col("reader").hash(),
            name=STABLE_PREFIX + pl.col("reader"),
            time=pl.col("time"),
            document=pl.col("document"),
            action=pl.col("action").replace_strict(codes, default=0, return_dtype=pl.UInt8),
            rating=rating,
        )
        return Parsed(visits, readers, Counter({Fate.MALFORMED: len(cells) - len(usable)}))

    def _cells(self, block: bytes) -> pl.DataFrame:
        cells = cells_in(decoded(block, self._path), self._header, _COLUMNS)
        return cells.with_columns(pl.col("rating").replace(_NO_RATING, None))

    def _all_times(self) -> pl.Series:
        with open_input(self._path) as file:
            dates = [self._cells(block)["time"].str.head(10).unique() for block in blocks_of(file.content, self._path)]
        return pl.concat(dates)
