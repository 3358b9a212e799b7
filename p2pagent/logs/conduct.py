"""Robots by behaviour: what one client did in one day. See docs/logs.md for the rules and how well they do."""

import polars as pl

from p2pagent.settings.section import DAY

BARE_VISITS = 3  # by its third page, a browser has long loaded an asset or named a referrer
POLLING_VISITS = 20
CRAWLING_VISITS = 200
_FEW = 10  # one in this many is next to none
_WITNESSES = 20  # clients that name referrers, before the lack of one means anything on a site
_REMEMBERED_CLIENTS = 500_000

_COUNTS = ("visits", "assets", "referred", "asked_rules")


def with_clients(requests: pl.DataFrame) -> pl.DataFrame:
    """`caller` is a hash of the address and the user agent, and `client` is that on one day."""
    day = (pl.col("time") / DAY).cast(pl.UInt64)
    requests = requests.with_columns(caller=pl.col("address").hash(1) ^ pl.col("agent").hash(2))
    return requests.with_columns(client=pl.col("caller") // (1 << 16) * (1 << 16) + day % (1 << 16))


def deeds_in(requests: pl.DataFrame, visit: pl.Expr, asset: pl.Expr) -> pl.DataFrame:
    """What each client did. `pages` is a set of 64 bits, each standing for the pages that hash to it."""
    page = pl.lit(2, pl.UInt64).pow((pl.col("target").hash(3) % 64).cast(pl.UInt32))
    return _summed(
        requests.lazy().select(
            "client",
            visits=visit,
            assets=asset,
            referred=pl.col("referrer").str.len_bytes() > 1,
            asked_rules=pl.col("target") == "/robots.txt",
            pages=page * visit,
        )
    )


def _summed(deeds: pl.LazyFrame) -> pl.DataFrame:
    return deeds.group_by("client").agg(pl.col(_COUNTS).sum(), pl.col("pages").bitwise_or()).collect()


class Conduct:
    """Remembers the latest days' deeds, in memory only, so that a log may come in pieces."""

    def __init__(self) -> None:
        self._earlier: pl.DataFrame | None = None  # the longest silent first

    def robots(self, deeds: list[pl.DataFrame], repeated: pl.Series | None = None) -> pl.Series:
        """The robots, by these deeds and their earlier ones. `repeated` has the client of each visit counted twice."""
        earlier = deeds[0].clear() if self._earlier is None else self._earlier
        is_back = earlier["client"].is_in(pl.concat(deeds)["client"].implode())
        present = _summed(pl.concat([earlier.filter(is_back), *deeds]).lazy()).sort("client")
        if repeated is not None:
            counted = present.join(repeated.value_counts(), "client", "left", maintain_order="left")
            present = counted.with_columns(pl.col("visits") - pl.col("count").fill_null(0)).drop("count")
        every = pl.concat([earlier.filter(~is_back), present], rechunk=True)
        day = pl.col("client") % (1 << 16)
        latest = deeds[-1].select(day.median().cast(pl.Int64)).item()
        self._earlier = (every if latest is None else every.filter(day >= latest - 1)).tail(_REMEMBERED_CLIENTS)

        visits, assets, referred, asked_rules = map(pl.col, _COUNTS)
        bare = (assets + referred) * _FEW < visits
        witnesses = ((referred > 0) & (visits > 0)).sum()
        referrers_are_usual = every.select((witnesses >= _WITNESSES) & (5 * witnesses >= (visits > 0).sum())).item()
        polls = (visits >= POLLING_VISITS) & (pl.col("pages").bitwise_count_ones() * _FEW <= visits.clip(0, 100))
        return present.filter(
            ((asked_rules > 0) & (assets <= visits))
            | (polls & (assets * _FEW < visits))
            | (bare & (visits >= CRAWLING_VISITS))
            | (bare & (visits >= BARE_VISITS) & referrers_are_usual)
        )["client"]
