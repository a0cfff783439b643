"""How likely a source's radiologists are to carry a finding into their impression.

That depends on the finding, and on the author, whose stock phrases fill the rest of the findings.
A logistic regression learns both. Serious findings are outside it: they are always reported.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from ...report import Report
from ...schema import Frozen
from ..clinical.words import bigrams, shared_terms, words
from .facts import Fact, Findings, read_findings
from .support import names

# The chance that a finding is reported, before any report has been seen.
_PRIOR = {"serious": 0.4, "acute": 0.8, "unknown": 0.8, "chronic": 0.7, "incidental": 0.15}
_MOST_REPORTS = 10_000
_PHRASE_WEIGHT = 3.0  # The length of the vector that all of a report's phrases make together.
_PENALTY = 1.0
_STEPS = 200


class Profile(Frozen):
    format: Literal[1] = 1
    weights: dict[str, float] = Field(default_factory=dict)  # Of features shared by patients.
    knows_beyond_chest: bool = False  # Most of its reports were of other parts of the body.

    def chances(self, findings: Findings) -> dict[Fact, float]:
        author = sum(
            self.weights.get(name, 0) * value for name, value in _phrases(findings).items()
        )
        return {fact: self._chance(fact, author) for fact in findings.facts}

    def _chance(self, fact: Fact, author: float) -> float:
        if fact.serious:
            return 1.0
        traits = _traits(fact)
        if traits[0] not in self.weights:
            return _PRIOR[fact.mention.tier]
        learned = sum(self.weights.get(trait, 0) for trait in traits)
        # A terse author is no reason to pass over something acute.
        odds = math.exp(
            _prior_log_odds(fact) + learned + (max(author, 0) if fact.urgent else author)
        )
        return odds / (1 + odds)


def learn_profile(reports: Sequence[Report]) -> Profile:
    rows: list[dict[str, float]] = []
    priors: list[float] = []
    said: list[bool] = []
    is_chest: Counter[bool] = Counter()

    def add_rows(report: Report) -> set[str]:
        findings = read_findings(report.findings, report.background)
        is_chest[findings.is_chest] += 1
        stated = [fact.mention for fact in read_findings(report.impression).facts]
        first = len(rows)
        for fact in findings.facts:
            if not fact.serious and not fact.qualifies:
                rows.append(dict.fromkeys(_traits(fact), 1.0) | _phrases(findings))
                priors.append(_prior_log_odds(fact))
                said.append(any(names(mention, fact) for mention in stated))
        return {name for row in rows[first:] for name in row}

    sample = reports[:: len(reports) // _MOST_REPORTS + 1]
    shared = shared_terms((report for report in sample if report.impression), add_rows)
    return Profile(
        weights=_fit(list(shared), rows, priors, said),
        knows_beyond_chest=is_chest[False] > is_chest[True],
    )


def _prior_log_odds(fact: Fact) -> float:
    prior = _PRIOR[fact.mention.tier]
    return math.log(prior / (1 - prior))


def _traits(fact: Fact) -> list[str]:
    said = fact.mention.detail
    return [
        f"finding: {fact.mention.condition}",
        f"kind: {fact.key}",
        f"urgent: {fact.urgent}",
        *(
            f"{kind}: {value}"
            for kind in ("grade", "change", "quality")
            for value in sorted(said(kind))
        ),
        *(f"beside: {m.condition}" for m in fact.sentence.mentions[:5] if m is not fact.mention),
    ]


def _phrases(findings: Findings) -> dict[str, float]:
    phrases = sorted({pair for each, _ in findings.sentences for pair in bigrams(words(each.text))})
    return dict.fromkeys(phrases, _PHRASE_WEIGHT / math.sqrt(len(phrases) or 1))


def _fit(
    features: list[str], rows: list[dict[str, float]], priors: list[float], said: list[bool]
) -> dict[str, float]:
    """Ridge logistic regression on sparse rows, by Adagrad from the priors."""
    column_of = {name: at for at, name in enumerate(features)}
    cells = [
        (at, column_of[name], value)
        for at, row in enumerate(rows)
        for name, value in row.items()
        if name in column_of
    ]
    if not cells:
        return {}
    row_at, column_at, values = (np.array(part) for part in zip(*cells, strict=True))
    offset, target = np.array(priors), np.array(said)
    weights, squares = np.zeros(len(features)), np.full(len(features), 1e-8)
    for _ in range(_STEPS):
        logits = offset + np.bincount(row_at, values * weights[column_at], len(rows))
        errors = 1 / (1 + np.exp(-logits)) - target
        gradient = (
            np.bincount(column_at, values * errors[row_at], len(features)) + _PENALTY * weights
        )
        squares += gradient**2
        weights -= 0.3 * gradient / np.sqrt(squares)
    return dict(zip(features, weights.round(4).tolist(), strict=True))
