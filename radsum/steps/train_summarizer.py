"""Fine-tunes one summarizer: the base, a further source's, or the one for unknown sources."""

from collections.abc import Iterable, Iterator, Sequence

from ..data.dataset import UNKNOWN_SOURCE, Dataset, SourceSplits, Split
from ..data.report import Report
from ..models.base import find_base_model
from ..registry.models import fetch
from ..registry.refs import ModelRef
from ..training.job import Summarize
from ..training.settings import SummarizerSettings
from .fitting import (
    MOST_VALIDATION_ROWS,
    TRAINING_CODE,
    fit_part,
    sample_of,
    split_digests,
)
from .run import Run, Step, run_step


def summarizer_name(source: str) -> str:
    return f"radsum-summarizer-{source}"


def sources_behind(dataset: Dataset, source: str) -> list[SourceSplits]:
    return list(dataset.sources.values()) if source == UNKNOWN_SOURCE else [dataset.sources[source]]


def fitted_splits(splits: SourceSplits, settings: SummarizerSettings) -> list[Split]:
    count = {"train": 1, "train+validation": 2, "all": 3}[settings.fit_on]
    return [splits.train, splits.validation, splits.test][:count]


def train_summarizer(run: Run, dataset: Dataset, source: str, start: ModelRef | None) -> ModelRef:
    settings, seed = run.settings.summarizer, run.settings.seed
    if source != dataset.base_source:
        settings = settings.model_copy(update={"epochs": settings.further_epochs})
    sources = sources_behind(dataset, source)
    groups = [fitted_splits(splits, settings) for splits in sources]
    train = [split for group in groups for split in group]
    validation = [splits.validation for splits in sources] if settings.fit_on == "train" else []
    origin = start or find_base_model(settings.base_model, settings.revision)
    if isinstance(origin, ModelRef):
        inputs, facts = {"start": origin.digest}, {}
    else:
        inputs = {"base_model_revision": origin.revision}
        facts = {"base_model": settings.base_model, **inputs}

    def work(step: Step) -> ModelRef:
        from ..models.inputs import model_input, tidy

        def rows(reports: Iterable[Report]) -> Iterator[tuple[str, str]]:
            for report in reports:
                background = report.background if settings.use_background else ""
                yield model_input(report.findings, background), tidy(report.impression)

        def equal_mix(groups: Sequence[Sequence[Split]], most: float) -> Iterator[Report]:
            each = min((sum(split.count for split in group) for group in groups), default=0)
            for group in groups:
                yield from sample_of(step, group, int(min(each, most)), seed)

        return fit_part(
            step,
            summarizer_name(source),
            Summarize(settings=settings),
            start=fetch(step.store, origin) if isinstance(origin, ModelRef) else origin.folder,
            seed=seed,
            train=rows(equal_mix(groups, float("inf"))),
            validation=rows(
                equal_mix([[split] for split in validation], MOST_VALIDATION_ROWS / len(sources))
            ),
            trained_on=train,
            parent=start,
            facts={**facts, "source": source},
        )

    learning = {
        name: value for name, value in settings.learning().items() if name != "further_epochs"
    }
    return run_step(
        run,
        f"summarizer-{source}",
        settings={**learning, "seed": seed},
        inputs=inputs | split_digests("train", train) | split_digests("validation", validation),
        code=(*TRAINING_CODE, "steps/train_summarizer.py"),
        result=ModelRef,
        work=work,
    )
