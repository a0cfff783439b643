"""The bodies of requests and replies."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

from ..drafting import Draft, Evidence, Refusal
from ..schema import Frozen

MAX_REPORTS = 1000
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_MEANINGS = {
    400: "The Host is not allowed, or the body can't be decoded.",
    404: "There is no such version or page.",
    413: "The request is too large.",
    422: "The request is malformed.",
    429: "The queue is full; try again.",
    503: "There is no model to answer with yet, or the registry can't be read.",
}


class ReportBody(BaseModel):
    """One report. Other fields are read as the columns of a file are."""

    model_config = ConfigDict(extra="allow")

    id: str | StrictInt | None = Field(None, description="By default its place, from 1.")
    findings: str | None = None
    background: str | None = None
    text: str | None = Field(None, description="The whole report, in place of the sections.")

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if self.findings is None and self.text is None:
            raise ValueError("a report needs findings or text")
        # JSON can spell half a surrogate pair, which no reply could hold.
        if any(isinstance(value, str) and _SURROGATE.search(value) for _, value in self):
            raise ValueError("a field is not valid Unicode")
        return self

    def record(self) -> dict[str, object]:
        return {name: value for name, value in self if value is not None}


class SummarizeBody(Frozen):
    reports: list[ReportBody] = Field(description=f"At most {MAX_REPORTS}.")


class Results(Frozen):
    results: list[Draft | Refusal]


class SplitFrame(BaseModel):
    columns: list[str]
    data: list[list[Any]]


class InvocationBody(BaseModel):
    """MLflow's scoring protocol: exactly one of these."""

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
    predictions: list[Draft | Refusal]


class CandidateView(BaseModel):
    text: str
    proposed: str = Field(description="As generated, before the check.")
    score: float
    added: int
    dropped: int
    chosen: bool


class Work(BaseModel):
    alias: str
    model_version: int
    impression: str
    source: str
    evidence: list[Evidence]
    predicted: dict[str, bool]
    candidates: list[CandidateView]


class Inspection(Frozen):
    findings: str = Field(description="As the models read them; the spans point into this.")
    models: list[Work]


class Problem(Frozen):
    detail: str = Field(description="The cause. It never quotes the request.")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's refusals, for the OpenAPI document."""
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}
