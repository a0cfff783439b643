"""Finds what would stop an evaluation, before anything is trained or decoded."""

from .metrics.bertscore import find_encoder
from .metrics.radgraph import require_radgraph
from .settings import EvaluationSettings


def check_scoring(settings: EvaluationSettings) -> None:
    if settings.bertscore.enabled:
        find_encoder(settings.bertscore)
    if settings.radgraph:
        require_radgraph()
