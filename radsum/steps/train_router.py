"""Trains the model that tells which source a report is from."""

from collections.abc import Iterator, Sequence

from ..data.dataset import Dataset, Split
from ..models.base import find_base_model
from ..registry.refs import ModelRef
from ..training.job import Classify
from .fitting import MOST_VALIDATION_ROWS, TRAINING_CODE, Lesson, fit_part, sample_of, split_digests
from .run import Run, Step, run_step

ROUTER = "radsum-router"


def router_classes(dataset: Dataset) -> tuple[str, ...]:
    return tuple(sorted(dataset.sources))


def train_router(run: Run, dataset: Dataset) -> ModelRef | None:
    classes = router_classes(dataset)
    if len(classes) == 1:
        return None
    settings, seed = run.settings.router, run.settings.seed
    base = find_base_model(settings.base_model, settings.revision)
    train = [dataset.sources[name].train for name in classes]
    validation = [dataset.sources[name].validation for name in classes]
    origin = {"base_model_revision": base.revision}

    def work(step: Step) -> ModelRef:
        from ..models.inputs import model_input

        def rows(splits: Sequence[Split], most: int) -> Iterator[tuple[str, int]]:
            for label, split in enumerate(splits):
                for place, report in enumerate(sample_of(step, [split], most, seed)):
                    # Callers may send findings alone, so the route can't rest on the background.
                    background = report.background if place % 2 else ""
                    yield model_input(report.findings, background), label

        lesson = Lesson(
            Classify(settings=settings, classes=len(classes)),
            start=base.folder,
            seed=seed,
            train=rows(train, settings.reports_per_source),
            validation=rows(validation, MOST_VALIDATION_ROWS // len(classes)),
        )
        return fit_part(
            step,
            ROUTER,
            lesson,
            trained_on=train,
            facts={"base_model": settings.base_model, **origin},
        )

    return run_step(
        run,
        "router",
        settings={**settings.learning(), "seed": seed, "classes": classes},
        inputs=origin | split_digests("train", train) | split_digests("validation", validation),
        code=(*TRAINING_CODE, "steps/train_router.py"),
        result=ModelRef,
        work=work,
    )
