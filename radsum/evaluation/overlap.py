"""Finds the reports that a model has trained on, under their own ids or under others."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..data.intake import report_identity, report_text
from ..report import Report

_MOST_COPIES = 2  # In training. Text that stands there more often is a template.


class Overlap(NamedTuple):
    """Rows of the reports that were asked about."""

    trained: set[int]  # The report is in training, or its patient is.
    twins: set[int]  # Its text is, and has a sentence that no other report has.


def overlap(reports: Sequence[Report], training: Iterable[Report]) -> Overlap:
    """It streams `training`."""
    rows: defaultdict[int | str, list[int]] = defaultdict(list)
    for row, report in enumerate(reports):
        for mark in _marks(report):
            rows[mark].append(row)
    texts = list(map(report_text, reports))
    copies = Counter(dict.fromkeys(texts, 0))
    only_in = {
        each: text
        for report, text in zip(reports, texts, strict=True)
        for each in _sentences(report)
    }

    def forget_shared(report: Report, text: int) -> None:
        for sentence in _sentences(report):
            if only_in.get(sentence, text) != text:
                del only_in[sentence]

    for report, text in zip(reports, texts, strict=True):
        forget_shared(report, text)
    trained: set[int] = set()
    for report in training:
        trained.update(row for mark in _marks(report) for row in rows.pop(mark, ()))
        if (text := report_text(report)) in copies:
            copies[text] += 1
        forget_shared(report, text)
    distinctive = {text for text in only_in.values() if 0 < copies[text] <= _MOST_COPIES}
    twins = {row for row, text in enumerate(texts) if text in distinctive}
    return Overlap(trained, twins - trained)


def _marks(report: Report) -> Iterator[int | str]:
    yield report_identity(report)
    if report.patient_id:
        yield report.patient_id


def _sentences(report: Report) -> list[str]:
    return "".join(f"{report.findings}.{report.background}".lower().split()).split(".")
