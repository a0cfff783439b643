"""Fine-tunes one summarizer: the base, a further source's, or the one for unknown sources."""

from collections.abc import Iterator, Sequence

from ..data.dataset import Dataset, SourceSplits, Split
from ..data.drafted import weighted
from ..registry.models import fetch
from ..registry.refs import ModelRef
from ..report import UNKNOWN_SOURCE
from ..runs.fitting import (
    MOST_VALIDATION_ROWS,
    Lesson,
    fit_part,
    sample_of,
    split_digests,
)
from ..runs.run import Run, Step, run_step
from ..training.base_model import find_base_model
from ..training.settings import SummarizerSettings
from ..training.spec import Summarize


def summarizer_name(source: str) -> str:
    return f"radsum-summarizer-{source}"


def sources_behind(dataset: Dataset, source: str) -> list[SourceSplits]:
    return list(dataset.sources.values()) if source == UNKNOWN_SOURCE else [dataset.sources[source]]


def fitted_splits(splits: SourceSplits, settings: SummarizerSettings) -> list[Split]:
    count = {"train": 1, "train+validation": 2, "all": 3}[settings.fit_on]
    return [splits.train, splits.validation, splits.test][:count]


class SummarizerPlan:
    """One fine-tuning: what identifies it, and what it reads. Sources are mixed equally."""

    def __init__(
        self,
        settings: SummarizerSettings,
        seed: int,
        sources: Sequence[SourceSplits],
        start: ModelRef | None,
    ) -> None:
        self._settings, self._seed = settings, seed
        self._groups = [fitted_splits(splits, settings) for splits in sources]
        self._held_out = [splits.validation for splits in sources if settings.fit_on == "train"]
        self._start = start or find_base_model(settings.base_model, settings.revision)
        self.train = [split for group in self._groups for split in group]
        self.identity = {**settings.learning("further_epochs"), "seed": seed}
        self.inputs = split_digests("train", self.train) | split_digests("held_out", self._held_out)
        self.facts: dict[str, str] = {}
        if isinstance(self._start, ModelRef):
            self.inputs["start"] = self._start.digest
        else:
            self.inputs["base_model_revision"] = revision = self._start.revision
            self.facts = {"base_model": settings.base_model, "base_model_revision": revision}

    def lesson(self, step: Step) -> Lesson:
        start = self._start
        held_out = [[split] for split in self._held_out]
        return Lesson(
            Summarize(settings=self._settings),
            start=fetch(step.store, start) if isinstance(start, ModelRef) else start.folder,
            seed=self._seed,
            train=self._rows(step, self._groups),
            validation=self._rows(step, held_out, MOST_VALIDATION_ROWS // len(self._groups)),
        )

    def _rows(
        self, step: Step, groups: Sequence[Sequence[Split]], *limits: int
    ) -> Iterator[tuple[str, str]]:
        from ..inference.backends.inputs import model_input, tidy

        sizes = [sum(split.count for split in group) for group in groups]
        for group in groups:
            sample = sample_of(step.workspace, group, min([*sizes, *limits]), self._seed)
            for report in weighted(sample):
                background = report.background if self._settings.use_background else ""
                yield model_input(report.findings, background), tidy(report.impression)


def train_summarizer(run: Run, dataset: Dataset, source: str, start: ModelRef | None) -> ModelRef:
    settings = run.settings.summarizer
    if source != dataset.base_source:
        settings = settings.model_copy(update={"epochs": settings.further_epochs})
    plan = SummarizerPlan(settings, run.settings.seed, sources_behind(dataset, source), start)

    def work(step: Step) -> ModelRef:
        return fit_part(
            step,
            summarizer_name(source),
            plan.lesson(step),
            trained_on=plan.train,
            facts={**plan.facts, "source": source},
            parent=start,
        )

    return run_step(
        run,
        f"summarizer-{source}",
        settings=plan.identity,
        inputs=plan.inputs,
        code=[__name__],
        result=ModelRef,
        work=work,
    )
