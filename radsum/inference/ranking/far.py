"""Fact-aware re-ranking (Mahajan, Tsou and Liang, 2021)."""

import math
from collections.abc import Sequence

from ..clinical.observations import NO_FINDING, OBSERVATIONS

_NO_FINDING = OBSERVATIONS.index(NO_FINDING)


def far_score(candidate: Sequence[bool], predicted: Sequence[bool]) -> float:
    """0 if they differ on No Finding, else the cosine of the other 13 observations."""
    if candidate[_NO_FINDING] != predicted[_NO_FINDING]:
        return 0.0
    stated, expected = (
        {index for index, flag in enumerate(flags) if flag and index != _NO_FINDING}
        for flags in (candidate, predicted)
    )
    if not stated or not expected:
        return float(stated == expected)
    # Under one root, equal cosines come out as equal floats.
    return math.sqrt(len(stated & expected) ** 2 / (len(stated) * len(expected)))


def first_best(scores: Sequence[float]) -> int:
    """The index of the highest score; ties keep beam order."""
    return max(range(len(scores)), key=scores.__getitem__)
