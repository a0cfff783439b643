"""Chooses the reports of a file that can serve as references."""

from collections import Counter
from typing import NamedTuple

from ..data.readers import read_reports
from ..data.settings import ReadSettings
from ..errors import InputError
from ..report import Report, Unreadable


class References(NamedTuple):
    reports: list[Report]
    warnings: list[str]


def read_references(path: str, settings: ReadSettings) -> References:
    reports = []
    left_out: Counter[str] = Counter()
    first: dict[str, str] = {}
    for row in read_reports(path, settings):
        if reason := _unfit(row):
            left_out[reason] += 1
            first.setdefault(reason, row.location)
        elif isinstance(row, Report):
            reports.append(row)
    warnings = [
        f"{count} left out, the first at {first[reason]}: {reason}."
        for reason, count in left_out.items()
    ]
    if not reports:
        raise InputError(" ".join([f"{path}: no report can be scored.", *warnings]))
    return References(reports, warnings)


def _unfit(row: Report | Unreadable) -> str | None:
    if isinstance(row, Unreadable):
        return row.reason
    if not row.findings.strip():
        return "no findings"
    if not row.impression.strip():
        return "no impression"
    if row.drafted_by:
        return "drafted by a model, which it would favour"
    return None if row.is_final else f"the status is {row.status}"
