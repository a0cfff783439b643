"""Scores a file of reports outside any run. Predictions need no registry."""

from pathlib import Path

from ..data.settings import ReadSettings
from ..evaluation.assess import Benchmark, assess_model, assess_predictions
from ..evaluation.decoding import decode
from ..evaluation.labelers import load_labeler
from ..evaluation.metrics.statistics import Scorer
from ..evaluation.overlap import Overlap, overlap
from ..evaluation.predictions import read_predictions
from ..evaluation.preflight import check_scoring
from ..evaluation.references import read_references
from ..evaluation.results import Evaluation
from ..inference.bundle import load_bundle
from .config.settings import RunSettings

_ONE_SOURCE = "reports"


def score_predictions(
    path: str, predictions: Path, train: str | None, read: ReadSettings, settings: RunSettings
) -> Evaluation:
    reports, left_out = read_references(path, read)
    impressions, unmatched = read_predictions(predictions, reports, read)
    training = read_references(train, read).reports if train else []
    benchmark = Benchmark(
        reports, [_ONE_SOURCE] * len(reports), {_ONE_SOURCE: training} if training else {}
    )
    scorer = Scorer(load_labeler(settings.labeler), settings.evaluation)
    leaked = _leak_warning("--train holds", overlap(reports, training), len(reports))
    evaluation = assess_predictions(scorer, benchmark, impressions)
    return evaluation.model_copy(update={"warnings": (*leaked, *left_out, *unmatched)})


def score_model(path: str, model: str, read: ReadSettings, settings: RunSettings) -> Evaluation:
    """A file names no source, so each report is grouped under the one that the router chose."""
    from ..promotion.gate.data import load_training, overlap_with_training
    from ..registry.models import dataset_of, fetch, resolve
    from ..registry.store import Store

    reports, left_out = read_references(path, read)
    store = Store.open()
    version = resolve(store, model)
    check_scoring(settings.evaluation)
    labeler = load_labeler(settings.labeler)
    training = load_training(store.workspace, dataset_of(store, version))
    trained = overlap_with_training(store, version, reports)
    leaked = _leak_warning(f"Version {version.version} trained on", trained, len(reports))

    drafts = decode(load_bundle(fetch(store, version)), reports, "Reports")
    benchmark = Benchmark(reports, [draft.summarizer for draft in drafts], training)
    evaluation = assess_model(Scorer(labeler, settings.evaluation), benchmark, drafts)
    return evaluation.model_copy(
        update={
            "warnings": (*leaked, *left_out, *evaluation.warnings),
            "signatures": {"model": f"{version}|{version.digest[:12]}", **evaluation.signatures},
        }
    )


def _leak_warning(who: str, seen: Overlap, reports: int) -> list[str]:
    twins = f", and twins of {len(seen.twins)} under other ids" if seen.twins else ""
    warning = f"{who} {len(seen.trained)} of these {reports} reports or their patients{twins}"
    return [f"{warning}: scores are inflated."] if any(seen) else []
