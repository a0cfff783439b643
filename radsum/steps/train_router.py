"""Trains the model that tells which source a report is from."""

from collections.abc import Iterator, Sequence

from ..data.dataset import Dataset, Split
from ..inference.backends.inputs import model_input
from ..registry.refs import ModelRef
from ..runs.fitting import MOST_VALIDATION_ROWS, sample_of
from ..runs.run import Run
from ..runs.train_classifier import train_classifier
from ..storage.workspace import open_workspace
from ..training.spec import Classify


def router_classes(dataset: Dataset) -> tuple[str, ...]:
    return tuple(sorted(dataset.sources))


def train_router(run: Run, dataset: Dataset) -> ModelRef | None:
    classes = router_classes(dataset)
    if len(classes) == 1:
        return None
    settings, workspace = run.settings.router, open_workspace()
    sources = [dataset.sources[name] for name in classes]

    def rows(splits: Sequence[Split], most: int) -> Iterator[tuple[str, int]]:
        for label, split in enumerate(splits):
            for place, report in enumerate(sample_of(workspace, [split], most, run.settings.seed)):
                # Callers may send findings alone, so the route can't rest on the background.
                background = report.background if place % 2 else ""
                yield model_input(report.findings, background), label

    return train_classifier(
        run,
        "router",
        Classify(settings=settings, classes=len(classes)),
        sources,
        module=__name__,
        train=rows([each.train for each in sources], settings.reports_per_source),
        validation=rows(
            [each.validation for each in sources], MOST_VALIDATION_ROWS // len(classes)
        ),
        labelling={"classes": ", ".join(classes)},
    )
