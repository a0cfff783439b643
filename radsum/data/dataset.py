"""A run's snapshot of its data: small references to splits that lie in the workspace."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from ..report import Report
from ..schema import Frozen

if TYPE_CHECKING:
    from ..storage.workspace import Workspace

_TEXT_FIELDS = ("id", "patient_id", "findings", "background", "impression")
_OPTIONAL_FIELDS = (
    "addendum",
    "date",
    "status",
    "revision",
    "drafted_by",
    "modality",
    "body_part",
    "radiologist",
    "source",
    "draft",
    "has_id",
)
_BLANK = Report(id="", findings="")


class Split(Frozen):
    """A JSON Lines blob in the workspace."""

    digest: str
    count: int


class ControlGroup(Frozen):
    """The shares of all patients, from each held-out split, whose drafts are withheld."""

    validation: float = 0.05
    test: float = 0.05


class Freshness(Frozen):
    """Of a source's recent reports from after drafting began."""

    test_reports: int
    control: int  # The control group's newest few,
    control_drafted: int  # and how many of those were drafted all the same.


class SourceSplits(Frozen):
    train: Split
    validation: Split
    test: Split
    set_aside: dict[str, int] = Field(default_factory=dict)
    recent: Split | None = None  # The test reports of the source's last days, if it has dates.
    drafted: int = 0  # Reports drafted by a model; none is in validation or test.
    freshness: Freshness | None = None  # Only where some were drafted.


class Dataset(Frozen):
    format: Literal[1] = 1
    sources: dict[str, SourceSplits]
    base_source: str
    corpus: tuple[Split, ...] = ()
    retrain: bool = True  # False where `data.retrain` is set and none of its conditions is met.
    retrain_reason: str = ""
    control: ControlGroup = ControlGroup()
    fall: str = ""  # How the drafts' acceptance has fallen, if it has.


def report_fields(report: Report) -> dict[str, object]:
    """The five fields that every report has, and those others that this one sets."""
    fields: dict[str, object] = {name: getattr(report, name) for name in _TEXT_FIELDS}
    for name in _OPTIONAL_FIELDS:
        if (value := getattr(report, name)) != getattr(_BLANK, name):
            fields[name] = value
    return fields


def encode_report(report: Report) -> bytes:
    """One line of a split."""
    return json.dumps(report_fields(report)).encode() + b"\n"


def decode_report(line: bytes) -> Report:
    return Report(**json.loads(line))


def load_split(workspace: "Workspace", split: Split) -> Iterator[Report]:
    with workspace.open_blob(split.digest) as lines:
        yield from map(decode_report, lines)


def load_corpus(workspace: "Workspace", split: Split) -> Iterator[str]:
    """The documents of one corpus, each stored as a JSON string on its own line."""
    with workspace.open_blob(split.digest) as lines:
        yield from map(json.loads, lines)
