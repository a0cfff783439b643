"""Trains the model that reads the findings and predicts the impression's observations."""

from collections.abc import Iterable, Sequence

from ..data.dataset import Dataset
from ..evaluation.labelers import load_labeler
from ..inference.backends.inputs import model_input
from ..inference.clinical.observations import OBSERVATIONS, binary
from ..registry.refs import ModelRef
from ..report import Report
from ..runs.parts.fitting import MOST_VALIDATION_ROWS, TrainingData
from ..runs.parts.sampling import Sampler, sample_of
from ..runs.parts.train import Part, train_part
from ..runs.run import Run
from ..training.spec import Classify

Row = tuple[str, tuple[bool, ...]]


def train_predictor(run: Run, dataset: Dataset) -> ModelRef:
    settings, labeler = run.settings.predictor, load_labeler(run.settings.labeler)
    train = [splits.train for splits in dataset.sources.values()]
    held_out = [splits.validation for splits in dataset.sources.values()]

    def labelled(chosen: Iterable[Report]) -> list[Row]:
        reports = list(chosen)
        labels = labeler.label([report.impression for report in reports])
        return [
            (model_input(report.findings, report.background), binary(found))
            for report, found in zip(reports, labels, strict=True)
        ]

    def data(sampler: Sampler) -> TrainingData:
        rows = labelled(sampler.reports(train))
        weights = positive_weights(rows, settings.rare_weight)
        tested = sample_of(sampler.workspace, held_out, MOST_VALIDATION_ROWS, run.settings.seed)
        objective = Classify(settings=settings, classes=len(OBSERVATIONS), positive_weights=weights)
        return TrainingData(objective, rows, labelled(tested))

    facts = {"labeler": labeler.name, "sources": ", ".join(sorted(dataset.sources))}
    part = Part(
        "predictor", __name__, settings, data, train=train, validation=held_out, facts=facts
    )
    return train_part(run, part, dataset)


def positive_weights(rows: Sequence[Row], power: float) -> tuple[float, ...]:
    """Unweighted, the cheapest way to fit a rare observation is never to predict it."""
    positives = map(sum, zip(*(flags for _, flags in rows), strict=True))
    return tuple(max(1, (len(rows) - count) / (count + 1)) ** power for count in positives)
