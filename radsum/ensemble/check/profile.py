"""How often a source's radiologists carry each kind of finding into their impressions."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ...clinical.words import shared_terms
from ...data.report import Report
from ...schema import Frozen
from .facts import Fact, read_findings
from .support import names

# The chance that a finding is reported, before any report has been seen.
_PRIOR = {"serious": 0.4, "acute": 0.8, "unknown": 0.8, "chronic": 0.7, "incidental": 0.15}
_PRIOR_REPORTS = 3


class Profile(Frozen):
    format: Literal[1] = 1
    counts: dict[str, tuple[int, int]] = {}  # A finding's key -> reports that (said, had) it.
    knows_beyond_chest: bool = False  # Most of its reports were of other parts of the body.

    def chance(self, fact: Fact) -> float:
        if fact.serious:
            return 1.0
        said, had = self.counts.get(fact.key, (0, 0))
        return (said + _PRIOR[fact.mention.tier] * _PRIOR_REPORTS) / (had + _PRIOR_REPORTS)


def learn_profile(reports: Sequence[Report]) -> Profile:
    had: Counter[str] = Counter()
    said: Counter[str] = Counter()
    is_chest: Counter[bool] = Counter()

    def count(report: Report) -> set[str]:
        findings = read_findings(report.findings, report.background)
        is_chest[findings.is_chest] += 1
        facts = [fact for fact in findings.facts if not fact.serious and not fact.qualifies]
        stated = [fact.mention for fact in read_findings(report.impression).facts]
        keys = {fact.key for fact in facts}
        had.update(keys)
        said.update({fact.key for fact in facts if any(names(each, fact) for each in stated)})
        return keys

    shared = shared_terms((report for report in reports if report.impression), count)
    return Profile(
        counts={key: (said[key], had[key]) for key in shared},
        knows_beyond_chest=is_chest[False] > is_chest[True],
    )
