"""Answers a request with the version that is the champion when it arrives."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from starlette.exceptions import HTTPException

from ..data.limits import MAX_REPORT_CHARACTERS
from ..drafting import Refusal
from ..monitoring.recorder import Recorder
from ..progress import say
from ..registry.refs import CHALLENGER, CHAMPION
from ..registry.store import Store
from ..report import Report, Unreadable
from .messages import Inspection, ReportBody, ServedDraft
from .metrics import Metrics
from .models.batcher import Batcher, Result
from .models.follower import Follower
from .models.inspection import inspect
from .models.loading import LoadedModel, Numbered
from .models.shadow import Shadow

# A batch can't be interrupted, and one report may take seconds. So a request that fits one quick
# batch has a thread apart from the others, whose larger batches are more efficient.
QUICK_TOKENS, BULK_TOKENS = 1024, 8192
_TOKENS_TO_WRITE = 100  # What any report costs, beside reading it.
_CHARACTERS_A_TOKEN = 4
_LAST_FLUSH_SECONDS = 5


class Service:
    def __init__(
        self,
        store: Store,
        scratch: Path,
        capacity: int,
        record_days: int | None = None,
        *,
        shadow: bool = False,
    ) -> None:
        self.store, self._capacity = store, capacity
        self.metrics = Metrics()
        self.follower = Follower(store, scratch, self.metrics.follow_failures.inc)
        self._quick = Batcher(QUICK_TOKENS, capacity, self.metrics.batch.observe)
        self._bulk = Batcher(BULK_TOKENS, capacity, self.metrics.batch.observe)
        self.metrics.pending.set_function(self._pending)
        self.metrics.champion.set_function(
            lambda: self.champion().version if CHAMPION in self.follower.models else 0
        )
        self._recorder: Recorder | None = None
        self._shadow: Shadow | None = None
        if record_days:
            self._start_recording(record_days, shadow=shadow)

    def close(self) -> None:
        """Writes the last drafts, unless the workspace keeps that waiting."""
        if recorder := self._recorder:
            last = threading.Thread(target=recorder.try_flush, daemon=True)
            last.start()
            last.join(_LAST_FLUSH_SECONDS)
            if recorder.waiting:
                say(f"{recorder.waiting:,} drafts could not be recorded.")

    def champion(self) -> LoadedModel:
        if CHAMPION not in self.follower.models:
            raise HTTPException(503, "No champion is loaded yet.")
        return self.follower.models[CHAMPION]

    async def summarize(self, reports: Sequence[ReportBody]) -> list[ServedDraft | Refusal]:
        if len(reports) > self._capacity:
            raise HTTPException(413, f"A request may have at most {self._capacity} reports.")
        answers = await self._queue(self.champion().answer, reports, drafts=1)
        for report, row in answers:
            if "error" in row:
                self.metrics.refusals.inc()
                continue
            self.metrics.drafts.labels(row["source"], row["model_version"]).inc()
            quoted = any(item["origin"] == "quoted" for item in row["evidence"])
            self.metrics.repaired.labels(row["model_version"]).inc(quoted)
            self._record(report, row)
        return [row for _, row in answers]

    async def inspect(self, report: ReportBody) -> Inspection:
        if not (models := self.follower.models):
            raise HTTPException(503, "No model is loaded yet. `radsum run` trains one.")
        (inspection,) = await self._queue(
            lambda records: [inspect(models, *records)], [report], drafts=len(models)
        )
        return inspection

    def _pending(self) -> int:
        return self._quick.pending + self._bulk.pending

    def _start_recording(self, days: int, *, shadow: bool) -> None:
        metrics = self.metrics
        recorder = self._recorder = Recorder(
            self.store, days, lambda outcome, count: metrics.recorded.labels(outcome).inc(count)
        )
        metrics.unrecorded.set_function(lambda: recorder.waiting)
        threading.Thread(target=recorder.keep_flushing, daemon=True).start()
        if shadow:
            self._shadow = Shadow(
                recorder,
                lambda: self.follower.models.get(CHALLENGER),
                lambda: self._pending() > 0,
                lambda outcome: metrics.shadowed.labels(outcome).inc(),
            )
            threading.Thread(target=self._shadow.keep_drafting, daemon=True).start()

    def _record(self, report: Report | Unreadable, row: ServedDraft) -> None:
        assert isinstance(report, Report)
        if self._recorder:
            self._recorder.add(report, row)
        if self._shadow:
            self._shadow.offer(report, control=row["control"])

    async def _queue(
        self,
        work: Callable[[Sequence[Numbered]], Sequence[Result]],
        reports: Sequence[ReportBody],
        *,
        drafts: int,
    ) -> list[Result]:
        if not reports:
            return []
        records = [report.record() for report in reports]
        tokens = [drafts * _tokens(record) for record in records]
        batcher = self._quick if sum(tokens) <= QUICK_TOKENS else self._bulk
        return await asyncio.wrap_future(batcher.submit(work, [*enumerate(records, 1)], tokens))


def _tokens(record: dict[str, object]) -> int:
    """An estimate: to count them would be much of the work itself."""
    characters = sum(len(str(value)) for value in record.values())
    return _TOKENS_TO_WRITE + min(characters, MAX_REPORT_CHARACTERS) // _CHARACTERS_A_TOKEN
