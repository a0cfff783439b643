"""The test reports on which two versions' drafts differ, worst first. This is patient text."""

from ..data.drafted import signed_words
from ..errors import InputError
from ..evaluation.findings.matching import count_findings
from ..evaluation.metrics.rouge import rouge
from ..promotion.gate.data import impressions_on_tests, load_tests, overlap_with_training
from ..registry.ledger import Ledger
from ..registry.models import dataset_of, resolve
from ..registry.patients.exclusions import exclusion_filter
from ..registry.refs import CHAMPION, ModelRef
from ..registry.store import Store
from ..report import Report
from ..schema import Frozen


class ScoredDraft(Frozen):
    impression: str  # Empty where the version refused the report.
    omitted: int  # Findings of the reference that it lacks.
    unsupported: int  # Findings that neither the report nor the reference has.
    rouge_l: float

    @property
    def faults(self) -> int:
        return self.omitted + self.unsupported


class DifferingReport(Frozen):
    id: str
    source: str
    findings: str
    reference: str
    first: ScoredDraft
    second: ScoredDraft

    @property
    def loss(self) -> tuple[int, float]:
        """How much worse the second is: in findings, and then in wording."""
        return self.second.faults - self.first.faults, self.first.rouge_l - self.second.rouge_l


class VersionComparison(Frozen):
    first: int
    second: int
    reports: int  # That were compared.
    differing: int
    worse: int  # Reports on which the second omits or makes up more findings than the first.
    better: int
    differences: list[DifferingReport]


def default_pair(store: Store) -> tuple[ModelRef, ModelRef]:
    """The champion and the challenger or, if none is waiting, the champion before and this one."""
    current, ledger = resolve(store, CHAMPION), Ledger.read(store)
    if (challenger := ledger.state.challenger) and challenger != current:
        return current, challenger
    for entry in reversed(ledger.entries):
        if entry.state.champion and entry.state.champion != current:
            return entry.state.champion, current
    raise InputError("There is no challenger and no earlier champion. Name a version to compare.")


def compare_versions(store: Store, first: ModelRef, second: ModelRef) -> VersionComparison:
    """On the newer one's test reports, without excluded ones and those that either trained on."""
    if first == second:
        raise InputError(f"Both are {first}. Name two versions that differ.")
    dataset = dataset_of(store, max(first, second, key=lambda ref: ref.version))
    tests, is_excluded = load_tests(store.workspace, dataset), exclusion_filter(store)
    overlaps = (overlap_with_training(store, ref, tests.reports) for ref in (first, second))
    seen = {row for overlap in overlaps for rows in overlap for row in rows}
    rows = [
        row
        for row, report in enumerate(tests.reports)
        if row not in seen and not is_excluded(report)
    ]
    ones, others = (impressions_on_tests(store, ref, dataset) for ref in (first, second))
    differences = [
        DifferingReport(
            id=(report := tests.reports[row]).id,
            source=tests.sources[row],
            findings=report.with_addendum().findings,
            reference=report.impression,
            first=_scored(report, ones[row]),
            second=_scored(report, others[row]),
        )
        for row in rows
        if signed_words(ones[row]) != signed_words(others[row])
    ]
    return VersionComparison(
        first=first.version,
        second=second.version,
        reports=len(rows),
        differing=len(differences),
        worse=sum(each.loss[0] > 0 for each in differences),
        better=sum(each.loss[0] < 0 for each in differences),
        differences=sorted(differences, key=lambda each: each.loss, reverse=True),
    )


def _scored(report: Report, impression: str) -> ScoredDraft:
    counts = count_findings(report.findings, report.impression, impression)
    return ScoredDraft(
        impression=impression,
        omitted=counts.omitted,
        unsupported=counts.unsupported,
        rouge_l=rouge(report.impression, impression)[-1],
    )
