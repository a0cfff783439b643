"""An evaluation's headline scores, small enough to pass between steps."""

from typing import Literal

from ..schema import Frozen


class EvaluationSummary(Frozen):
    format: Literal[1] = 1
    reports: int
    scores: dict[str, dict[str, float]]  # "served", "constant" or "nearest" -> metric -> value.
    signatures: dict[str, str]
