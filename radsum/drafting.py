"""Drafts impressions with a registered model: one output row for each input row, in order."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, Self

from typing_extensions import TypedDict

from .data.columns import Row, build_report, kept_cells, match_columns
from .data.dataset import ControlGroup, report_fields
from .data.holdout import is_control
from .data.settings import ReadSettings
from .errors import InputError
from .inference.batch import CHUNK, Chunk, draft_chunks
from .inference.clinical.observations import Label
from .progress import say
from .registry.refs import ModelRef
from .report import Report, Unreadable

if TYPE_CHECKING:
    from .registry.store import Store

StrPath = str | os.PathLike[str]
Reports = StrPath | Iterable[Report | Mapping[str, object]]

RECORD_DAYS = 365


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
    """An impression to sign. Where `control` is true, the radiologist must not be shown it."""

    id: str
    impression: str
    source: str
    observations: dict[str, Label]
    evidence: list[Evidence]
    review: list[ReviewItem]
    control: bool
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
    control: ControlGroup = field(default=ControlGroup(), kw_only=True)

    @classmethod
    def fetch(cls, store: "Store", ref: ModelRef) -> Self:
        from .inference.bundle import load_bundle
        from .registry.models import dataset_of, fetch

        bundle = load_bundle(fetch(store, ref))
        return cls(ref.version, bundle, control=dataset_of(store, ref).control)

    def summarize(
        self, reports: Reports, read: ReadSettings | None = None, *, record: bool = False
    ) -> Iterator[Draft | Refusal]:
        """Stream one row for each report, in order. `record` keeps the drafts in the workspace."""
        return self.draft(read_input(reports, read), RECORD_DAYS if record else None)

    def draft(
        self, reports: Iterable[Report | Unreadable], record_days: int | None = None
    ) -> Iterator[Draft | Refusal]:
        """As `summarize`, for what a reader has yielded."""
        withheld = partial(is_control, shares=dict(self.control))
        chunks = draft_chunks(self.bundle, reports, self.version, withheld)
        for chunk in chunks if record_days is None else _recorded(chunks, record_days):
            yield from (row for _, row in chunk)


def _recorded(chunks: Iterable[Chunk], days: int) -> Iterator[Chunk]:
    """No draft is given out before it is in the record."""
    from .monitoring.recorder import NO_ID, Recorder
    from .registry.store import Store

    recorder = Recorder(Store.open(), days)
    for chunk in chunks:
        for report, row in chunk:
            if isinstance(report, Report) and "impression" in row:
                recorder.add(report, row)
        recorder.flush()
        yield chunk
    if unnamed := recorder.counts[NO_ID]:
        say(f"{unnamed:,} drafts were not recorded, because their reports have no id.")


def read_input(reports: Reports, read: ReadSettings | None = None) -> Iterator[Report | Unreadable]:
    """Reports in memory are read as a file's rows are, so that both get the same drafts."""
    settings = read or ReadSettings()
    if isinstance(reports, str | os.PathLike):
        from .data.readers import read_reports

        yield from read_reports(os.fspath(reports), settings)
        return
    for number, record in enumerate(reports, 1):
        yield read_record(record, number, settings)


def read_with_columns(
    path: str, read: ReadSettings, columns: Sequence[str]
) -> Iterator[tuple[Report | Unreadable, list[str]]]:
    """Each report, with its cells in these columns as the input has them."""
    from .data.locations import list_files
    from .data.readers import read_rows

    if not columns:
        yield from ((report, []) for report in read_input(path, read))
        return
    settings = read.model_copy(update={"keep": tuple(columns)})
    rows = (
        (report, kept_cells(row, settings)) for row, report in read_rows(list_files(path), settings)
    )
    first = list(islice(rows, CHUNK))  # The objects of a JSON file need not all have a key.
    for index, name in enumerate(columns):
        if all(cells[index] is None for _, cells in first):
            raise InputError(f"{path}: no report has the column '{name}', which --keep names.")
    yield from ((report, [cell or "" for cell in cells]) for report, cells in chain(first, rows))


def read_record(
    record: Report | Mapping[str, object], number: int, settings: ReadSettings
) -> Report | Unreadable:
    fields = report_fields(record) if isinstance(record, Report) else record
    if not isinstance(fields, Mapping):
        raise InputError(f"Report {number} is neither a radsum.Report nor a mapping.")
    values = list(fields.values())
    indices = match_columns(list(map(str, fields)), settings)
    cells = {name: values[index] for name, index in indices.items()}
    return build_report(Row("", cells), f"report {number}", number, settings)
