"""The gate's statistics: is a candidate no worse than another model, beyond a margin?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import sqrt

import numpy as np

from ...evaluation.baselines import rows_by
from ...evaluation.metrics.bootstrap import quantile, resample
from ...evaluation.metrics.conditions import CONDITIONS
from ...evaluation.metrics.scores import (
    FACTUAL,
    ROUGES,
    Statistics,
    Values,
    count,
    macro_f1,
    mean_rouge,
    omitted_rate,
    totals,
    unsupported_rate,
)
from ...evaluation.metrics.statistics import select
from ...evaluation.results import LABELS
from ...inference.clinical.observations import NO_FINDING
from ...registry.refs import Check
from .settings import PromotionSettings

_ALL = "all reports"


@dataclass(frozen=True)
class Pair:
    """Two models' statistics on the same reports, with each report's source and recency."""

    candidate: Statistics
    rival: Statistics
    sources: Sequence[str]
    recent: Sequence[bool]


@dataclass(frozen=True)
class _Measure:
    name: str
    score: Callable[[Statistics], Values]
    cases: int
    margin_at_100: float
    sign: int = 1  # -1 where less is better.


def no_worse(pair: Pair, rival: str, settings: PromotionSettings) -> list[Check]:
    """One check for each score on each slice of the reports, and one that says what was pooled."""
    slices, notes = _slices(pair, settings.min_source_reports)
    checks = []
    for place, rows in slices.items():
        both = [select(pair.candidate, rows), select(pair.rival, rows)]
        sums, resampled = list(map(totals, both)), resample(both, settings.resamples)
        least = 1 if place == _ALL else settings.min_conditions
        measures = list(_wording_measures(len(rows), settings))
        for measure in _clinical_measures(sums, settings):
            if measure.cases >= least:
                measures.append(measure)
            else:
                notes.append(f"{measure.name} on {place} has too few conditions to judge alone")
        if place == _ALL:
            measures += _omission_measures(sums[0], settings)
        checks += [
            _check(f"{each.name} on {place}, against the {rival}", each, sums, resampled, settings)
            for each in measures
        ]
    if notes:
        checks.append(
            Check(name=f"pooling, against the {rival}", passed=True, detail="; ".join(notes))
        )
    return checks


def beats_constant(
    candidate: Statistics, constant: Statistics, settings: PromotionSettings
) -> Check:
    rouge_l = partial(mean_rouge, name="rougeL")
    ours, theirs = (float(rouge_l(totals(each))) for each in (candidate, constant))
    first, second = map(rouge_l, resample([candidate, constant], settings.resamples))
    bound = quantile(first - second, 1 - settings.confidence)
    return Check(
        name="beats the constant baseline",
        passed=bound > settings.baseline_lead,
        detail=f"ROUGE-L {ours:.3f} against {theirs:.3f}; the lead is at least {bound:.3f}, "
        f"and must exceed {settings.baseline_lead:g}",
        numbers={"candidate": ours, "rival": theirs, "least_lead": bound},
    )


def improves(pair: Pair, settings: PromotionSettings) -> bool:
    """A higher ROUGE-L and no clinical score worse, so a new anchor never banks a loss."""
    ours, theirs = totals(pair.candidate), totals(pair.rival)
    return bool(mean_rouge(ours, "rougeL") > mean_rouge(theirs, "rougeL")) and all(
        _loss(measure, [ours, theirs]) <= 0
        for measure in _clinical_measures([ours, theirs], settings)
    )


def _slices(pair: Pair, least: int) -> tuple[Mapping[str, Sequence[int]], list[str]]:
    by_source = rows_by(pair.sources)
    small = [source for source, rows in by_source.items() if len(rows) < least]
    wanted = {f"source {name}": rows for name, rows in by_source.items() if name not in small}
    notes = []
    if small:
        pool = f"small sources ({', '.join(small)})"
        wanted[pool] = [row for name in small for row in by_source[name]]
        notes.append(f"sources with fewer than {least} reports are pooled as {pool}")
    if any(pair.recent):
        wanted["recent reports"] = np.flatnonzero(pair.recent).tolist()
    slices: dict[str, Sequence[int]] = {_ALL: range(len(pair.sources))}
    for place, rows in wanted.items():
        if len(rows) < least:
            notes.append(f"{place} are only {len(rows)}, and count only among {_ALL}")
        elif len(rows) < len(pair.sources):
            slices[place] = rows
    return slices, notes


def _wording_measures(reports: int, settings: PromotionSettings) -> Iterator[_Measure]:
    for name in ROUGES:
        yield _Measure(
            LABELS[name], partial(mean_rouge, name=name), reports, settings.margins.rouge
        )


def _clinical_measures(
    sums: Sequence[Statistics], settings: PromotionSettings
) -> Iterator[_Measure]:
    margins, ours = settings.margins, sums[0]
    classes = _pooled(ours, "in_reference", FACTUAL, settings.min_conditions)
    named = int(count(ours, "in_reference", [name for name in FACTUAL if name != NO_FINDING]))
    expected = int(count(ours, "expected", CONDITIONS))
    stated = max(int(count(each, "stated", CONDITIONS)) for each in sums)
    yield _Measure("Factual F1", partial(macro_f1, classes=classes), named, margins.factual_f1)
    yield _Measure("Omitted", omitted_rate, expected, margins.omitted, -1)
    yield _Measure("Unsupported", unsupported_rate, stated, margins.unsupported, -1)


def _omission_measures(sums: Statistics, settings: PromotionSettings) -> Iterator[_Measure]:
    """A model that drops one condition must not hide behind the commoner ones."""
    classes = _pooled(sums, "expected", CONDITIONS, settings.min_conditions)
    for names in classes if len(classes) > 1 else ():
        if (cases := int(count(sums, "expected", names))) >= settings.min_conditions:
            name = f"Omitted {names[0] if len(names) == 1 else 'rarer conditions, pooled,'}"
            rate = partial(omitted_rate, conditions=names)
            yield _Measure(name, rate, cases, settings.margins.omitted, -1)


def _pooled(sums: Statistics, kind: str, names: Sequence[str], least: int) -> list[list[str]]:
    """Each common observation alone, then the rare ones together."""
    rare = [name for name in names if count(sums, kind, [name]) < least]
    return [[name] for name in names if name not in rare] + ([rare] if rare else [])


def _check(
    name: str,
    measure: _Measure,
    sums: Sequence[Statistics],
    resampled: Sequence[Statistics],
    settings: PromotionSettings,
) -> Check:
    ours, theirs = (float(_value(measure, each)) for each in sums)
    worst = quantile(_loss(measure, resampled), settings.confidence)
    margin = max(settings.least_margin, measure.margin_at_100 * sqrt(100 / measure.cases))
    return Check(
        name=name,
        passed=worst <= margin,
        detail=f"{ours:.3f} against {theirs:.3f} on {measure.cases} cases; "
        f"the loss is at most {worst:.3f}, and the margin is {margin:.3f}",
        numbers={
            "candidate": ours,
            "rival": theirs,
            "cases": measure.cases,
            "worst_loss": worst,
            "margin": margin,
        },
    )


def _loss(measure: _Measure, both: Sequence[Statistics]) -> Values:
    ours, theirs = (_value(measure, each) for each in both)
    return np.asarray(theirs - ours if measure.sign > 0 else ours - theirs)


def _value(measure: _Measure, sums: Statistics) -> Values:
    """With nothing to count, a model has made no mistake."""
    return np.asarray(np.nan_to_num(measure.score(sums), nan=max(measure.sign, 0)))
