"""Decides whether a run has reason to train."""

from ..data.settings import RetrainSettings
from .drift import Drift


def retrain_decision(
    settings: RetrainSettings, drift: Drift | None, fall: str = ""
) -> tuple[bool, str]:
    if not (settings.on_drift or settings.on_new_reports or settings.on_acceptance_fall):
        return True, ""
    if drift is None:
        return True, "There is no champion yet."
    if settings.on_acceptance_fall and fall:
        return True, fall
    if settings.on_drift and drift.summary():
        return True, f"The data has drifted ({drift.summary()})."
    news = f"New reports since the champion: {drift.new_reports:,}"
    if settings.on_new_reports:
        news += f", and {settings.on_new_reports:,} start a retraining"
        if drift.new_reports >= settings.on_new_reports:
            return True, f"{news}."
    return False, f"{news}. No drift." if settings.on_drift else f"{news}."
