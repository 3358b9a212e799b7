"""What `doctor` finds in the latest lines of a log."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from p2pagent.api.findings import Finding, fault, good, warning
from p2pagent.documents.ids import DocumentIds, Located
from p2pagent.documents.visits import Fate
from p2pagent.errors import UserError
from p2pagent.formats.files import open_input
from p2pagent.library.shelf import Shelf
from p2pagent.logs.access import AccessLog
from p2pagent.logs.blocks import BLOCK_BYTES
from p2pagent.logs.patterns import likely_preset, shapes_of
from p2pagent.logs.robots import by_name
from p2pagent.logs.w3c import Directives
from p2pagent.settings import Settings
from p2pagent.settings.repository import Logs

_ENOUGH = 20  # lines, to judge by
_AHEAD_SECONDS = 120


def check_log(path: Path, settings: Settings, shelf: Shelf, now: float) -> Iterator[Finding]:
    try:
        block = _latest_lines(path)
    except UserError as error:
        fix = "Check the path, and let this user read it; on Debian: `sudo usermod -aG adm USER`, then log in again."
        yield fault("log", str(error), fix)
        return
    log = AccessLog(settings)
    requests, bad = log.requests(block)
    if bad > len(requests):
        yield fault(
            "log", f"{bad:,} lines of {path} are in no known format.", "Set log_format to the server's format string."
        )
    elif requests.is_empty():
        yield warning("log", f"{path} is empty.", "Check that the site writes to it, or give yesterday's log.")
    else:
        yield good("log", f"{path} can be read; its latest {len(requests):,} requests were looked at.")
        yield from _check_readers(requests, settings)
        yield from _check_documents(log, block, requests, settings, shelf)
        if (ahead := requests.select(pl.col("time").tail(_ENOUGH).median()).item() - now) > _AHEAD_SECONDS:
            fix = "Synchronise the clocks (`timedatectl set-ntp true`), and check the server's time zone."
            yield fault("clock", f"{path} is {ahead / 60:,.0f} minutes ahead of this machine's clock.", fix)


def _latest_lines(path: Path) -> bytes:
    with open_input(path) as file:
        start = max(file.content.seek(0, 2) - BLOCK_BYTES, 0)
        directives = Directives.at(file.content, start)
        file.content.seek(start)
        return directives.complete(file.content.read().partition(b"\n")[2] if start else file.content.read())


def _check_readers(requests: pl.DataFrame, settings: Settings) -> Iterator[Finding]:
    if not (requests["agent"].str.len_bytes() > 1).any():
        fix = "Log in the combined format; in Traefik, set accessLog.fields.headers.names.User-Agent to keep."
        if requests["agent"].count() and "name" in settings.logs.robot_rules:
            fix += ' Until then, set robot_rules = ["behaviour"].'
            yield fault("user agents", "The log's user agents are all empty, which counts as a robot's.", fix)
        else:
            yield warning("user agents", "The log has no user agents, so robots are caught only by behaviour.", fix)
    else:
        requests = requests.remove(by_name(requests["agent"]))
    if len(requests) >= _ENOUGH:
        address, count = requests["address"].value_counts(sort=True).row(0)
        if count >= 0.95 * len(requests) and not requests["login"].str.contains("[^-]").any():
            fix = "If that is a proxy, add it to trusted_proxies"
            if not requests["forwarded_for"].str.contains("[.:]").any():
                fix += ", and add X-Forwarded-For, in quotes, to the end of the log's format"
            yield fault("proxy", f"{count / len(requests):.0%} of readers' requests come from {address}.", f"{fix}.")


def _check_documents(
    log: AccessLog, block: bytes, requests: pl.DataFrame, settings: Settings, shelf: Shelf
) -> Iterator[Finding]:
    parsed = log.parse(block)
    if parsed.dropped[Fate.OTHER_SITE] == len(requests):
        hosts = ", ".join(requests["host"].value_counts(sort=True)["host"].drop_nulls().head(3))
        yield fault("documents", f"All requests are for other hosts: {hosts}.", "Correct site_url, or set other_hosts.")
        return
    served = requests.filter(pl.col("status") == 200, pl.col("method") == "GET").remove(by_name(requests["agent"]))
    targets = Counter(served["target"].drop_nulls())
    logs, documents = settings.logs, parsed.visits["document"].drop_nulls()
    if not (logs.preset or logs.document_pattern):
        finding = "With no preset or pattern every page is a document, so forms and background requests fill the lists."
        yield warning("documents", finding, _advice(targets, settings))
    elif documents.is_empty():
        rule = f"the preset {logs.preset}" if logs.preset else "document_pattern"
        yield fault("documents", f"No line of the log is a visit that matches {rule}.", _advice(targets, settings))
    else:
        yield good("documents", f"{len(documents):,} of them are visits, to {documents.n_unique():,} documents.")
    if shelf.has_catalog and len(documents) >= _ENOUGH:
        missing = [name for name in documents if not shelf.listed[shelf.find(name) or 0]]
        if len(missing) > 0.9 * len(documents):
            finding = (
                f"{len(missing) / len(documents):.0%} of visits are to documents that the catalogue lacks, such as"
            )
            fix = "Give each record the url that the log has; or set the preset, and run `catalog harvest --full`."
            yield fault("catalogue", f"{finding} {Counter(missing).most_common(1)[0][0]}.", fix)


def _advice(targets: Counter[str], settings: Settings) -> str:
    if (preset := likely_preset(targets, settings.serving.site_url)) and preset != settings.logs.preset:
        return f'The addresses look like those of a known platform: set preset = "{preset}".'
    ids, paths = DocumentIds(Logs()), Counter[str]()
    for target, count in targets.items():
        if isinstance(place := ids.locate(target), Located):
            paths[place.id] += count
    lines = [
        f"  '{shape.pattern}'  {shape.paths:,} paths, {shape.requests:,} requests, such as {shape.example[:100]}"
        for shape in shapes_of(paths)[:6]
    ]
    advice = "Check the path in site_url, or set" if settings.logs.preset else "Set"
    return "\n".join([f"{advice} document_pattern to those of these forms that are documents, joined by |.", *lines])
