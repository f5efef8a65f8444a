"""Prometheus metrics. No label names a tenant, a token or a record."""

from memory_protocol._support.extras import require_extra


class Metrics:
    def __init__(self) -> None:
        with require_extra("http"):
            import prometheus_client as prometheus

        self._registry = prometheus.CollectorRegistry()
        self._exposition = prometheus.generate_latest
        prometheus.ProcessCollector(registry=self._registry)
        self._requests = prometheus.Counter(
            "memp_requests",
            "Requests, by operation and gRPC status code.",
            ("operation", "code"),
            registry=self._registry,
        )
        self._seconds = prometheus.Histogram(
            "memp_request_seconds",
            "Time from a request's arrival at the gate to its result.",
            ("operation",),
            buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30),
            registry=self._registry,
        )

    def count(self, operation: str, code: str, seconds: float) -> None:
        self._requests.labels(operation, code).inc()
        self._seconds.labels(operation).observe(seconds)

    def render(self) -> bytes:
        return self._exposition(self._registry)
