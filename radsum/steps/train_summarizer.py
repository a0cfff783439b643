"""Fine-tunes one summarizer: the base, a further source's, or the one for unknown sources."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ..data.dataset import Dataset, SourceSplits, Split
from ..data.drafted import weighted
from ..inference.backends.inputs import model_input, tidy
from ..registry.refs import ModelRef
from ..report import UNKNOWN_SOURCE, Report
from ..runs.parts.fitting import MOST_VALIDATION_ROWS, TrainingData
from ..runs.parts.sampling import Sampler, count_of, sample_of
from ..runs.parts.train import Part, base_family, train_part
from ..runs.run import Run
from ..training.base_models.families import Family, with_family_defaults
from ..training.settings.parts import SummarizerSettings
from ..training.spec import Summarize


def summarizer_name(source: str) -> str:
    return f"radsum-summarizer-{source}"


def sources_behind(dataset: Dataset, source: str) -> list[SourceSplits]:
    return list(dataset.sources.values()) if source == UNKNOWN_SOURCE else [dataset.sources[source]]


def fitted_splits(splits: SourceSplits, settings: SummarizerSettings) -> list[Split]:
    count = {"train": 1, "train+validation": 2, "all": 3}[settings.fit_on]
    return [splits.train, splits.validation, splits.test][:count]


def summarizer_family(run: Run, dataset: Dataset) -> Family:
    return base_family(summarizer_name(dataset.base_source), run.settings.summarizer)


def train_summarizer(run: Run, dataset: Dataset, source: str, start: ModelRef | None) -> ModelRef:
    return train_part(run, summarizer_part(run, dataset, source, start), dataset)


def summarizer_part(run: Run, dataset: Dataset, source: str, start: ModelRef | None) -> Part:
    """The summarizer for unknown sources learns from an equal number of each source's reports."""
    sources = sources_behind(dataset, source)
    groups = [fitted_splits(splits, run.settings.summarizer) for splits in sources]
    most = min(map(count_of, groups))
    family = summarizer_family(run, dataset)
    given = with_family_defaults(run.settings.summarizer, family, most * len(groups))
    epochs = given.epochs if source == dataset.base_source else given.further_epochs
    settings = given.model_copy(update={"epochs": epochs, "further_epochs": epochs})
    held_out = [splits.validation for splits in sources if settings.fit_on == "train"]

    def pairs(samples: Sequence[Iterable[Report]]) -> Iterator[tuple[str, str]]:
        for report in weighted(chain(*samples)):
            background = report.background if settings.use_background else ""
            yield model_input(report.findings, background), tidy(report.impression)

    def data(sampler: Sampler) -> TrainingData:
        most_held = min([MOST_VALIDATION_ROWS // len(groups), *(each.count for each in held_out)])
        seed = run.settings.seed
        return TrainingData(
            Summarize(settings=settings),
            pairs([sampler.reports(group, most) for group in groups]),
            pairs([sample_of(sampler.workspace, [each], most_held, seed) for each in held_out]),
        )

    return Part(
        f"summarizer-{source}",
        __name__,
        settings,
        data,
        upstream=start,
        train=list(chain(*groups)),
        validation=held_out,
        facts={"source": source},
    )
