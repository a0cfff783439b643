"""Scores of the observation predictor and the source router."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from ...inference.clinical.observations import OBSERVATIONS
from ..baselines import rows_by
from ..decoding import TracedDraft
from ..results import ClassifierScores, ClassScores
from .conditions import Flags


def score_predictor(references: Flags, drafts: Sequence[TracedDraft]) -> ClassifierScores:
    predicted = np.array([[draft.predicted[name] for name in OBSERVATIONS] for draft in drafts])
    return _score(OBSERVATIONS, references, predicted)


def score_router(sources: Sequence[str], drafts: Sequence[TracedDraft]) -> ClassifierScores:
    """A report that is sent to the unknown-source summarizer is a miss for its own source."""
    names = sorted(set(sources))
    chosen = np.array([draft.summarizer for draft in drafts])
    return _score(names, np.array(sources)[:, None] == names, chosen[:, None] == names)


def count_routes(
    sources: Sequence[str], drafts: Sequence[TracedDraft]
) -> dict[str, dict[str, int]]:
    return {
        source: dict(Counter(drafts[row].summarizer for row in rows))
        for source, rows in rows_by(sources).items()
    }


def _score(names: Sequence[str], truth: Flags, predicted: Flags) -> ClassifierScores:
    classes = {
        name: _score_class(truth[:, column], predicted[:, column])
        for column, name in enumerate(names)
    }
    each = [scores.f1 for scores in classes.values() if scores.f1 is not None]
    return ClassifierScores(
        classes=classes,
        macro_f1=fmean(each) if each else None,
        micro_f1=_score_class(truth, predicted).f1,
    )


def _score_class(truth: Flags, predicted: Flags) -> ClassScores:
    agreed, wanted, said = int((truth & predicted).sum()), int(truth.sum()), int(predicted.sum())
    return ClassScores(
        count=wanted,
        precision=agreed / said if said else None,
        recall=agreed / wanted if wanted else None,
        f1=2 * agreed / (wanted + said) if wanted + said else None,
    )
