"""The bodies of requests and replies."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

from ..data.columns import cell_text
from ..drafting import Draft, Evidence, Refusal, ReviewItem
from ..inference.clinical.observations import Label
from ..schema import Frozen
from . import examples
from .limits import MAX_REPORTS

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_MEANINGS = {
    400: "The Host is not allowed, or the body can't be decoded.",
    401: "The token is missing or wrong.",
    403: "The server has no token, so it shows no stored report.",
    404: "There is no such version or page.",
    408: "The request took too long to arrive.",
    413: "The body is too large, or has too many reports.",
    422: "The request is malformed.",
    429: "The queue is full; try again after `Retry-After` seconds.",
    503: "No model is loaded yet, the registry can't be read, or the server is full or stopping.",
}
_AS_READ = "The findings as read: cleaned, and ending with any addendum. Spans point into this."


class ReportBody(BaseModel):
    """One report: its `findings` or its whole `text`. Other fields are read as a file's columns."""

    model_config = ConfigDict(extra="allow", json_schema_extra={"examples": [examples.WHOLE]})

    id: str | StrictInt | None = Field(None, description="By default its position, from 1.")
    patient_id: str | StrictInt | None = Field(
        None, description="As in the exports. It decides who is in the control group."
    )
    findings: str | None = None
    background: str | None = Field(None, description="The indication and history, as context.")
    text: str | None = Field(None, description="The whole report, in place of the sections.")
    modality: str | None = Field(None, description="Such as CT, MR, US or XR.")
    body_part: str | None = Field(None, description="Such as chest or lumbar spine.")
    source: str | None = Field(None, description="The summarizer, in place of the router's choice.")

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if self.findings is None and self.text is None:
            raise ValueError("a report needs findings or text")
        if cell_text(self.findings) and cell_text(self.text):
            raise ValueError("give findings or text, not both")
        # JSON can spell half a surrogate pair, which no reply could hold.
        if any(isinstance(value, str) and _SURROGATE.search(value) for _, value in self):
            raise ValueError("a field is not valid Unicode")
        return self

    def record(self) -> dict[str, object]:
        return {name: value for name, value in self if value is not None}


class SummarizeBody(Frozen):
    model_config = ConfigDict(json_schema_extra={"examples": [{"reports": [examples.REPORT]}]})

    reports: list[ReportBody] = Field(max_length=MAX_REPORTS)


class ServedDraft(Draft):
    """A row of `radsum summarize`, with the text that its spans point into."""

    findings: Annotated[str, Field(description=_AS_READ)]


class Results(Frozen):
    model_config = ConfigDict(json_schema_extra={"examples": [{"results": [examples.DRAFT]}]})

    results: list[ServedDraft | Refusal]


class SplitFrame(BaseModel):
    columns: list[str]
    data: list[list[Any]]


class InvocationBody(BaseModel):
    """MLflow's scoring protocol: exactly one of these."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"instances": [examples.REPORT]}]})

    dataframe_records: list[dict[str, Any]] | None = None
    dataframe_split: SplitFrame | None = None
    instances: list[dict[str, Any]] | None = None
    inputs: list[dict[str, Any]] | dict[str, list[Any] | str] | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"give exactly one of {', '.join(type(self).model_fields)}")
        return self

    def records(self) -> Sequence[Mapping[str, Any]]:
        if frame := self.dataframe_split:
            return [dict(zip(frame.columns, row, strict=True)) for row in frame.data]
        if isinstance(self.inputs, dict):
            columns = ([cell] if isinstance(cell, str) else cell for cell in self.inputs.values())
            rows = zip(*columns, strict=True)
            return [dict(zip(self.inputs, row, strict=True)) for row in rows]
        return self.dataframe_records or self.instances or self.inputs or []

    @classmethod
    def from_csv(cls, body: bytes) -> Self:
        columns, *data = filter(None, csv.reader(io.StringIO(body.decode("utf-8-sig"), newline="")))
        return cls(dataframe_split=SplitFrame(columns=columns, data=data))


class Predictions(Frozen):
    predictions: list[ServedDraft | Refusal]


class CandidateView(BaseModel):
    text: str
    proposed: str = Field(description="As generated, before the check.")
    score: float = Field(description="The expected ROUGE; FAR's cosine under `far`; 0 for `beam`.")
    added: int = Field(description="Findings that the check added.")
    dropped: int = Field(description="Sentences that the check dropped.")
    chosen: bool


class Difference(Frozen):
    """Words of one sentence of `evidence`, by its index, that the other model's draft lacks."""

    sentence: int
    start: int
    end: int


class Work(BaseModel):
    """One model's draft, and how it came about."""

    alias: str
    model_version: int
    warning: str | None = Field(description="Why this version should be retrained.")
    impression: str
    error: str | None = Field(None, description="Why the impression is empty.")
    source: str
    evidence: list[Evidence]
    review: list[ReviewItem] = []
    differences: list[Difference] = []
    observations: dict[str, Label] = Field(description="What the impression itself says.")
    predicted: dict[str, bool] = Field(description="A guess from the findings, used only by FAR.")
    reranker: Literal["expectation", "far", "beam"]
    candidates: list[CandidateView]


class Inspection(Frozen):
    findings: str = Field(description=_AS_READ)
    control: bool = Field(description="Whether a draft of this report is to be withheld.")
    set_aside: list[str] = Field(description="The passages of the report that are not in them.")
    models: list[Work]


class Problem(Frozen):
    detail: str = Field(description="The cause. It never quotes the request.")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's refusals, for the OpenAPI document."""
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}
