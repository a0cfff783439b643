"""Drafts impressions with a registered model: one output row for each input row, in order."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

from typing_extensions import TypedDict

from .data.columns import Row, build_report, match_columns
from .data.dataset import report_fields
from .data.settings import ReadSettings
from .errors import InputError
from .inference.clinical.observations import Label
from .registry.refs import ModelRef
from .report import Report, Unreadable

if TYPE_CHECKING:
    from .registry.store import Store

StrPath = str | os.PathLike[str]
Reports = StrPath | Iterable[Report | Mapping[str, object]]

CHUNK = 256  # Enough to decode reports in step, and a bound on memory.


class Span(TypedDict):
    """A part of the findings. Offsets count Unicode code points from 0, and `end` is excluded."""

    start: int
    end: int
    text: str


class Evidence(TypedDict):
    """A sentence of the impression, with the parts of the findings that it rests on."""

    sentence: str
    origin: Literal["generated", "quoted"]
    findings: list[Span]


class ReviewItem(Span):
    """A sentence of the findings that the impression leaves out, and a radiologist should see."""

    reason: Literal["left out", "doubtful", "not assessed", "unreadable", "corrected"]


class Draft(TypedDict):
    id: str
    impression: str
    source: str
    observations: dict[str, Label]
    evidence: list[Evidence]
    review: list[ReviewItem]
    model_version: int


class Refusal(TypedDict):
    """A report that got no impression, and why."""

    id: str
    error: str
    model_version: int


@dataclass(frozen=True)
class Model:
    """A loaded version of the ensemble. `bundle` runs the code that the version carries."""

    version: int
    bundle: Any

    @classmethod
    def fetch(cls, store: "Store", ref: ModelRef) -> Self:
        from .inference.bundle import load_bundle
        from .registry.models import fetch

        return cls(ref.version, load_bundle(fetch(store, ref)))

    def summarize(
        self, reports: Reports, read: ReadSettings | None = None
    ) -> Iterator[Draft | Refusal]:
        """Stream one row for each report, in order."""
        return self.draft(read_input(reports, read))

    def draft(self, reports: Iterable[Report | Unreadable]) -> Iterator[Draft | Refusal]:
        """As `summarize`, for what a reader has yielded."""
        rows = iter(reports)
        while chunk := list(map(draftable, islice(rows, CHUNK))):
            usable = [row for row in chunk if isinstance(row, Report)]
            drafts = iter(self.bundle.summarize(usable) if usable else ())
            for row in chunk:
                if isinstance(row, Report):
                    yield self._completed(next(drafts))
                else:
                    error = f"{row.place}: {row.reason}" if row.place else row.reason
                    yield Refusal(id=row.id, error=error, model_version=self.version)

    def _completed(self, row: dict[str, Any]) -> Any:
        if "impression" in row:
            row.setdefault("review", [])  # A version of 0.3.0 or earlier gives none.
        return row | {"model_version": self.version}


def read_input(reports: Reports, read: ReadSettings | None = None) -> Iterator[Report | Unreadable]:
    """Reports in memory are read as a file's rows are, so that both get the same drafts."""
    settings = read or ReadSettings()
    if isinstance(reports, str | os.PathLike):
        from .data.readers import read_reports

        yield from read_reports(os.fspath(reports), settings)
        return
    for number, record in enumerate(reports, 1):
        yield read_record(record, number, settings)


def read_record(
    record: Report | Mapping[str, object], number: int, settings: ReadSettings
) -> Report | Unreadable:
    fields = report_fields(record) if isinstance(record, Report) else record
    if not isinstance(fields, Mapping):
        raise InputError(f"Report {number} is neither a radsum.Report nor a mapping.")
    values = list(fields.values())
    places = match_columns(list(map(str, fields)), settings)
    cells = {field: values[place] for field, place in places.items()}
    return build_report(Row("", cells), f"report {number}", number, settings)


def draftable(row: Report | Unreadable) -> Report | Unreadable:
    if isinstance(row, Unreadable):
        return row
    report = row.with_addendum()
    return report if report.findings.strip() else Unreadable(row.id, row.place, "no findings")
