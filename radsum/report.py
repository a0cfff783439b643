"""The record that every reader yields and every model reads."""

from dataclasses import dataclass, field, replace
from typing import Literal

Status = Literal["final", "preliminary", "corrected", "cancelled"]
UNKNOWN_SOURCE = "unknown"  # Where a report is like none of the sources.


@dataclass(frozen=True, slots=True, repr=False)
class Report:
    """One radiology report. It has no repr of its fields, so it can't leak into a log."""

    id: str
    findings: str
    background: str = ""
    impression: str = ""
    patient_id: str = ""
    addendum: str = ""
    date: str = ""  # YYYY-MM-DD where it was understood, else as written.
    status: Status = "final"
    revision: str = ""  # A number or a time; the greater is the later.
    drafted_by: str = ""
    modality: str = ""
    body_part: str = ""
    radiologist: str = ""  # Names a person, so it is never shown or logged.
    source: str = ""  # The summarizer to draft with, in place of the router's choice.
    draft: str = ""  # What a model had drafted before the impression was signed.
    has_id: bool = True  # False where the input has none, and `id` is the row's number.
    file: str = field(default="", compare=False)  # Safe to show, as is `position`.
    position: str = field(default="", compare=False)

    @property
    def place(self) -> str:
        return f"{self.file}, {self.position}" if self.position else self.file

    def with_addendum(self) -> "Report":
        """The report to draft from: its findings end with its addendum, which may correct them."""
        if self.findings.endswith(self.addendum):
            return self
        return replace(self, findings=f"{self.findings}\n{self.addendum}".strip())


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A row that could not be read. Its place and reason hold no patient text."""

    id: str = field(repr=False)
    place: str
    reason: str
