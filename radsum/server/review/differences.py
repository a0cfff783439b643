"""The test reports that a version and the champion draft differently. This is patient text."""

from threading import Lock

from pydantic import Field
from starlette.exceptions import HTTPException

from ...errors import RadsumError
from ...monitoring.compare import DifferingReport, ScoredDraft, compare_versions
from ...registry.models import dataset_of
from ...registry.refs import ModelRef
from ...registry.store import Store
from ...registry.tracking.reuse import OUTPUTS
from ...schema import Frozen
from ...storage.workspace import MissingError
from ..messages import Difference
from ..models.inspection import differences

MAX_REPORTS = 20

# A comparison reads both versions' training reports, which competes with drafting.
_ONE_AT_A_TIME = Lock()


class MarkedDraft(ScoredDraft):
    differences: list[Difference] = Field(description="The words that the other draft lacks.")


class ReviewedReport(Frozen):
    source: str
    findings: str
    reference: str = Field(description="The radiologist's impression.")
    drafts: list[MarkedDraft] = Field(description="In the order of `versions`.")


class DifferingReports(Frozen):
    versions: list[int] = Field(description="The champion that it was judged against, then itself.")
    compared: int
    differing: int
    worse: int = Field(description="Reports on which it omits or makes up more findings.")
    better: int
    reports: list[ReviewedReport] = Field(description=f"The worst {MAX_REPORTS}, without ids.")


def differing_reports(store: Store, rival: ModelRef, ref: ModelRef) -> DifferingReports:
    advice = f"Run `radsum compare {rival.version} {ref.version}` where the reports can be read."
    if not _ONE_AT_A_TIME.acquire(blocking=False):
        raise HTTPException(
            429, "Another comparison is under way; try again.", {"retry-after": "5"}
        )
    try:
        _require_cached_drafts(store, rival, ref)
        found = compare_versions(store, rival, ref)
    except MissingError:
        missing = (
            "The workspace no longer has these test reports, or both versions' drafts of them."
        )
        raise HTTPException(404, f"{missing} {advice}") from None
    except RadsumError as error:
        denied = "This server can't read the test reports; on AWS its role is not allowed to."
        raise HTTPException(503, f"{denied} {advice} The cause: {error}") from None
    finally:
        _ONE_AT_A_TIME.release()
    return DifferingReports(
        versions=[rival.version, ref.version],
        compared=found.reports,
        differing=found.differing,
        worse=found.worse,
        better=found.better,
        reports=list(map(_marked, found.differences[:MAX_REPORTS])),
    )


def _require_cached_drafts(store: Store, *refs: ModelRef) -> None:
    """Without cached drafts, comparing would draft for minutes and write to the workspace."""
    sources = dataset_of(store, max(refs, key=lambda ref: ref.version)).sources
    for ref in refs:
        cached = store.workspace.list(f"{OUTPUTS}{ref.digest}/")
        for splits in sources.values():
            if not any(key.endswith(f"{splits.test.digest}.json") for key in cached):
                raise MissingError(f"The drafts of {ref} are not kept.")


def _marked(report: DifferingReport) -> ReviewedReport:
    drafts = (report.first, report.second)
    marks = differences(*([draft.impression] for draft in drafts))
    return ReviewedReport(
        source=report.source,
        findings=report.findings,
        reference=report.reference,
        drafts=[
            MarkedDraft(**dict(draft), differences=own)
            for draft, own in zip(drafts, marks, strict=True)
        ],
    )
