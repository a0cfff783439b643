"""Finds the reports that a model has trained on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..data.intake import report_identity
from ..report import Report


def trained_rows(reports: Sequence[Report], training: Iterable[Report]) -> set[int]:
    """The rows of `reports` that are in `training`, or whose patient is. It streams `training`."""
    rows: defaultdict[int | str, list[int]] = defaultdict(list)
    for row, report in enumerate(reports):
        for mark in _marks(report):
            rows[mark].append(row)
    return {row for report in training for mark in _marks(report) for row in rows.pop(mark, ())}


def _marks(report: Report) -> Iterator[int | str]:
    yield report_identity(report)
    if report.patient_id:
        yield report.patient_id
