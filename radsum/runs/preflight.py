"""Finds what would stop a run before anything is trained."""

from ..data.preflight import check_paths
from ..evaluation.preflight import check_scoring
from ..training.examples.load import team_examples
from ..training.preflight import check_base_models
from .settings import RunSettings


def check_run(settings: RunSettings) -> None:
    check_paths(settings.data)
    team_examples(settings.reader.examples)
    router = [settings.router] if len(settings.data.sources) > 1 else []
    check_base_models(
        settings.summarizer, settings.reader, settings.writer, settings.predictor, *router
    )
    check_scoring(settings.evaluation)
