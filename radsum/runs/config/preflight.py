"""Finds what would stop a run before anything is trained."""

from ...data.preflight import check_paths
from ...evaluation.preflight import check_scoring
from ...training.base_models.preflight import check_base_models
from ...training.examples.load import team_examples
from .settings import RunSettings


def check_run(settings: RunSettings) -> None:
    check_paths(settings.data)
    team_examples(settings.reader.examples)
    check_base_models(*settings.with_base_models())
    check_scoring(settings.evaluation)
