"""The ensemble's gate: everything that a candidate must pass to become champion."""

from collections.abc import Sequence
from functools import cached_property

from ...data.dataset import Dataset
from ...evaluation.baselines import by_source, constant
from ...evaluation.metrics.scores import Statistics
from ...evaluation.metrics.statistics import Scorer
from ...inference.clinical.observations import Labeler
from ...registry.models import checks_of, parts_of
from ...registry.refs import Check, ModelRef, Verdict
from ...registry.store import Store
from .data import impressions_on_tests, load_tests, load_training, recent_flags, rows_trained_on
from .safety import safety_checks
from .scores import Pair, beats_constant, improves, no_worse
from .settings import PromotionSettings


class Gate:
    """Judges one candidate on a dataset's test reports, against whichever champion is given."""

    def __init__(
        self,
        store: Store,
        dataset: Dataset,
        candidate: ModelRef,
        labeler: Labeler,
        settings: PromotionSettings,
    ) -> None:
        self._store, self._dataset, self._candidate = store, dataset, candidate
        self._scorer, self._settings = Scorer(labeler), settings
        self._tests = load_tests(store.workspace, dataset)

    def judge(self, champion: ModelRef | None, anchor: ModelRef | None) -> Verdict:
        rivals = {"champion": champion, "anchor": anchor if anchor != champion else None}
        models = {role: model for role, model in rivals.items() if model}
        leaked = self._trained_on(self._candidate)
        excluded = leaked.union(*map(self._trained_on, models.values()))
        rows = [row for row in range(len(self._tests.reports)) if row not in excluded]
        enough = self._count_check(len(rows))
        checks = [self._leak_check(len(leaked)), enough, *self._own_checks]

        best = not models
        if enough.passed and not models:
            checks.append(self._baseline_check(rows))
        elif enough.passed:
            for role, model in models.items():
                pair = self._pair(model, rows)
                checks += no_worse(pair, role, self._settings)
                best = improves(pair, self._settings)  # The anchor comes last.
        passed = all(check.passed for check in checks)
        return Verdict(
            candidate=self._candidate,
            baseline=champion,
            anchor=anchor,
            checks=tuple(checks),
            passed=passed,
            best=passed and best,
        )

    @cached_property
    def _own_checks(self) -> list[Check]:
        """The checks that need no rival."""
        parts = [
            check.model_copy(update={"name": f"{part.name}: {check.name}"})
            for part in parts_of(self._store, self._candidate)
            for check in checks_of(self._store, part)
        ]
        return [*safety_checks(self._store, self._candidate), *parts]

    def _trained_on(self, model: ModelRef) -> set[int]:
        return rows_trained_on(self._store, model, self._tests.reports)

    def _leak_check(self, leaked: int) -> Check:
        return Check(
            name="not trained on test reports",
            passed=not leaked,
            detail=f"its parts trained on {leaked} of the test reports or their patients",
            numbers={"trained_on": leaked},
        )

    def _count_check(self, judged: int) -> Check:
        least, reports = self._settings.min_reports, len(self._tests.reports)
        drafted = sum(splits.drafted for splits in self._dataset.sources.values())
        return Check(
            name="enough test reports",
            passed=judged >= least,
            detail=f"{judged} are judged with the labeler {self._scorer.labeler_name}, and "
            f"promotion.min_reports is {least}; kept out: {reports - judged} that a compared "
            f"model trained on, and {drafted} drafted by a model",
            numbers={"reports": judged, "least": least, "drafted": drafted},
        )

    def _baseline_check(self, rows: Sequence[int]) -> Check:
        training = load_training(self._store.workspace, self._dataset)
        usual = by_source(constant, training, self._tests.reports, self._tests.sources)
        return beats_constant(*self._beside(usual, rows), self._settings)

    def _pair(self, rival: ModelRef, rows: Sequence[int]) -> Pair:
        recent = recent_flags(self._store.workspace, self._dataset, self._tests)
        return Pair(
            *self._beside(impressions_on_tests(self._store, rival, self._dataset), rows),
            sources=[self._tests.sources[row] for row in rows],
            recent=[recent[row] for row in rows],
        )

    def _beside(self, theirs: Sequence[str], rows: Sequence[int]) -> tuple[Statistics, Statistics]:
        """The statistics, on these rows, of the candidate's impressions and of a rival's."""
        ours = impressions_on_tests(self._store, self._candidate, self._dataset)
        scored = self._scorer.statistics(
            [self._tests.reports[row] for row in rows],
            {"ours": [ours[row] for row in rows], "theirs": [theirs[row] for row in rows]},
        )
        return scored["ours"], scored["theirs"]
