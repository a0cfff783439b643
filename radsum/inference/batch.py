"""One output row for each input row, in order: what radsum's interfaces and the pyfunc share.

It drives a bundle of any release. Each version's pyfunc carries a copy, with `report.py` beside
it, so it may import nothing else of radsum.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ..report import Report, Unreadable

CHUNK = 256  # Enough to decode reports in step, and a bound on memory.
_TRACED = ("stages", "predicted", "added", "dropped", "candidates")

Chunk = list[tuple[Report | Unreadable, Any]]  # Each report as it was drafted, with its row.


def draft_chunks(
    bundle: Any,
    reports: Iterable[Report | Unreadable],
    version: int | None,
    is_control: Callable[[Report], bool],
) -> Iterator[Chunk]:
    """A report that can't be drafted gets a row with an `error`."""

    def row(report: Report | Unreadable, drafts: Iterator[dict[str, Any]]) -> dict[str, Any]:
        if isinstance(report, Unreadable):
            error = f"{report.location}: {report.reason}" if report.location else report.reason
            return {"id": report.id, "error": error}
        draft = next(drafts)
        if "impression" in draft:
            draft.setdefault("review", [])  # A version of 0.3.0 or earlier gives none.
            draft["control"] = is_control(report)
        return draft

    waiting = map(draftable, reports)
    while chunk := list(islice(waiting, CHUNK)):
        usable = [report for report in chunk if isinstance(report, Report)]
        drafts = iter(_summarize_by_source(bundle, usable))
        yield [(report, row(report, drafts) | {"model_version": version}) for report in chunk]


def draftable(row: Report | Unreadable) -> Report | Unreadable:
    if isinstance(row, Unreadable):
        return row
    report = row.with_addendum()
    return report if report.findings.strip() else Unreadable(row.id, row.location, "no findings")


def source_error(source: str, *bundles: Any) -> str:
    """Why a report that names this source can't be drafted. It never repeats the name."""
    for bundle in bundles:
        if source and source not in bundle.sources:
            return f"its source is not one of the model's: {', '.join(bundle.sources)}"
    return ""


def _summarize_by_source(bundle: Any, reports: Sequence[Report]) -> list[dict[str, Any]]:
    """A report that names its `source` gets that summarizer, and the rest go to the router."""
    indices = defaultdict(list)
    for index, report in enumerate(reports):
        indices[report.source].append(index)
    rows: dict[int, dict[str, Any]] = {}
    for source, own in indices.items():
        chosen = [reports[index] for index in own]
        drafts = _with_source(bundle, chosen, source) if source else bundle.summarize(chosen)
        rows.update(zip(own, drafts, strict=True))
    return [rows[index] for index in range(len(reports))]


def _with_source(bundle: Any, reports: Sequence[Report], source: str) -> Any:
    if error := source_error(source, bundle):
        return [{"id": report.id, "error": error} for report in reports]
    if "source" in inspect.signature(bundle.summarize).parameters:
        return bundle.summarize(reports, source)
    traces = bundle.trace(reports, source)  # A version of 0.3.0 or earlier has no other way.
    return [{key: row[key] for key in row if key not in _TRACED} for row in traces]
