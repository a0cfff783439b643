"""The ensemble's gate: everything that a candidate must pass to become champion."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ...data.dataset import Dataset, load_split
from ...data.intake import report_identity, report_text
from ...evaluation.baselines import rows_by
from ...evaluation.metrics.statistics import Scorer, select
from ...inference.clinical.observations import Labeler
from ...registry.ledger import Ledger
from ...registry.models import checks_of, dataset_of, parts_of
from ...registry.refs import Check, ModelRef, Verdict
from ...registry.store import Store
from ...report import Report
from .compare import ALL, LEAST_REPORTS, Comparison, is_unsettled
from .data import impressions_on_tests, only
from .floors import FELL, floor_checks, new_report_checks
from .fresh import lack_of_fresh_reports, outdated_wording
from .parts import part_checks
from .safety import safety_checks
from .scores import Group, group_reports, improves, no_worse, source_group
from .settings import PromotionSettings
from .sources import left_out_advice, served_sources
from .trial import Trial

# A few reports are alike by chance. They are only kept out of the judging.
_FEW_TWINS, _TWIN_SHARE = 3, 0.15
_RESTYLED = (
    "The house style of {} has changed, so its older test reports were judged on their findings, "
    "and not on their wording."
)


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

    def judge(self, champion: ModelRef | None, anchor: ModelRef | None) -> Verdict:
        """The ledger says which sources are served, and which version is each one's anchor."""
        ledger, settings = Ledger.read(self._store), self._settings
        served = served_sources(self._store, ledger, self._dataset.sources) if champion else {}
        anchors = {name: each.anchor for name, each in served.items()}
        left_out = {
            name: each.splits for name, each in served.items() if name not in self._dataset.sources
        }
        rivals = {each for each in (champion, *anchors.values()) if each}
        trial = Trial(self._store, self._scorer, self._candidate, rivals, self._dataset, left_out)
        outdated = outdated_wording(trial, rivals, settings)
        if outdated:
            trial.ignore_wording([row for rows in outdated.values() for row in rows])
        enough = self._count_check(trial)
        checks = [self._leak_check(trial), enough, *self._own_checks]
        groups = group_reports(trial.reports, trial.sources, trial.recent, left_out, settings)
        best_on = [name for name in self._dataset.sources if name not in anchors]
        if enough.passed:
            checks += part_checks(trial, champion, settings)
            checks += self._floor_checks(trial, first=not champion)
        if enough.passed and champion:
            checks += self._new_report_checks(trial, champion)
            checks += self._rival_checks(trial, champion, anchors, groups.judged)
            both = [trial.served, trial.scored_by_source(anchors, champion)]
            best_on += [
                name
                for name, rows in rows_by(trial.sources).items()
                if name in anchors and improves(both, rows, settings)
            ]
        untested = [name for name in self._dataset.sources if name not in trial.sources]
        too_small = [*groups.too_small, *(f"{source_group(name)} (0)" for name in untested)]
        passed = all(check.passed for check in checks)
        return Verdict(
            candidate=self._candidate,
            baseline=champion,
            anchor=anchor,
            anchors=anchors,
            retired=ledger.state.retired,
            checks=tuple(checks),
            notes=(*_notes(checks, too_small), *map(_RESTYLED.format, outdated)),
            stale=lack_of_fresh_reports(self._dataset, settings) if champion else "",
            passed=passed,
            best=passed and set(best_on) >= anchors.keys(),
            best_on=tuple(sorted(best_on)),
        )

    @cached_property
    def _own_checks(self) -> list[Check]:
        """The checks that need no test report."""
        parts = [
            check.model_copy(update={"name": f"{part.name}: {check.name}"})
            for part in parts_of(self._store, self._candidate)
            for check in checks_of(self._store, part)
        ]
        return [*safety_checks(self._store, self._candidate, self._settings), *parts]

    def _leak_check(self, trial: Trial) -> Check:
        leaked, twins = trial.leaked, trial.twins
        repeated = twins > max(_FEW_TWINS, _TWIN_SHARE * trial.offered)
        repeated &= self._settings.data_checks.twins
        return Check(
            name="not trained on test reports",
            passed=not leaked and not repeated,
            detail=f"its parts or their ancestors trained on {leaked} of the test reports or their "
            f"patients, and on twins of {twins} under other ids"
            + ". Remove the export that repeats them"
            * repeated,
            numbers={"trained_on": leaked, "twins": twins},
        )

    def _count_check(self, trial: Trial) -> Check:
        least, judged = self._settings.min_reports, len(trial.own_rows)
        drafted = sum(splits.drafted for splits in self._dataset.sources.values())
        return Check(
            name="enough test reports",
            passed=judged >= least,
            detail=f"{judged} are judged with the labeler {self._scorer.labeler_name}, and "
            f"promotion.min_reports is {least}; kept out: {trial.offered - judged} that a compared "
            f"model trained on or that are excluded, and {drafted} drafted by a model",
            numbers={"reports": judged, "least": least, "drafted": drafted},
        )

    def _floor_checks(self, trial: Trial, *, first: bool) -> Iterator[Check]:
        groups = [Group(ALL, trial.own_rows)]
        if len(self._dataset.sources) > 1:
            groups += [Group(source_group(name), rows) for name, rows in trial.own_sources.items()]
        for group in groups:
            yield from floor_checks(trial.served, trial.baselines, group, first, self._settings)

    def _new_report_checks(self, trial: Trial, champion: ModelRef) -> Iterator[Check]:
        earlier, theirs = dataset_of(self._store, champion), trial.scored_by_source({}, champion)
        for name, rows in trial.own_sources.items():
            if name not in earlier.sources:
                continue
            reports = list(load_split(self._store.workspace, earlier.sources[name].test))
            known = set(map(_version, reports))
            new = [row for row in rows if _version(trial.reports[row]) not in known]
            if len(new) >= LEAST_REPORTS:
                wrote = impressions_on_tests(self._store, champion, only(earlier, name))
                before = self._scorer.statistics(reports, {name: wrote})[name]
                both = [trial.served, trial.baselines["constant"]]
                constant = Comparison(both, new, self._settings)
                yield from new_report_checks(
                    name, constant, before, select(theirs, new), self._settings
                )

    def _rival_checks(
        self,
        trial: Trial,
        champion: ModelRef,
        anchors: Mapping[str, ModelRef],
        groups: Sequence[Group],
    ) -> list[Check]:
        settings = self._settings
        rivals = {"champion": trial.scored_by_source({}, champion)}
        if set(anchors.values()) - {champion}:
            rivals["anchor"] = trial.scored_by_source(anchors, champion)
        by_group = {
            group.name: [
                check
                for role, theirs in rivals.items()
                for check in no_worse([trial.served, theirs], group, role, settings)
            ]
            for group in groups
        }
        left_out = [
            _left_out_check(name, trial.sources.count(name), by_group, settings)
            for name in trial.left_out
        ]
        return [*left_out, *(check for checks in by_group.values() for check in checks)]


