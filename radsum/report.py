"""The record that every reader yields and every model reads."""

from dataclasses import dataclass, field, replace
from typing import Literal

Status = Literal["final", "preliminary", "corrected", "cancelled", "unknown"]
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
    # The rest is known only while an input is read, and is not stored.
    unplaced: str = field(default="", compare=False)  # Outside the findings, but may be one.
    other_patient_ids: tuple[str, ...] = field(default=(), compare=False)
    site: str = field(default="", compare=False)  # Who gave it its id.
    is_status_update: bool = field(default=False, compare=False)  # Of text that was sent before.
    file: str = field(default="", compare=False)  # Safe to show, as is `position`.
    position: str = field(default="", compare=False)

    @property
    def location(self) -> str:
        return f"{self.file}, {self.position}" if self.position else self.file

    @property
    def is_final(self) -> bool:
        return self.status in ("final", "corrected")

    def with_addendum(self) -> "Report":
        """The report to draft from: all that may be a finding, and last the addendum."""
        if not self.unplaced and self.findings.endswith(self.addendum):
            return self
        parts = (self.findings.removesuffix(self.addendum).strip(), self.unplaced, self.addendum)
        return replace(self, findings="\n".join(filter(None, parts)), unplaced="")


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A row that could not be read. Its place and reason hold no patient text."""

    id: str = field(repr=False)
    location: str
    reason: str
