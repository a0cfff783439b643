"""Finds a signed report's drafts in the record."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ...data.drafted import is_drafted
from ...registry.drafts import RecordedDraft, Role, findings_digest, read_drafts
from ...registry.patients.index import Patients
from ...registry.store import Store
from ...report import Report


class Drafts(NamedTuple):
    shown: RecordedDraft | None = None
    withheld: RecordedDraft | None = None  # Only where no draft was shown.
    shadow: RecordedDraft | None = None


class DraftIndex:
    def __init__(self, store: Store) -> None:
        self.store, self._patients = store, Patients(store.workspace)
        self.by_id: defaultdict[str, list[RecordedDraft]] = defaultdict(list)
        for draft in read_drafts(store):
            self.by_id[draft.report_id].append(draft)

    def drafts_of(self, report: Report) -> Drafts:
        """Two sites may number their reports alike, so another patient's draft never matches."""
        if not report.has_id or not (found := self.by_id.get(report.id)):
            return Drafts()
        if report.patient_id:
            known = set(self._patients.hashes(report))
            found = [each for each in found if not each.patient or known.intersection(each.patient)]
        shown = _last(found, "shown", report)
        withheld = None if shown or is_drafted(report) else _last(found, "control", report)
        return Drafts(shown, withheld, _last(found, "shadow", report))

    def mark(self, report: Report) -> Report:
        """Sets `drafted_by` and `draft`. An exported `draft` wins, as it was really shown."""
        if shown := self.drafts_of(report).shown:
            by = f"radsum {shown.version}"
            return replace(report, drafted_by=by, draft=report.draft or shown.text)
        return report


def _last(drafts: Iterable[RecordedDraft], role: Role, report: Report) -> RecordedDraft | None:
    """Of several drafts, prefers one made from the signed findings, and then the latest."""
    own = [each for each in drafts if each.role == role]
    if len(own) > 1:
        digest = findings_digest(report)
        return max(own, key=lambda each: (each.findings == digest, each.at))
    return own[0] if own else None
