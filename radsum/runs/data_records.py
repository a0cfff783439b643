"""Shows what a run found in its reports, and keeps that in MLflow: quality, feedback and drift."""

from .. import progress
from ..data.validation.quality import Quality
from ..errors import InputError
from ..monitoring.drift import Drift, drift_page
from ..monitoring.feedback.page import feedback_page
from ..monitoring.feedback.summary import FEEDBACK_FILE, Feedback
from .run import Step


def record_quality(step: Step, quality: Quality, counts: dict[str, int]) -> None:
    summary = step.scratch / "validation.txt"
    summary.write_text("\n".join(quality.lines()) + "\n", encoding="utf-8", errors="replace")
    step.log_file(summary)
    step.log_json("validation.json", quality.model_dump(mode="json"))
    step.log_metrics(counts)
    for line in quality.lines():
        progress.say(line)
    if quality.stops:
        raise InputError("\n".join(quality.stops))


def record_feedback(step: Step, feedback: Feedback | None) -> None:
    if feedback is None:
        return
    page = step.scratch / "feedback.html"
    page.write_text(feedback_page(feedback), encoding="utf-8")
    step.log_file(page)
    step.log_json(FEEDBACK_FILE, feedback.model_dump(mode="json"))
    step.log_metrics(feedback.metrics())
    if scores := feedback.overall:
        progress.say(f"drafts: {scores.accepted.value:.0%} of {scores.reports:,} signed unchanged")
    for fall in feedback.falls:
        progress.say(f"Warning: {fall.text}")


def record_drift(step: Step, drift: Drift) -> None:
    page = step.scratch / "drift.html"
    page.write_text(drift_page(drift), encoding="utf-8")
    step.log_file(page)
    step.log_json("drift.json", drift.model_dump(mode="json"))
    step.log_metrics({"new_reports": drift.new_reports, "drifted": bool(drift.summary())})
    progress.say(f"new reports: {drift.new_reports:,}; drift: {drift.summary() or 'none'}")
