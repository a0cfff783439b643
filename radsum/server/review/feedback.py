"""Reads the latest feedback on drafts that a run has logged."""

from datetime import UTC, datetime
from typing import NamedTuple

from ...monitoring.feedback.summary import FEEDBACK_FILE, Feedback
from ...registry.artifacts import read_bytes
from ...registry.records import parse
from ...registry.store import Store

# The metric is logged after the file, so a run that has the metric has the file.
_MEASURED = "attributes.run_name = 'prepare' AND metrics.`feedback.falls` >= 0"


class LoggedFeedback(NamedTuple):
    at: datetime
    feedback: Feedback


def latest_feedback(store: Store) -> LoggedFeedback | None:
    """Reads from MLflow, because the server may have no access to the workspace."""
    for run in store.client.search_runs([store.experiment_id], _MEASURED, max_results=1):
        stored = read_bytes(store, run.info.artifact_uri, FEEDBACK_FILE)
        at = datetime.fromtimestamp(run.info.start_time / 1000, UTC)
        return LoggedFeedback(at, parse(Feedback, stored, f"The feedback of run {run.info.run_id}"))
    return None
