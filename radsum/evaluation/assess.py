"""Puts one evaluation together: every system, on every group of reports, with intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ..inference.clinical.observations import NO_FINDING, OBSERVATIONS
from ..report import Report
from .baselines import BASELINES, Training, by_source, rows_by, seen
from .decoding import CrossDrafts, TracedDraft
from .metrics.bootstrap import quantile, resample
from .metrics.classifiers import count_routes, score_predictor, score_router
from .metrics.conditions import CONDITIONS
from .metrics.lengths import study_lengths
from .metrics.scores import Statistics, Values, count, scores, totals
from .metrics.statistics import Scorer, select
from .results import (
    PREDICTIONS,
    SERVED,
    ConditionCounts,
    Evaluation,
    GroupKind,
    GroupScores,
    Score,
    Scores,
    StageEffect,
)
from .settings import EvaluationSettings
from .studies import study_groups


@dataclass(frozen=True, repr=False)
class Benchmark:
    """The reports to score on, each one's source, and what the baselines may learn from."""

    reports: Sequence[Report]
    sources: Sequence[str]
    training: Training = field(default_factory=dict)


def assess_predictions(
    scorer: Scorer, benchmark: Benchmark, predictions: Sequence[str]
) -> Evaluation:
    return _assess(scorer, benchmark, PREDICTIONS, {PREDICTIONS: predictions})[0]


def assess_model(
    scorer: Scorer,
    benchmark: Benchmark,
    drafts: Sequence[TracedDraft],
    crossed: Mapping[str, CrossDrafts] | None = None,
) -> Evaluation:
    """`crossed` comes with reports whose sources are known, so the router is scored too."""
    stages = {name: [draft.stages[name] for draft in drafts] for name in drafts[0].stages}
    outputs = {SERVED: [draft.impression for draft in drafts], **stages}
    evaluation, statistics = _assess(scorer, benchmark, SERVED, outputs)
    references = scorer.flags([report.impression for report in benchmark.reports])
    found: dict[str, object] = {
        "stages": tuple(_effects(stages, statistics, scorer.settings)),
        "predictor": score_predictor(references, drafts),
    }
    if refused := sum(draft.refused for draft in drafts):
        warning = f"The model refused {refused} of the reports, which are scored as empty."
        found |= {"refused": refused, "warnings": (warning,)}
    if crossed is not None:
        quick = scorer.without_models()
        found["summarizers"] = tuple(
            _group(
                "source", source, quick.statistics(cross.reports, cross.impressions), quick.settings
            )
            for source, cross in crossed.items()
        )
        if len(benchmark.training) > 1:
            found["router"] = score_router(benchmark.sources, drafts)
            found["routes"] = count_routes(benchmark.sources, drafts)
    return evaluation.model_copy(update=found)


def _assess(
    scorer: Scorer, benchmark: Benchmark, subject: str, outputs: Mapping[str, Sequence[str]]
) -> tuple[Evaluation, dict[str, Statistics]]:
    baselines = {
        name: by_source(baseline, benchmark.training, benchmark.reports, benchmark.sources)
        for name, baseline in BASELINES.items()
        if benchmark.training
    }
    statistics = scorer.statistics(benchmark.reports, {**outputs, **baselines})
    groups = [_group("all", "all", statistics, scorer.settings)]
    for kind, names in _partitions(benchmark, statistics[subject]).items():
        for name, rows in rows_by(names).items():
            chosen = {system: select(values, rows) for system, values in statistics.items()}
            groups.append(_group(kind, name, chosen, scorer.settings))
    settings = scorer.settings
    bootstrap = f"unit:report|resamples:{settings.resamples}|percentile:{settings.confidence:g}"
    evaluation = Evaluation(
        subject=subject,
        signatures=scorer.signatures() | {"intervals": bootstrap},
        groups=tuple(groups),
        conditions=_condition_counts(totals(statistics[subject])),
        lengths=study_lengths(
            [report.impression for report in benchmark.reports], outputs[subject]
        ),
    )
    return evaluation, statistics


def _partitions(benchmark: Benchmark, statistics: Statistics) -> dict[GroupKind, Sequence[str]]:
    """For each way to divide the reports, each report's group."""
    normal = statistics["in_reference"][:, OBSERVATIONS.index(NO_FINDING)]
    partitions: dict[GroupKind, Sequence[str]] = {}
    if len(set(benchmark.sources)) > 1:
        partitions["source"] = benchmark.sources
    partitions |= study_groups(benchmark.reports)
    partitions["reference"] = ["normal" if flag else "abnormal" for flag in normal]
    if benchmark.training:
        known = seen(benchmark.training, benchmark.reports)
        partitions["findings"] = ["seen" if flag else "unseen" for flag in known]
    return partitions


def _group(
    kind: GroupKind, name: str, systems: Mapping[str, Statistics], settings: EvaluationSettings
) -> GroupScores:
    statistics = list(systems.values())
    resampled = resample(statistics, settings.resamples)
    return GroupScores(
        kind=kind,
        name=name,
        reports=len(statistics[0]["reports"]),
        systems={
            system: _with_intervals(scores(totals(systems[system])), scores(sums), settings)
            for system, sums in zip(systems, resampled, strict=True)
        },
    )


def _effects(
    stages: Mapping[str, Sequence[str]],
    statistics: Mapping[str, Statistics],
    settings: EvaluationSettings,
) -> Iterator[StageEffect]:
    for before, after in pairwise(stages):
        pair = [statistics[before], statistics[after]]
        observed = _difference(*map(totals, pair))
        resampled = _difference(*resample(pair, settings.resamples))
        yield StageEffect(
            stage=after,
            changed_reports=sum(map(str.__ne__, stages[before], stages[after])),
            differences=_with_intervals(observed, resampled, settings),
        )


def _difference(before: Statistics, after: Statistics) -> dict[str, Values]:
    earlier = scores(before)
    return {name: value - earlier[name] for name, value in scores(after).items()}


def _with_intervals(
    observed: Mapping[str, Values], resampled: Mapping[str, Values], settings: EvaluationSettings
) -> Scores:
    tail = (1 - settings.confidence) / 2
    return {
        name: Score(
            value=float(value),
            low=quantile(resampled[name], tail),
            high=quantile(resampled[name], 1 - tail),
        )
        for name, value in observed.items()
        if np.isfinite(value)
    }


def _condition_counts(sums: Statistics) -> dict[str, ConditionCounts]:
    return {
        name: ConditionCounts(
            **{kind: int(count(sums, kind, [name])) for kind in ConditionCounts.model_fields}
        )
        for name in CONDITIONS
    }
