"""Adds drafts to the record, for `summarize --record` and `serve --record`."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

from ..errors import RadsumError
from ..failure import safe_error
from ..progress import say
from ..registry.drafts import RecordedDraft, Role, findings_digest, write_drafts
from ..registry.ledger import Ledger
from ..registry.patients.exclusions import excluded
from ..registry.patients.index import Patients, patient_ids
from ..registry.store import Store
from ..report import Report

FLUSH_SECONDS = 15
MOST_WAITING = 100_000  # While the workspace can't be reached.
_LONGEST_ID = 256
_DAY = 86_400
WRITTEN, EXCLUDED, NO_ID, LOST = ("written", "excluded", "no id", "lost")


class _Waiting(NamedTuple):
    patient_ids: tuple[str, ...]
    draft: RecordedDraft  # Without its hashes, whose key has to be fetched.


class Recorder:
    """`add` only queues a draft. `flush` writes the queue, and keeps it if that fails."""

    def __init__(
        self, store: Store, days: int, on_count: Callable[[str, int], None] = lambda *_: None
    ) -> None:
        self.counts = Counter[str]()
        self._store, self._days, self._on_count = store, days, on_count
        self._patients = Patients(store.workspace)
        self._waiting: list[_Waiting] = []
        self._arrived, self._flushing = threading.Event(), threading.Lock()
        self._gone: tuple[str, set[str]] = ("", set())  # With the ledger's head at that time.

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def add(self, report: Report, row: Mapping[str, Any], *, shadow: bool = False) -> None:
        """`row` is a draft as it was given out."""
        ids = patient_ids(report)
        if not report.has_id or max(map(len, (report.id, *ids))) > _LONGEST_ID:
            self._count(NO_ID)
        elif self.waiting >= MOST_WAITING:
            self._count(LOST)
        else:
            role: Role = "shadow" if shadow else "control" if row["control"] else "shown"
            draft = RecordedDraft(
                report_id=report.id,
                report="",
                patient=(),
                findings=findings_digest(report),
                at=(now := time.time()),
                keep_until=now + self._days * _DAY,
                version=row["model_version"],
                source=row.get("source", ""),
                role=role,
                text=row["impression"],
            )
            self._waiting.append(_Waiting(ids, draft))
            self._arrived.set()

    def flush(self) -> None:
        with self._flushing:
            if not (batch := self._waiting[:]):
                return
            gone = self._excluded()
            for ids, draft in batch:
                draft.report = self._patients.hash("report", draft.report_id)
                draft.patient = tuple(self._patients.hash("patient", each) for each in ids)
            kept = [each for _, each in batch if gone.isdisjoint(each.people)]
            if kept:
                write_drafts(self._store.workspace, kept)
            del self._waiting[: len(batch)]
            self._count(WRITTEN, len(kept))
            self._count(EXCLUDED, len(batch) - len(kept))

    def try_flush(self) -> RadsumError | None:
        try:
            self.flush()
        except Exception as error:
            return safe_error(error)
        return None

    def keep_flushing(self) -> NoReturn:
        """For a thread. A failure is said once, and tried again until it passes."""
        failing = False
        while True:
            self._arrived.wait(FLUSH_SECONDS)
            self._arrived.clear()
            had_work, error = self.waiting, self.try_flush()
            if bool(error) != failing:
                say(f"Drafts wait in memory: {error}" if error else "Drafts are recorded again.")
            failing = bool(error)
            if had_work:
                time.sleep(FLUSH_SECONDS)

    def _excluded(self) -> set[str]:
        """The whole ledger is read only when it has grown."""
        head = Ledger.read(self._store, last=1).head
        if head != self._gone[0]:
            self._gone = head, excluded(self._store, Ledger.read(self._store))
        return self._gone[1]

    def _count(self, outcome: str, count: int = 1) -> None:
        self.counts[outcome] += count
        self._on_count(outcome, count)
