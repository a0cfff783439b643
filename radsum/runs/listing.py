"""The pipeline's runs, newest first, each with how it ended and why."""

import json
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice
from typing import Any, Literal, NamedTuple

from ..registry.artifacts import read_bytes
from ..registry.ledger import Ledger
from ..registry.lineage.standing import standings
from ..registry.relocation import EXPERIMENT
from ..registry.store import Store, paged
from ..registry.tracking.machine import owner_is_gone
from ..registry.tracking.run import FAILURE_TAG, KILLED_STEP_TAG, PARENT_TAG
from ..schema import Frozen
from ..storage.workspace import MissingError
from .lifecycle import DECISION_TAG, RESULT_TAG

RunOutcome = Literal[
    "promoted",
    "rejected",
    "waiting for approval",
    "not due",
    "unchanged",
    "failed",
    "killed",
    "running",
    "unknown",
]
_DECISIONS: dict[str, RunOutcome] = {
    "promoted": "promoted",
    "rejected": "rejected",
    "challenger": "waiting for approval",
    "unchanged": "unchanged",
}
_VERDICT = re.compile(r"version (\d+): \w+\. (.*)", re.DOTALL)
_PAGE = 250


class ListedRun(Frozen):
    run_id: str
    started: datetime
    seconds: float | None  # None for a run that was killed before it could record its end.
    outcome: RunOutcome
    version: int | None = None
    step: str | None = None  # The one that is running, or that ended the run.
    cause: str = ""


class _Found(NamedTuple):
    """One of MLflow's runs without its hundreds of parameters, which would fill the memory."""

    info: Any
    tags: dict[str, str]


def list_runs(store: Store, limit: int | None = None) -> list[ListedRun]:
    experiment = None if store.is_unmade else store.client.get_experiment_by_name(EXPERIMENT)
    if experiment is None:
        return []
    listing = _Listing(store, experiment.experiment_id, limit)
    return list(map(listing.describe, listing.runs))


class _Listing:
    """It asks MLflow about all the listed runs' steps at once, and only if a run needs that."""

    def __init__(self, store: Store, experiment: str, limit: int | None) -> None:
        self._store, self._experiment = store, experiment
        self.runs = self._search("attributes.run_name = 'pipeline'", limit)

    def describe(self, run: _Found) -> ListedRun:
        info, tags = run
        listed = partial(
            ListedRun,
            run_id=info.run_id,
            started=datetime.fromtimestamp(info.start_time / 1000, UTC),
            seconds=((info.end_time or time.time() * 1000) - info.start_time) / 1000,
        )
        # A verdict stands in the ledger even if the run failed afterwards.
        if DECISION_TAG in tags and (verdict := _VERDICT.search(tags.get(RESULT_TAG, ""))):
            return self._judged(listed, tags[DECISION_TAG], int(verdict[1]), verdict[2])
        if info.status == "FINISHED":
            if RESULT_TAG in tags:
                return listed(outcome="not due", cause=tags[RESULT_TAG])
            return self._of_an_earlier_release(listed, info.run_id)
        cause = tags.get(FAILURE_TAG, "")
        if KILLED_STEP_TAG in tags:
            return listed(outcome="killed", step=tags[KILLED_STEP_TAG], cause=cause)
        # A failure also stops any step beside it, and that step is not to blame.
        step = max(
            self._unfinished_steps.get(info.run_id, []),
            key=lambda each: (each.tags.get(FAILURE_TAG) == cause, each.info.status == "KILLED"),
            default=None,
        )
        listed = partial(listed, step=step.info.run_name if step else None)
        if info.status == "RUNNING":
            if owner_is_gone(self._store, tags):
                cause = "Its process ended without closing the run."
                return listed(outcome="killed", seconds=None, cause=cause)
            return listed(outcome="running")
        statuses = (info.status, step and step.info.status)
        killed = "KILLED" in statuses or cause.endswith("Interrupted.")
        return listed(outcome="killed" if killed else "failed", cause=cause)

    def _judged(
        self, listed: partial[ListedRun], decision: str, version: int, reason: str
    ) -> ListedRun:
        if decision == "challenger" and (since := self._no_longer_waiting.get(version)):
            reason = f"No longer waiting. {since}"
        return listed(outcome=_DECISIONS.get(decision, "unknown"), version=version, cause=reason)

    def _of_an_earlier_release(self, listed: partial[ListedRun], run_id: str) -> ListedRun:
        """Up to 0.3.0 only the `promote` step had the verdict."""
        if not (steps := self._promote_steps.get(run_id)):
            return listed(outcome="not due")
        with suppress(MissingError, ValueError, KeyError):
            stored = json.loads(read_bytes(self._store, steps[0].info.artifact_uri, "verdict.json"))
            version = stored["candidate"]["version"]
            return self._judged(listed, stored["decision"], version, stored["reason"])
        return listed(outcome="unknown", cause="Its verdict is gone. See `radsum audit`.")

    @cached_property
    def _no_longer_waiting(self) -> dict[int, str]:
        stands = standings(Ledger.inspect(self._store).entries).items()
        return {ref.version: each.summary for ref, each in stands if each.status != "challenger"}

    @cached_property
    def _unfinished_steps(self) -> dict[str, list[_Found]]:
        return self._steps("attributes.status != 'FINISHED' AND attributes.run_name != 'pipeline'")

    @cached_property
    def _promote_steps(self) -> dict[str, list[_Found]]:
        return self._steps("attributes.status = 'FINISHED' AND attributes.run_name = 'promote'")

    def _steps(self, query: str) -> dict[str, list[_Found]]:
        """Each listed run's such steps, newest first."""
        found = self._search(
            f"{query} AND attributes.start_time >= {self.runs[-1].info.start_time}"
        )
        steps: dict[str, list[_Found]] = {}
        for step in found:
            steps.setdefault(step.tags.get(PARENT_TAG, ""), []).append(step)
        return steps

    def _search(self, query: str, limit: int | None = None) -> list[_Found]:
        """Newest first, which is MLflow's own order."""
        size = min(limit or _PAGE, _PAGE)
        search = partial(
            self._store.client.search_runs, [self._experiment], query, max_results=size
        )
        return [_Found(run.info, run.data.tags) for run in islice(paged(search), limit)]
