"""Readiness on the public port, and Prometheus metrics on the owner's."""

from collections.abc import Iterator, Mapping

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from p2pagent.documents.visits import Fate
from p2pagent.library.report import Report
from p2pagent.library.sending import SENT
from p2pagent.web.library.service import LibraryService


class Monitoring:
    def __init__(self, service: LibraryService) -> None:
        self._service = service

    async def ready(self, _: web.Request) -> web.Response:
        """Names what has stalled, but not why, since causes hold paths."""
        stalled = ["log"] * any(log.problem for log in self._service.logs)
        stalled += ["lists"] * self._service.is_stale
        return web.json_response({"ready": not stalled, "stalled": stalled}, status=503 if stalled else 200)

    async def metrics(self, _: web.Request) -> web.Response:
        text = generate_latest(_Metrics(self._service, await self._service.report()))
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_LATEST})


class _Metrics(Collector):
    def __init__(self, service: LibraryService, report: Report) -> None:
        self._logs = service.logs
        self._report = report

    def collect(self) -> Iterator[Metric]:
        report, logs, peers = self._report, self._logs, self._report.peers
        yield _family("lines_total", "Lines read", "fate", {fate: report.lines.get(fate, 0) for fate in Fate})
        yield _family("lists_shown_total", "Lists that readers saw", "", {"": sum(report.by_day["lists"].values())})
        yield _family("clicks_total", "Clicks in those lists", "", {"": sum(report.by_day["clicks"].values())})
        yield _family("documents", "Local documents that may be shown", "", {"": report.documents})
        yield _family("documents_with_lists", "Those that have a list", "", {"": report.with_lists})
        yield _family("latest_visit_timestamp_seconds", "The latest visit learned", "", {"": report.latest_visit})
        yield _family("log_unread_bytes", "Not yet read", "log", {log.name: log.unread_bytes for log in logs})
        yield _family("log_up", "1 if it can be learned from", "log", {log.name: not log.problem for log in logs})
        harvested = {harvest.source: harvest.finished for harvest in report.harvests}
        yield _family("harvest_timestamp_seconds", "The last complete harvest", "source", harvested)
        yield _family("peer_up", "0 if the last contact failed", "peer", {p.id: not p.contact.problem for p in peers})
        yield _family("peer_waiting_messages", "In the outbox", "peer", {peer.id: peer.waiting for peer in peers})
        for what in SENT:
            yield _family(f"peer_sent_{what}_total", "Sent", "peer", {p.id: p.sent.get(what, 0) for p in peers})


def _family(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"p2pagent_{name}", f"{meaning}.", labels=[label] if label else [])
    for key, value in values.items():
        family.add_metric([key] if label else [], float(value))
    return family
