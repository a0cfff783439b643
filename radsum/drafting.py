"""Drafts impressions with a registered model: one output row for each input row, in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

from typing_extensions import TypedDict

from .clinical.observations import Label
from .data.report import Report, Unreadable
from .registry.refs import ModelRef

if TYPE_CHECKING:
    from .registry.store import Store

CHUNK = 256  # Enough to batch reports of like length, and a bound on memory.


class Span(TypedDict):
    start: int
    end: int
    text: str


class Evidence(TypedDict):
    sentence: str
    origin: Literal["generated", "quoted"]
    findings: list[Span]


class Draft(TypedDict):
    id: str
    impression: str
    source: str
    observations: dict[str, Label]
    evidence: list[Evidence]
    model_version: int


class Refusal(TypedDict):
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
        from .ensemble.bundle import load_bundle
        from .registry.models import fetch

        return cls(ref.version, load_bundle(fetch(store, ref)))

    def summarize(self, reports: Iterable[Report | Unreadable]) -> Iterator[Draft | Refusal]:
        rows = iter(reports)
        while chunk := list(map(_draftable, islice(rows, CHUNK))):
            usable = [row for row in chunk if isinstance(row, Report)]
            drafts = iter(self.bundle.summarize(usable) if usable else ())
            for row in chunk:
                if isinstance(row, Report):
                    yield next(drafts) | {"model_version": self.version}
                else:
                    error = f"{row.place}: {row.reason}" if row.place else row.reason
                    yield Refusal(id=row.id, error=error, model_version=self.version)


def _draftable(row: Report | Unreadable) -> Report | Unreadable:
    if isinstance(row, Unreadable):
        return row
    report = row.with_addendum()
    return report if report.findings.strip() else Unreadable(row.id, row.place, "no findings")
