"""Tells text like a source's from text like none, which a softmax cannot."""

from collections.abc import Sequence

import numpy as np

from ..report import Report
from ..schema import Frozen
from .clinical.words import MIN_PATIENTS, bigrams, shared_terms, words

_OWN_REPORTS_REFUSED = 0.002
# A source that writes only from templates would otherwise refuse any new sentence.
_HIGHEST_FLOOR = 0.6


def _terms(findings: str) -> list[str]:
    tokens = words(findings)
    return tokens + bigrams(tokens)


class Familiarity(Frozen):
    """The words and word pairs that a source uses, and the least share of them in its reports."""

    terms: tuple[str, ...]
    floor: float

    @classmethod
    def learn(cls, reports: Sequence[Report]) -> "Familiarity":
        counts = shared_terms(reports, lambda report: _terms(report.findings))
        # A report is scored as if it had not been among those counted.
        known_without = {term for term, count in counts.items() if count > MIN_PATIENTS}
        shares = [known_share(report.findings, known_without) for report in reports]
        floor = min(float(np.quantile(shares, _OWN_REPORTS_REFUSED)), _HIGHEST_FLOOR)
        return cls(terms=tuple(counts), floor=floor)


def known_share(findings: str, known: set[str]) -> float:
    terms = _terms(findings)
    return sum(term in known for term in terms) / max(1, len(terms))
