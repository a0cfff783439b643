"""Finds the reports that a model has trained on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..data.report import Report


def trained_rows(reports: Sequence[Report], training: Iterable[Report]) -> set[int]:
    """The rows of `reports` that are in `training`, or whose patient is. It streams `training`."""
    rows: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, report in enumerate(reports):
        for mark in _marks(report):
            rows[mark].append(row)
    return {row for report in training for mark in _marks(report) for row in rows.pop(mark, ())}


def _marks(report: Report) -> Iterator[tuple[str, ...]]:
    """Text alone can't mark a report, since templates repeat; nor can an id, which sites reuse."""
    if report.patient_id:
        yield "patient", report.patient_id
    if report.has_id:
        yield "report", report.id, report.findings
    else:
        yield "text", report.findings, report.background, report.impression
