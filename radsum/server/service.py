"""Answers with whichever version is the champion at the time."""

import asyncio
from collections.abc import Mapping, Sequence

from starlette.exceptions import HTTPException

from ..drafting import CHUNK, Draft, Refusal, draftable, read_input
from ..registry.refs import CHALLENGER, CHAMPION
from ..registry.store import Store
from ..report import Report, Unreadable
from .batcher import Batcher
from .follower import Follower
from .messages import MAX_REPORTS, Inspection, Work
from .metrics import Metrics

_INSPECTION_WEIGHT = 8  # In reports: two models, each traced.


class Service:
    def __init__(self, store: Store, capacity: int) -> None:
        self.store = store
        self.metrics = Metrics()
        self.follower = Follower(store, self.metrics.follow_failures.inc)
        self._most = min(MAX_REPORTS, capacity)
        self._batcher = Batcher(self._draft, batch=CHUNK, capacity=capacity)
        self.metrics.pending.set_function(lambda: self._batcher.pending)
        self.metrics.champion.set_function(lambda: self.version() or 0)

    def version(self) -> int | None:
        champion = self.follower.models.get(CHAMPION)
        return champion.version if champion else None

    def ready_version(self) -> int:
        if (version := self.version()) is None:
            raise HTTPException(503, "No champion is loaded yet.")
        return version

    async def summarize(self, records: Sequence[Mapping[str, object]]) -> list[Draft | Refusal]:
        if len(records) > self._most:
            raise HTTPException(413, f"A request may have at most {self._most} reports.")
        self.ready_version()
        return await asyncio.wrap_future(self._batcher.submit(await _read(records)))

    async def inspect(self, record: Mapping[str, object]) -> Inspection:
        report = draftable(*await _read([record]))
        if isinstance(report, Unreadable):
            raise HTTPException(422, report.reason)
        if not self.follower.models:
            raise HTTPException(503, "No model is loaded yet.")
        weight = min(_INSPECTION_WEIGHT, self._most)
        future = self._batcher.submit_alone(lambda: self._inspect(report), weight)
        return await asyncio.wrap_future(future)

    def _draft(self, reports: Sequence[Report | Unreadable]) -> list[Draft | Refusal]:
        rows = list(self.follower.models[CHAMPION].draft(reports))
        self.metrics.batch.observe(len(rows))
        for row in rows:
            if "error" in row:
                self.metrics.refusals.inc()
                continue
            self.metrics.drafts.labels(row["source"], row["model_version"]).inc()
            quoted = any(item["origin"] == "quoted" for item in row["evidence"])
            self.metrics.repaired.labels(row["model_version"]).inc(quoted)
        return rows

    def _inspect(self, report: Report) -> Inspection:
        models = self.follower.models
        works = [
            Work(alias=alias, model_version=model.version, **model.bundle.trace([report])[0])
            for alias in (CHAMPION, CHALLENGER)
            if (model := models.get(alias))
        ]
        return Inspection(findings=report.findings, models=works)


async def _read(records: Sequence[Mapping[str, object]]) -> list[Report | Unreadable]:
    """In a thread, since cutting megabytes into sections would hold up the probes."""
    return await asyncio.to_thread(lambda: list(read_input(records)))
