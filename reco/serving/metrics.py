"""What the server counts, for Prometheus. Workers add theirs up through a shared folder."""

import os
from collections import Counter as Tally

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self._own = own = CollectorRegistry()

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"reco_{name}", about, labels, registry=own)

        def gauge(name: str, about: str) -> Gauge:
            return Gauge(f"reco_{name}", about, registry=own, multiprocess_mode="mostrecent")

        self.requests = Histogram(
            "reco_request_seconds", "Requests", ["route", "status"], buckets=_SECONDS, registry=own
        )
        self._slots = counter("slots", "Slots of served lists", "placement", "source")
        self.events = counter("events", "Events that were stored")
        self.lost_lists = counter("lost_lists", "Served lists that could not be logged")
        self.stale_lists = counter("stale_lists", "Answers given while the event store was away")
        self.version = gauge("champion_version", "The version that is served")
        self.behind = gauge("champion_behind", "1 while the registry's champion cannot be followed")

    def count_list(self, placement: str, sources: list[str]) -> None:
        for source, count in Tally(sources).items():
            self._slots.labels(placement, source).inc(count)

    def text(self) -> bytes:
        return generate_latest(self._of_all_workers())

    def total(self, name: str) -> int:
        return int(self._of_all_workers().get_sample_value(f"reco_{name}_total") or 0)

    def _of_all_workers(self) -> CollectorRegistry:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return self._own
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return registry
