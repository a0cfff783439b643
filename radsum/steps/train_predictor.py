"""Trains the model that reads the findings and predicts the impression's observations."""

from collections.abc import Iterable, Sequence

from ..data.dataset import Dataset
from ..evaluation.labelers import load_labeler
from ..inference.backends.inputs import model_input
from ..inference.clinical.observations import OBSERVATIONS, binary
from ..registry.refs import ModelRef
from ..report import Report
from ..runs.fitting import MOST_VALIDATION_ROWS, reports_in, sample_of
from ..runs.run import Run
from ..runs.train_classifier import train_classifier
from ..storage.digests import json_digest
from ..storage.workspace import open_workspace
from ..training.spec import Classify

Row = tuple[str, tuple[bool, ...]]


def train_predictor(run: Run, dataset: Dataset) -> ModelRef:
    settings, labeler = run.settings.predictor, load_labeler(run.settings.labeler)
    workspace, sources = open_workspace(), list(dataset.sources.values())

    def labelled(chosen: Iterable[Report]) -> list[Row]:
        reports = list(chosen)
        labels = labeler.label([report.impression for report in reports])
        return [
            (model_input(report.findings, report.background), binary(found))
            for report, found in zip(reports, labels, strict=True)
        ]

    train = labelled(reports_in(workspace, [each.train for each in sources]))
    held_out = [each.validation for each in sources]
    validation = labelled(sample_of(workspace, held_out, MOST_VALIDATION_ROWS, run.settings.seed))
    labels = json_digest([OBSERVATIONS, *(flags for _, flags in train + validation)])
    weights = positive_weights(train, settings.rare_weight)
    return train_classifier(
        run,
        "predictor",
        Classify(settings=settings, classes=len(OBSERVATIONS), positive_weights=weights),
        sources,
        module=__name__,
        train=train,
        validation=validation,
        labelling={"labeler": labeler.name, "labels": labels},
    )


def positive_weights(rows: Sequence[Row], power: float) -> tuple[float, ...]:
    """Unweighted, the cheapest way to fit a rare observation is never to predict it."""
    positives = map(sum, zip(*(flags for _, flags in rows), strict=True))
    return tuple(max(1, (len(rows) - count) / (count + 1)) ** power for count in positives)
