"""The Prometheus metrics. No label holds anything that a client wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        self.seconds = Histogram(
            "radsum_request_seconds",
            "Time to answer a request.",
            ["path", "status"],
            buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
            registry=registry,
        )
        self.batch = Histogram(
            "radsum_batch_reports",
            "Reports in a batch.",
            buckets=(1, 2, 4, 8, 16, 32, 64, 128, 256),
            registry=registry,
        )
        self.drafts = Counter(
            "radsum_drafts",
            "Impressions drafted, by the summarizer that the report was routed to.",
            ["source", "model_version"],
            registry=registry,
        )
        self.repaired = Counter(
            "radsum_repaired_drafts",
            "Impressions that quote from the findings.",
            ["model_version"],
            registry=registry,
        )
        self.refusals = Counter(
            "radsum_refusals", "Reports that got an error, not an impression.", registry=registry
        )
        self.follow_failures = Counter(
            "radsum_follow_failures",
            "Failed attempts to read an alias or to load its version.",
            registry=registry,
        )
        self.recorded = Counter(
            "radsum_recorded_drafts",
            "Drafts that were written to the record, or left out of it and why.",
            ["outcome"],
            registry=registry,
        )
        self.unrecorded = Gauge(
            "radsum_unrecorded_drafts", "Drafts that wait to be recorded.", registry=registry
        )
        self.shadowed = Counter(
            "radsum_shadow_reports",
            "Reports that the challenger drafted, skipped or failed on.",
            ["outcome"],
            registry=registry,
        )
        self.pending = Gauge("radsum_pending_reports", "Reports in the queues.", registry=registry)
        self.champion = Gauge(
            "radsum_champion_version", "The version being served, or 0.", registry=registry
        )
