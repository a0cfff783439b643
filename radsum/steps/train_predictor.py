"""Trains the model that reads the findings and predicts the impression's observations."""

from collections.abc import Sequence

from ..clinical.observations import OBSERVATIONS, binary
from ..data.dataset import Dataset, Split
from ..models.base import find_base_model
from ..models.labelers import load_labeler
from ..registry.refs import ModelRef
from ..training.job import Classify
from .fitting import MOST_VALIDATION_ROWS, TRAINING_CODE, Lesson, fit_part, sample_of, split_digests
from .run import Run, Step, run_step

PREDICTOR = "radsum-predictor"

Row = tuple[str, tuple[bool, ...]]


def train_predictor(run: Run, dataset: Dataset) -> ModelRef:
    settings, seed = run.settings.predictor, run.settings.seed
    base = find_base_model(settings.base_model, settings.revision)
    labeler = load_labeler(run.settings.labeler)
    train = [splits.train for splits in dataset.sources.values()]
    validation = [splits.validation for splits in dataset.sources.values()]
    origin = {"base_model_revision": base.revision, "labeler": labeler.name}

    def work(step: Step) -> ModelRef:
        from ..models.inputs import model_input

        def labelled(splits: Sequence[Split], most: int) -> list[Row]:
            reports = list(sample_of(step, splits, most, seed))
            labels = labeler.label([report.impression for report in reports])
            return [
                (model_input(report.findings, report.background), binary(found))
                for report, found in zip(reports, labels, strict=True)
            ]

        rows = labelled(train, sum(split.count for split in train))
        lesson = Lesson(
            Classify(
                settings=settings,
                classes=len(OBSERVATIONS),
                positive_weights=positive_weights(rows, settings.rare_weight),
            ),
            start=base.folder,
            seed=seed,
            train=rows,
            validation=labelled(validation, MOST_VALIDATION_ROWS),
        )
        return fit_part(
            step,
            PREDICTOR,
            lesson,
            trained_on=train,
            facts={"base_model": settings.base_model, **origin},
        )

    return run_step(
        run,
        "predictor",
        settings={**settings.learning(), "seed": seed},
        inputs=origin | split_digests("train", train) | split_digests("validation", validation),
        code=(*TRAINING_CODE, "steps/train_predictor.py", "clinical"),
        result=ModelRef,
        work=work,
    )


def positive_weights(rows: Sequence[Row], power: float) -> tuple[float, ...]:
    """Unweighted, the cheapest way to fit a rare observation is never to predict it."""
    positives = map(sum, zip(*(flags for _, flags in rows), strict=True))
    return tuple(max(1, (len(rows) - count) / (count + 1)) ** power for count in positives)
