"""From a web server's requests to visits."""

import threading
from collections import Counter

import polars as pl

from p2pagent.documents.ids import TOKEN_PARAMETER, DocumentIds, Located, NoDocument
from p2pagent.documents.visits import STABLE_PREFIX, Fate
from p2pagent.logs.common import requests_in, without_unfinished_line
from p2pagent.logs.frames import Parsed, as_visits
from p2pagent.logs.robots import robots_among
from p2pagent.network.addresses import Proxies
from p2pagent.settings import Settings

_READ = (200, 304)  # the statuses that COUNTER counts
_REMEMBERED_TARGETS = 1_000_000
_FATES = {NoDocument.ASSET: Fate.ASSET.value, NoDocument.UNMATCHED: Fate.UNMATCHED.value}
_PLACES = pl.Schema(dict.fromkeys(("target", "document", "url", "unwanted"), pl.String))


class AccessLog:
    def __init__(self, settings: Settings) -> None:
        self._ids = DocumentIds(settings.logs)
        self._proxies = Proxies(settings.serving.trusted_proxies)
        self._lock = threading.Lock()
        self._places = _PLACES.to_frame()

    def parse(self, block: bytes) -> Parsed:
        finished = without_unfinished_line(block)
        requests = requests_in(finished).collect()
        lines = len(requests) + (len(finished) < len(block))
        requests = requests.filter(pl.col("status").is_not_null(), pl.col("time") >= 0)
        robots = list(robots_among(requests["agent"].drop_nulls().unique().to_list()))
        fate = (
            pl.when(pl.col("agent").is_in(pl.Series(robots, dtype=pl.String).implode()))
            .then(pl.lit(Fate.ROBOT.value))
            .when(~pl.col("status").is_in(_READ))
            .then(pl.lit(Fate.FAILED.value))
            .when(pl.col("method").ne_missing("GET") | pl.col("target").is_null())
            .then(pl.lit(Fate.NOT_READING.value))
        )
        requests = requests.with_columns(fate=fate)
        targets = requests["target"].filter(requests["fate"].is_null()).unique()
        with self._lock:
            places = self._places_of(targets)
        requests = requests.join(places, on="target", how="left", maintain_order="left")
        fates = requests["fate"].fill_null(requests["unwanted"])
        dropped = Counter({Fate(fate): count for fate, count in fates.drop_nulls().value_counts().iter_rows()})
        dropped[Fate.MALFORMED] = lines - len(requests)
        return Parsed(self._visits(requests.filter(fates.is_null())), dropped)

    def _places_of(self, targets: pl.Series) -> pl.DataFrame:
        """Each distinct target goes through Python once."""
        if len(self._places) > _REMEMBERED_TARGETS:
            self._places = _PLACES.to_frame()
        distinct = targets.to_frame()
        new = distinct.join(self._places, on="target", how="anti")["target"].to_list()
        rows = [
            (target, *place, None) if isinstance(place, Located) else (target, None, None, _FATES[place])
            for target, place in zip(new, map(self._ids.locate, new), strict=True)
        ]
        if rows:
            columns = dict(zip(_PLACES, zip(*rows, strict=True), strict=True))
            self._places = pl.concat([self._places, pl.DataFrame(columns, _PLACES)], rechunk=True)
        return self._places.join(distinct, on="target", how="semi")

    def _visits(self, requests: pl.DataFrame) -> pl.DataFrame:
        if requests["forwarded_for"].null_count() < len(requests):
            hops = requests.select("address", pl.col("forwarded_for").fill_null(""))
            clients = {hop: self._proxies.client(*hop) for hop in hops.unique().iter_rows()}
            requests = requests.with_columns(address=pl.Series(map(clients.get, hops.iter_rows()), dtype=pl.String))
        login, target = pl.col("login"), pl.col("target")
        return as_visits(
            requests.lazy(),
            reader=pl.when(login.is_in(("-", "", "%22%22")) | login.is_null())
            .then(pl.concat_str("address", pl.col("agent").fill_null(""), separator=" "))
            .otherwise(STABLE_PREFIX + login),
            time=pl.col("time"),
            document=pl.col("document"),
            url=pl.col("url"),
            handoff=pl.when(target.str.contains(f"{TOKEN_PARAMETER}=", literal=True)).then(target),
        ).collect()
