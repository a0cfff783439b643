"""Words as ROUGE counts them, and the rule for which of them a model may keep."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TypeVar

from ...report import Report

MIN_PATIENTS = 5
_WORD = re.compile(r"[a-z0-9]+")

Term = TypeVar("Term", str, int)


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def bigrams(tokens: Iterable[str]) -> list[str]:
    return [f"{first} {second}" for first, second in pairwise(tokens)]


def shared_terms(
    reports: Iterable[Report], terms_of: Callable[[Report], Iterable[Term]]
) -> dict[Term, int]:
    """The terms used for at least MIN_PATIENTS patients, sorted, each with that count."""
    by_patient: defaultdict[str, set[Term]] = defaultdict(set)
    for report in reports:
        by_patient[report.patient_id or report.id].update(terms_of(report))
    counts = Counter(term for terms in by_patient.values() for term in terms)
    return {term: count for term, count in sorted(counts.items()) if count >= MIN_PATIENTS}
