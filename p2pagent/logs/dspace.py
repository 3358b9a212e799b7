"""DSpace's usage statistics, as `dspace solr-export-statistics` writes them."""

from collections import Counter

import polars as pl

from p2pagent.documents.ids import MAX_ID_LENGTH
from p2pagent.documents.visits import ACTION_CODES, Fate
from p2pagent.formats.tables import Header
from p2pagent.logs.cells import cells_in
from p2pagent.logs.conduct import deeds_in, with_clients
from p2pagent.logs.frames import Parsed, browser_name, visits_and_readers
from p2pagent.logs.requests import iso_seconds
from p2pagent.logs.robots import by_name
from p2pagent.settings.repository import Logs

REQUIRED = ("id", "type", "ip", "time")
_COLUMNS = (*REQUIRED, "useragent", "owningitem", "bundlename", "isbot", "statistics_type")
_FILE, _ITEM = 0, 2


class DSpaceStatistics:
    def __init__(self, header: Header, logs: Logs) -> None:
        self._header = header
        self._robot_rules = logs.robot_rules

    def parse(self, block: bytes) -> Parsed:
        kind = pl.col("type").str.replace(",", ".").cast(pl.Float64, strict=False)  # a spreadsheet may save 2 as 2.0
        is_file = kind == _FILE
        item = pl.when(is_file).then(pl.col("owningitem").str.extract("^([^,]+)")).when(kind == _ITEM)
        events = cells_in(block.decode(errors="replace"), self._header, _COLUMNS).with_columns(
            address="ip",
            agent="useragent",
            time=iso_seconds(pl.col("time").str.replace(" ", "T")),
            target=item.then("id"),
        )
        named = by_name(events["agent"]) if "name" in self._robot_rules else pl.lit(False)
        fate = (
            pl.when(
                pl.col("time").is_null() | (pl.col("time") < 0) | (pl.col("target").str.len_bytes() > MAX_ID_LENGTH)
            )
            .then(pl.lit(Fate.MALFORMED.value))
            .when((pl.col("isbot").str.to_lowercase() == "true") | named)
            .then(pl.lit(Fate.ROBOT.value))
            .when(pl.col("target").is_null() | pl.col("ip").is_null() | (pl.col("statistics_type") != "view"))
            .then(pl.lit(Fate.UNMATCHED.value))
            .when(is_file & ~pl.col("bundlename").str.contains("ORIGINAL"))
            .then(pl.lit(Fate.ASSET.value))
        )
        fates = events.select(fate=fate)["fate"]
        dropped = Counter({Fate(fate): count for fate, count in fates.drop_nulls().value_counts().iter_rows()})
        kept = with_clients(events.filter(fates.is_null())).with_columns(referrer=pl.lit(""))
        visits, readers = visits_and_readers(
            kept,
            reader=pl.col("caller"),
            name=browser_name(pl.col("address"), pl.col("agent")),
            client=pl.col("client"),
            time=pl.col("time"),
            document=pl.col("target"),
            url="/items/" + pl.col("target"),
            action=pl.when(is_file).then(ACTION_CODES["download"]),
        )
        deeds = deeds_in(kept, pl.lit(True), pl.lit(False)) if "behaviour" in self._robot_rules else None
        return Parsed(visits, readers, dropped, deeds)
