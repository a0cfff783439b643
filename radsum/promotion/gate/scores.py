"""Is a candidate no worse than the champion or the anchor, on every group of reports?"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ...evaluation.baselines import rows_by
from ...evaluation.metrics.conditions import CONDITIONS
from ...evaluation.metrics.scores import (
    FACTUAL,
    ROUGES,
    Statistics,
    Values,
    count,
    length_ratio,
    macro_f1,
    mean_rouge,
    omitted_conditions,
    omitted_rate,
    totals,
    unsupported_conditions,
    unsupported_rate,
)
from ...evaluation.metrics.statistics import select
from ...evaluation.results import LABELS
from ...evaluation.studies import study_groups
from ...inference.clinical.observations import NO_FINDING
from ...registry.lineage.checks import POOLED_F1
from ...registry.refs import Check
from ...report import Report
from .compare import ALL, LEAST_REPORTS, Comparison, Measure
from .settings import PromotionSettings

_LONGER = 0.25  # Of the references' length, that a candidate may add to its rival's.
_LONGER_FOR_GAIN = 2  # And this much more for its gain in ROUGE-L, as on a source that has joined.
_BREVITY = 0.15  # The omissions that it may add by being a whole reference's length shorter.
_BANKED = 0.25  # Of its gain in ROUGE-L, that a new anchor may lose on a clinical score.


@dataclass(frozen=True)
class Group:
    """Some of the test reports, judged on their own."""

    name: str
    rows: Sequence[int]
    strict: bool = False
    brief: bool = False  # Judged on fewer scores, since there may be dozens like it.


@dataclass(frozen=True)
class Groups:
    judged: list[Group]
    too_small: list[str] = field(default_factory=list)  # Each with its count.


def group_reports(
    reports: Sequence[Report],
    sources: Sequence[str],
    recent: Sequence[bool],
    left_out: Container[str],
    settings: PromotionSettings,
) -> Groups:
    least, by_source = settings.min_source_reports, rows_by(sources)
    groups = Groups([Group(ALL, range(len(reports)), strict=True)])

    def add(group: Group, fewest: int) -> None:
        if len(group.rows) < fewest:
            groups.too_small.append(f"{group.name} ({len(group.rows)})")
        elif len(group.rows) < len(reports):
            groups.judged.append(group)

    for name, rows in by_source.items():
        add(Group(source_group(name), rows, strict=name in left_out), LEAST_REPORTS)
    small = [name for name, rows in by_source.items() if len(rows) < least]
    if len(small) > 1:
        pooled = [row for name in small for row in by_source[name]]
        add(Group(f"small sources ({', '.join(small)})", pooled), least)
    if any(recent):
        add(Group("recent reports", np.flatnonzero(recent).tolist()), least)
    for kind, names in study_groups(reports).items():
        for name, rows in rows_by(names).items():
            add(Group(f"{kind.replace('_', ' ')} {name}", rows, brief=True), least)
    return groups


def source_group(source: str) -> str:
    return f"source {source}"


def no_worse(
    both: Sequence[Statistics], group: Group, rival: str, settings: PromotionSettings
) -> list[Check]:
    """One check for each score that the group has enough cases of."""
    compared = Comparison(both, group.rows, settings)
    sums, whole = compared.sums, group.name == ALL
    measures = [compared.rouge(name) for name in (ROUGES[-1:] if group.brief else ROUGES)]
    longer = _LONGER + _LONGER_FOR_GAIN * max(0, -float(compared.rouge().loss(sums)))
    measures.append(Measure("Length", _excess_length, compared.reports, 0, -1, longer))
    least = 1 if whole else settings.min_source_reports
    measures += [each for each in finding_measures(sums, settings) if each.cases >= least]
    if not group.brief:
        least = 1 if whole else settings.min_conditions
        measures += [each for each in _condition_measures(sums, settings) if each.cases >= least]
    if whole:
        measures += _omission_measures(sums, settings)
    return [
        compared.check(
            f"{each.name} on {group.name}, against the {rival}",
            each,
            strict=group.strict and bool(each.margin_at_100),
        )
        for each in measures
    ]


def improves(both: Sequence[Statistics], rows: Sequence[int], settings: PromotionSettings) -> bool:
    """A higher ROUGE-L, and next to no clinical loss, so that new anchors can't bank losses."""
    sums = [totals(select(each, rows)) for each in both]
    gain = float(mean_rouge(sums[0], "rougeL") - mean_rouge(sums[1], "rougeL"))
    clinical = (*finding_measures(sums, settings), *_condition_measures(sums, settings))
    return gain > 0 and all(
        each.loss(sums) <= max(_BANKED * gain, each.allowance)
        for each in clinical
        if each.cases >= settings.min_source_reports
    )


def finding_measures(sums: Sequence[Statistics], settings: PromotionSettings) -> list[Measure]:
    margins, expected = settings.margins, int(sums[0]["expected_findings"])
    stated = max(int(each["stated_findings"]) for each in sums)
    return [
        Measure(LABELS["omitted"], omitted_rate, expected, margins.omitted, -1, _brevity(sums)),
        Measure(LABELS["unsupported"], unsupported_rate, stated, margins.unsupported, -1),
    ]


def _condition_measures(sums: Sequence[Statistics], settings: PromotionSettings) -> list[Measure]:
    margins, ours = settings.margins, sums[0]
    classes = _pooled(ours, "in_reference", FACTUAL, settings.min_conditions)
    named = int(count(ours, "in_reference", [name for name in FACTUAL if name != NO_FINDING]))
    stated = max(int(count(each, "stated", CONDITIONS)) for each in sums)
    unsupported = LABELS["unsupported_conditions"]
    return [
        Measure(POOLED_F1, partial(macro_f1, classes=classes), named, margins.factual_f1),
        _omitted(LABELS["omitted_conditions"], CONDITIONS, sums, settings),
        Measure(unsupported, unsupported_conditions, stated, margins.unsupported, -1),
    ]


def _omission_measures(
    sums: Sequence[Statistics], settings: PromotionSettings
) -> Iterator[Measure]:
    """A model that drops one condition must not hide behind the commoner ones."""
    classes = _pooled(sums[0], "expected", CONDITIONS, settings.min_conditions)
    for names in classes if len(classes) > 1 else ():
        name = f"Omitted {names[0] if len(names) == 1 else 'rarer conditions, pooled,'}"
        if (measure := _omitted(name, names, sums, settings)).cases >= settings.min_conditions:
            yield measure


def _omitted(
    name: str, conditions: Sequence[str], sums: Sequence[Statistics], settings: PromotionSettings
) -> Measure:
    rate = partial(omitted_conditions, conditions=conditions)
    cases = int(count(sums[0], "expected", conditions))
    return Measure(name, rate, cases, settings.margins.omitted, -1, _brevity(sums))


def _pooled(sums: Statistics, kind: str, names: Sequence[str], least: int) -> list[list[str]]:
    """Each common observation alone, then the rare ones together."""
    rare = [name for name in names if count(sums, kind, [name]) < least]
    return [[name] for name in names if name not in rare] + ([rare] if rare else [])


def _excess_length(sums: Statistics) -> Values:
    """Drafts that are too short show in the other scores."""
    return np.asarray(np.fmax(length_ratio(sums), 1))


def _brevity(sums: Sequence[Statistics]) -> float:
    """A rival that quotes everything omits nothing, and would otherwise never be replaced."""
    ours, theirs = map(_excess_length, sums)
    return _BREVITY * float(np.clip(theirs - ours, 0, 1))
