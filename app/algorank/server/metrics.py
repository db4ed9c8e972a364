"""What /metrics reports."""

import contextlib
from collections.abc import Iterator, Mapping

from fastapi import Response
from prometheus_client import CollectorRegistry, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from algorank.api.service import exposition
from algorank.db.store import OUTAGES, Store
from algorank.services import status

BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
DATABASE_UP = ("algorank_database_up", "Whether it answers.")


class Metrics(CollectorRegistry):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.latency = Histogram(
            "algorank_request_seconds",
            "The time that this replica took to answer.",
            ["method", "route", "status"],
            buckets=BUCKETS,
            registry=self,
        )
        self.register(_StoreCollector(store))


def outage_report() -> Response:
    """For a scraper whose key cannot be looked up: no more than /health tells anyone."""
    registry = CollectorRegistry()
    Gauge(*DATABASE_UP, registry=registry).set(0)
    return exposition(registry)


class _StoreCollector(Collector):
    """Reads the database at each scrape, so all replicas say the same."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        gauges = None
        with contextlib.suppress(*OUTAGES):
            gauges = status.gauges(self._store)
        yield GaugeMetricFamily(*DATABASE_UP, gauges is not None)
        if gauges is None:
            return
        yield GaugeMetricFamily("algorank_workers", "Workers that are alive.", gauges.workers)
        yield _by("status", "algorank_jobs", "The depth of the queue.", gauges.jobs)
        yield _by("kind", "algorank_failed_jobs", "Those still listed.", gauges.failed_jobs)
        is_open, stalled = "Neither finished nor published.", "Open, and silent for a whole lease."
        yield _by("scenario", "algorank_open_sessions", is_open, gauges.open_sessions)
        yield _by("scenario", "algorank_stalled_sessions", stalled, gauges.stalled_sessions)
        age, lag = "Since the default model was fitted.", "Changes to the history since then."
        yield _by("scenario", "algorank_model_age_seconds", age, gauges.model_age)
        yield _by("scenario", "algorank_model_lag_revisions", lag, gauges.model_lag)


def _by(label: str, name: str, description: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, description, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
