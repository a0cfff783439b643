"""Learns which sentences a source's radiologists report."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from ...inference.clinical.words import shared_terms
from ...inference.habits import Features, Habits, features, prior_log_odds
from ...inference.passages import Passage, read_passages
from ...inference.read import Reader
from ...inference.select import candidates_of
from ...inference.split import split_findings
from ...report import Report
from ..examples.alignment import reported

_MOST_REPORTS = 4000
_PENALTY = 4.0


def learn_habits(reports: Sequence[Report], reader: Reader) -> Habits:
    @cache
    def read(report: Report) -> tuple[list[Passage], list[Features]]:
        sentences = split_findings(report.findings)
        readings = reader.read(each.with_heading for each in sentences)
        candidates = candidates_of(read_passages(sentences, readings))
        return candidates, features(report, candidates)

    passages: list[Passage] = []
    rows: list[Features] = []
    said: list[bool] = []
    sample = reports[:: len(reports) // _MOST_REPORTS + 1]
    for report in sample:
        candidates, own = read(report)
        passages += candidates
        rows += own
        said += reported([each.text for each in candidates], report.impression)
    keys = list(shared_terms(sample, lambda report: chain(*read(report)[1])))
    if not keys:
        return Habits()
    priors = np.array([*map(prior_log_odds, passages)])
    weights = _fit(_matrix(rows, keys).tocsr(), priors, np.array(said))
    return Habits(weights=dict(zip(keys, weights.tolist(), strict=True)))


def _matrix(rows: Sequence[Features], keys: Sequence[int]) -> Any:
    columns = {key: at for at, key in enumerate(keys)}
    matrix = sparse.lil_array((len(rows), len(keys)))
    for at, row in enumerate(rows):
        known = [key for key in row if key in columns]
        matrix[at, [columns[key] for key in known]] = [row[key] for key in known]
    return matrix


def _fit(inputs: Any, priors: Any, said: Any) -> Any:
    """Ridge logistic regression that shrinks towards the priors, which scikit-learn's can't."""

    def loss(weights: Any) -> tuple[float, Any]:
        logits = priors + inputs @ weights
        value = (np.logaddexp(0, logits) - said * logits).sum() + _PENALTY / 2 * weights @ weights
        return value, inputs.T @ (special.expit(logits) - said) + _PENALTY * weights

    return optimize.minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x.round(
        4
    )
