"""From a web server's requests to visits."""

from collections import Counter
from urllib.parse import urlsplit

import polars as pl

from p2pagent.documents.ids import ORIGIN, TOKEN_PARAMETER
from p2pagent.documents.visits import STABLE_PREFIX, Fate
from p2pagent.formats.presets import document_ids
from p2pagent.logs.conduct import deeds_in, with_clients
from p2pagent.logs.custom import CustomFormat
from p2pagent.logs.frames import Parsed, browser_name, visits_and_readers
from p2pagent.logs.places import Places
from p2pagent.logs.recognising import requests_in
from p2pagent.logs.robots import by_name
from p2pagent.network.addresses import Proxies
from p2pagent.settings import Settings

_READ = (200, 304)  # the statuses that COUNTER counts
_REDIRECTED = (302, 303, 307)
_NO_LOGIN = ("-", "", "%22%22")


class AccessLog:
    def __init__(self, settings: Settings, remembered_targets: int = 1_500_000) -> None:
        logs, site = settings.logs, urlsplit(settings.serving.site_url).hostname
        self._places = Places(document_ids(settings), remembered_targets)
        self._custom = CustomFormat(logs.log_format) if logs.log_format else None
        self._proxies = Proxies(settings.serving.trusted_proxies)
        hosts = (site, *logs.other_hosts) if site and "*" not in logs.other_hosts else ()
        self._hosts = [host.lower().removeprefix("www.") for host in hosts]
        self._robot_rules = logs.robot_rules
        self._settings = settings

    def __reduce__(self) -> tuple[type, tuple[Settings]]:
        """For another process, which does without what this one remembers."""
        return AccessLog, (self._settings,)

    def parse(self, block: bytes) -> Parsed:
        dropped = Counter[Fate]()
        requests, dropped[Fate.MALFORMED] = self.requests(block)
        if self._hosts and not requests["target"].str.starts_with("/").all():
            # Most servers answer a full URL of any host as their own, and it would become a document's link.
            requests = requests.with_columns(host=pl.coalesce(pl.col("target").str.extract(ORIGIN), "host"))
        if self._hosts and requests["host"].null_count() < len(requests):
            host = pl.col("host").str.to_lowercase().str.replace_all(r"^www\.|:\d+$", "")
            requests, dropped[Fate.OTHER_SITE] = _without(requests, ~host.is_in([*self._hosts, "-", "_"]))
        requests = requests.drop("host", "forwarded_for")
        if "name" in self._robot_rules:
            requests, dropped[Fate.ROBOT] = _without(requests, by_name(requests["agent"]))

        status = pl.col("status")
        succeeded = status.is_in(_READ) | (status.is_in(_REDIRECTED) & pl.col("redirects").fill_null(False))
        reading = pl.col("method").eq_missing("GET") & pl.col("target").is_not_null()
        placed = with_clients(self._places.add_to(requests)).with_columns(failed=~succeeded, read=succeeded & reading)
        read, asset = pl.col("read"), pl.col("asset")
        visit = read & pl.col("document").is_not_null()
        fates = {
            Fate.FAILED: pl.col("failed"),
            Fate.NOT_READING: ~read & ~pl.col("failed"),
            Fate.ASSET: read & asset,
            Fate.UNMATCHED: read & ~asset & ~visit,
        }
        counts = placed.select(is_so.sum().alias(fate) for fate, is_so in fates.items()).row(0)
        dropped.update(dict(zip(fates, counts, strict=True)))
        handoff = reading & pl.col("target").str.contains(f"{TOKEN_PARAMETER}=", literal=True)
        visits, readers = visits_and_readers(
            placed.drop("referrer", "status").filter(visit | (handoff & ~asset)),
            **self._who(requests),
            time=pl.col("time"),
            document=pl.when(visit).then("document"),
            url=pl.col("url"),
            action=pl.col("action"),
            handoff=pl.when(handoff).then("target"),
        )
        deeds = deeds_in(placed, visit, asset) if "behaviour" in self._robot_rules else None
        return Parsed(visits, readers, dropped, deeds)

    def requests(self, block: bytes) -> tuple[pl.DataFrame, int]:
        """The good lines, with readers' addresses in place of trusted proxies', and how many are bad."""
        requests, bad = requests_in(block, self._custom)
        return self._past_proxies(requests) if requests["forwarded_for"].count() else requests, bad

    def _past_proxies(self, requests: pl.DataFrame) -> pl.DataFrame:
        proxies = [address for address in requests["address"].drop_nulls().unique() if self._proxies.trusts(address)]
        hops = (
            requests.select("address", "forwarded_for").filter(pl.col("address").is_in(proxies)).drop_nulls().unique()
        )
        hops = hops.with_columns(behind=pl.Series([self._proxies.client(*hop) for hop in hops.rows()], dtype=pl.String))
        joined = requests.join(hops, on=("address", "forwarded_for"), how="left", maintain_order="left")
        return joined.with_columns(address=pl.coalesce("behind", "address")).drop("behind")

    @staticmethod
    def _who(requests: pl.DataFrame) -> dict[str, pl.Expr]:
        browser, has_login = browser_name(pl.col("address"), pl.col("agent")), ~pl.col("login").is_in(_NO_LOGIN)
        if not requests.select(has_login.any()).item():
            return {"reader": pl.col("caller"), "name": browser, "client": pl.col("client")}
        return {
            "reader": pl.col("caller") ^ pl.when(has_login).then(pl.col("login").hash(3)).otherwise(0),
            "name": pl.when(has_login).then(STABLE_PREFIX + pl.col("login")).otherwise(browser),
            "browser": pl.when(has_login).then(browser),
            "client": pl.when(~has_login.fill_null(False)).then("client"),  # whoever has logged in is a person
        }


def _without(requests: pl.DataFrame, unwanted: pl.Expr) -> tuple[pl.DataFrame, int]:
    rest = requests.remove(unwanted)
    return rest, len(requests) - len(rest)
