"""Runs a model over reports, and keeps of each trace only what is scored."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..inference.bundle import BundledModel
from ..progress import Progress
from ..report import UNKNOWN_SOURCE, Report
from .baselines import rows_by

_REPORTS_AT_ONCE = 128


@dataclass(frozen=True, slots=True, repr=False)
class TracedDraft:
    impression: str
    summarizer: str
    stages: Mapping[str, str]
    predicted: Mapping[str, bool]
    refused: bool


@dataclass(frozen=True, slots=True, repr=False)
class CrossDrafts:
    """Some reports of one source, and each summarizer's drafts of them."""

    reports: Sequence[Report]
    drafts: Mapping[str, Sequence[TracedDraft]]

    @property
    def impressions(self) -> dict[str, list[str]]:
        return {name: [each.impression for each in own] for name, own in self.drafts.items()}


def decode(
    model: BundledModel, reports: Sequence[Report], label: str, summarizer: str | None = None
) -> list[TracedDraft]:
    progress = Progress(label, len(reports))
    drafts: list[TracedDraft] = []
    for start in range(0, len(reports), _REPORTS_AT_ONCE):
        batch = reports[start : start + _REPORTS_AT_ONCE]
        drafts += map(_draft, model.trace(batch, summarizer))
        progress.advance(len(batch))
    return drafts


def _draft(trace: Mapping[str, Any]) -> TracedDraft:
    summarizer = trace.get("source", UNKNOWN_SOURCE)  # A refusal may name none.
    return TracedDraft(
        trace["impression"], summarizer, trace["stages"], trace["predicted"], "error" in trace
    )


def sample_rows(reports: Sequence[Report], rows: Sequence[int], most: int) -> list[int]:
    """A fixed random sample. A smaller one is part of a larger, so its drafts can be reused."""
    return sorted(sorted(rows, key=lambda row: zlib.crc32(ascii(reports[row].id).encode()))[:most])


def decode_across(
    model: BundledModel,
    reports: Sequence[Report],
    sources: Sequence[str],
    routed: Sequence[TracedDraft],
    most: int,
) -> dict[str, CrossDrafts]:
    """Every summarizer on a sample of every source. The routed drafts are reused."""
    crossed = {}
    for source, every_row in rows_by(sources).items() if most else ():
        rows, by_summarizer = sample_rows(reports, every_row, most), {}
        for summarizer in model.sources:
            missing = [row for row in rows if routed[row].summarizer != summarizer]
            label = f"Summarizer {summarizer} on {source}"
            drafts = decode(model, [reports[row] for row in missing], label, summarizer)
            forced = dict(zip(missing, drafts, strict=True))
            by_summarizer[summarizer] = [forced.get(row, routed[row]) for row in rows]
        crossed[source] = CrossDrafts([reports[row] for row in rows], by_summarizer)
    return crossed
