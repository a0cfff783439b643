"""Who was held out before the upgrade to readers that take more, and other, ids from an export.

A split follows from an id, so an id that is now read differently could move a patient to training.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from ...data.dataset import load_split
from ...data.intake import Part
from ...data.sections.wording import words
from ...report import Report
from ...schema import Frozen
from ...storage.workspace import MissingError
from ..models import aliases, dataset_of
from ..records import parse
from ..store import Store
from .index import Patients, patient_ids

_KEY = "lineage/held-out"


class _Marks(Frozen):
    format: Literal[1] = 1
    parts: dict[str, Part]  # By keyed hash.


class HeldOutBefore:
    """Called with a source's name and a report, it gives the most guarded split that it was in."""

    def __init__(self, store: Store) -> None:
        self._store, self._patients = store, Patients(store.workspace)
        try:
            self._marks = parse(_Marks, store.workspace.read(_KEY), "The list of held-out reports")
        except MissingError:
            self._marks = _Marks(parts=dict(self._of_versions()))

    def save(self) -> None:
        """The first run saves it, before any version is trained on the new reading."""
        self._store.workspace.create_exclusive(_KEY, self._marks.model_dump_json().encode())

    def __call__(self, source: str, report: Report) -> Part:
        if not self._marks.parts:
            return "train"
        marks = (*self._by_id(source, report), *self._by_text(source, report))
        parts = set(map(self._marks.parts.get, marks))
        return "test" if "test" in parts else "validation" if "validation" in parts else "train"

    def _of_versions(self) -> Iterator[tuple[str, Part]]:
        datasets = [dataset_of(self._store, ref) for ref in set(aliases(self._store).values())]
        for part in ("validation", "test"):
            splits = {(n, getattr(s, part)) for each in datasets for n, s in each.sources.items()}
            for source, split in splits:
                with suppress(MissingError):  # `radsum gc` has freed it.
                    for report in load_split(self._store.workspace, split):
                        marks = [*self._by_id(source, report)] or self._by_text(source, report)
                        yield from ((mark, part) for mark in marks)

    def _by_id(self, source: str, report: Report) -> Iterator[str]:
        for patient in patient_ids(report):
            yield self._patients.hash("patient", patient)
        if report.has_id:
            yield self._patients.hash("report", f"{source} {report.id}")

    def _by_text(self, source: str, report: Report) -> Iterator[str]:
        """By its findings' words; or, as those may be cut differently now, by its row."""
        yield self._patients.hash("report", f"{source} {words(report.findings)}")
        if not report.has_id:
            yield self._patients.hash(
                "report", f"{source} {report.id} {words(report.impression)[:1]}"
            )