def _notes(checks: Sequence[Check], too_small: Sequence[str]) -> Iterator[str]:
    yield from (f"{each.detail}." for each in checks if each.passed and each.name.startswith(FELL))
    if too_small:
        yield f"Too few test reports to judge on their own: {'; '.join(too_small)}."
    if unsettled := [check.name for check in checks if is_unsettled(check)]:
        yield (
            f"Too few reports to show or rule out a loss in {len(unsettled)} of the checks, "
            f"such as: {'; '.join(unsettled[:3])}."
        )


def _left_out_check(
    source: str, reports: int, by_group: Mapping[str, list[Check]], settings: PromotionSettings
) -> Check:
    """Nothing was trained for it, so the doubt counts against the candidate."""
    worse = not all(check.passed for check in by_group.get(source_group(source), ()))
    if reports < settings.min_source_reports:
        result = f"only {reports} of its test reports are left to judge the candidate on"
    else:
        result = (
            f"the candidate is {'worse' if worse else 'no worse'} on its {reports} test reports"
        )
    return Check(
        name=f"source {source} is still served",
        passed=reports >= settings.min_source_reports and not worse,
        detail=f"This run leaves it out, and {result}. {left_out_advice(source)}",
        numbers={"cases": reports},
    )


def _version(report: Report) -> tuple[int, int]:
    """A report whose impression has changed is new."""
    return report_identity(report), report_text(report)
