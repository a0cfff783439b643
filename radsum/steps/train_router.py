"""Trains the model that tells which source a report is from."""

from collections.abc import Iterable, Iterator

from ..data.dataset import Dataset
from ..inference.backends.inputs import model_input
from ..registry.refs import ModelRef
from ..report import Report
from ..runs.parts.fitting import MOST_VALIDATION_ROWS, TrainingData
from ..runs.parts.sampling import Sampler, sample_of
from ..runs.parts.train import Part, train_part
from ..runs.run import Run
from ..training.spec import Classify


def router_classes(dataset: Dataset) -> tuple[str, ...]:
    return tuple(sorted(dataset.sources))


def train_router(run: Run, dataset: Dataset) -> ModelRef | None:
    classes = router_classes(dataset)
    if len(classes) == 1:
        return None
    settings, seed = run.settings.router, run.settings.seed
    train = [dataset.sources[name].train for name in classes]
    held_out = [dataset.sources[name].validation for name in classes]

    def data(sampler: Sampler) -> TrainingData:
        most = MOST_VALIDATION_ROWS // len(classes)
        return TrainingData(
            Classify(settings=settings, classes=len(classes)),
            _rows(sampler.reports([each], settings.reports_per_source) for each in train),
            _rows(sample_of(sampler.workspace, [each], most, seed) for each in held_out),
        )

    facts = {"classes": ", ".join(classes)}
    part = Part("router", __name__, settings, data, train=train, validation=held_out, facts=facts)
    return train_part(run, part, dataset)


def _rows(by_class: Iterable[Iterable[Report]]) -> Iterator[tuple[str, int]]:
    for label, reports in enumerate(by_class):
        for index, report in enumerate(reports):
            # Callers may send findings alone, so the route can't rest on the background.
            yield model_input(report.findings, report.background if index % 2 else ""), label
