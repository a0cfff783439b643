"""Words as ROUGE counts them, and the rule for which of them a model may keep."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

from ...report import Report
from .identifiers import deidentify

MIN_PATIENTS = 5
_MOST_STUDIES = 50  # Of one patient. A commoner name is a hospital's or a doctor's.
_WORD = re.compile(r"[a-z0-9]+")

Term = TypeVar("Term", str, int)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def bigrams(tokens: Iterable[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(tokens)]


def shared_terms(
    reports: Iterable[Report], terms_of: Callable[[Report], Iterable[Term]]
) -> dict[Term, int]:
    """The terms that identify nobody and that MIN_PATIENTS patients share, sorted, with counts.

    `terms_of` must read only the report that it is given: it is also asked about a copy without
    identifiers, and a term must be in both.
    """
    read = [(each, _deidentified(each)) for each in reports]
    uses = Counter(each for _, (_, identifiers) in read for each in identifiers)
    counted: defaultdict[tuple[str, str], set[Term]] = defaultdict(set)
    counts: Counter[Term] = Counter()
    for report, (safe, identifiers) in read:
        terms = set(terms_of(report))
        if safe != report:
            terms.intersection_update(terms_of(safe))
        patient = [("patient", report.patient_id) if report.patient_id else ("report", report.id)]
        if not report.patient_id:  # Then reports that share a name or a number may be one person's.
            patient += [("word", each) for each in identifiers if 1 < uses[each] <= _MOST_STUDIES]
        new = terms.difference(*(counted[key] for key in patient))
        counts.update(new)
        for key in patient:
            counted[key] |= new
    return {term: count for term, count in sorted(counts.items()) if count >= MIN_PATIENTS}


def _deidentified(report: Report) -> tuple[Report, set[str]]:
    texts = (report.findings, report.background, report.impression, report.addendum)
    (findings, background, impression, addendum), found = zip(*map(deidentify, texts), strict=True)
    safe = replace(
        report, findings=findings, background=background, impression=impression, addendum=addendum
    )
    return safe, set[str]().union(*found)
