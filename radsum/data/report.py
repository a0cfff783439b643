"""The record that every reader yields and every model reads."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, repr=False)
class Report:
    """One radiology report. It has no repr of its fields, so it can't leak into a log."""

    id: str
    findings: str
    background: str = ""
    impression: str = ""
    patient_id: str = ""
