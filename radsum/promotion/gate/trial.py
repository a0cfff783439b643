"""The test reports that a candidate can fairly be judged on, and each model's scores there."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from ...data.dataset import Dataset, SourceSplits
from ...evaluation.baselines import BASELINES, Training, by_source, rows_by
from ...evaluation.metrics.scores import Statistics
from ...evaluation.metrics.statistics import Scorer
from ...registry.patients.exclusions import exclusion_filter
from ...registry.refs import ModelRef
from ...registry.store import Store
from .compare import LEAST_REPORTS
from .data import (
    Field,
    impressions_on_tests,
    load_tests,
    load_training,
    only,
    outputs_on_tests,
    overlap_with_training,
    recent_flags,
)

T = TypeVar("T")


class Trial:
    """Rows are the reports that no compared model has seen: the dataset's, then the left out."""

    def __init__(
        self,
        store: Store,
        scorer: Scorer,
        candidate: ModelRef,
        rivals: Collection[ModelRef],
        dataset: Dataset,
        left_out: Mapping[str, SourceSplits],
    ) -> None:
        self.store, self.scorer, self.candidate, self.dataset = store, scorer, candidate, dataset
        self.left_out = list(left_out)
        self._outdated: list[int] = []
        self._scored: dict[tuple[str, ...], Statistics] = {}
        self._whole = dataset.model_copy(update={"sources": {**dataset.sources, **left_out}})
        tests = load_tests(store.workspace, self._whole)
        self.offered = sum(splits.test.count for splits in dataset.sources.values())

        own = overlap_with_training(store, candidate, tests.reports)
        self.leaked, self.twins = (sum(row < self.offered for row in rows) for rows in own)
        theirs = (overlap_with_training(store, rival, tests.reports) for rival in rivals)
        seen = {row for overlap in (own, *theirs) for rows in overlap for row in rows}
        is_excluded = exclusion_filter(store)
        self._kept = [
            row
            for row, report in enumerate(tests.reports)
            if row not in seen and not is_excluded(report)
        ]
        self.reports, self.sources = self._rows(tests.reports), self._rows(tests.sources)
        self.recent = self._rows(recent_flags(store.workspace, self._whole, tests))
        self.own_rows = range(sum(row < self.offered for row in self._kept))
        self.own_sources = {
            name: rows
            for name, rows in rows_by(self.sources).items()
            if name in dataset.sources and len(rows) >= LEAST_REPORTS
        }

    @cached_property
    def served(self) -> Statistics:
        return self.score(self.outputs(self.candidate, "impression"))

    @cached_property
    def training(self) -> Training:
        return load_training(self.store.workspace, self.dataset)

    @cached_property
    def baselines(self) -> dict[str, Statistics]:
        return {
            name: self.score(by_source(baseline, self.training, self.reports, self.sources))
            for name, baseline in BASELINES.items()
        }

    def outputs(self, model: ModelRef, field: Field) -> list[Any]:
        return self._rows(outputs_on_tests(self.store, model, self._whole, field))

    def score(self, impressions: Sequence[str]) -> Statistics:
        if (key := tuple(impressions)) not in self._scored:
            self._scored[key] = self.scorer.statistics(self.reports, {"": impressions})[""]
        statistics = dict(self._scored[key])
        if rows := self._outdated:
            statistics["rouge"] = statistics["rouge"].copy()
            statistics["rouge"][rows] = self._outdated_rouge
        return statistics

    def ignore_wording(self, rows: list[int]) -> None:
        """From now on every model has the candidate's ROUGE on these rows. Findings still count."""
        self._outdated_rouge, self._outdated = self.served["rouge"][rows], rows

    def current(self, rows: Sequence[int]) -> list[int]:
        """Those whose wording still counts."""
        outdated = set(self._outdated)
        return [row for row in rows if row not in outdated]

    def scored_by_source(self, models: Mapping[str, ModelRef], default: ModelRef) -> Statistics:
        """Each source's reports as its own model drafts them."""
        impressions = [
            impression
            for name in self._whole.sources
            for impression in impressions_on_tests(
                self.store, models.get(name, default), only(self._whole, name)
            )
        ]
        return self.score(self._rows(impressions))

    def _rows(self, values: Sequence[T]) -> list[T]:
        return [values[row] for row in self._kept]
