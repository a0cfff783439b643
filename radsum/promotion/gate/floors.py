"""What every candidate must reach, whoever is champion: the baselines, and a sane length."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import sqrt

import numpy as np

from ...evaluation.metrics.bootstrap import quantile
from ...evaluation.metrics.scores import ROUGES, Statistics, length_ratio
from ...registry.refs import Check
from .compare import ALL, LEAST_REPORTS, Comparison, Measure, by_chance
from .scores import Group, finding_measures
from .settings import PromotionSettings

Baselines = Mapping[str, Statistics]  # By name.

FELL = "the champion's score fell"
_BELOW_NEAREST = 0.25  # On templates, copying a neighbour's wording is hard to beat.
_LEAST_FALL = 0.1
_ADVICE = "Check that the newest exports' impressions belong to their findings"


def floor_checks(
    served: Statistics, baselines: Baselines, group: Group, first: bool, settings: PromotionSettings
) -> list[Check]:
    constant, nearest = (
        Comparison([served, baselines[name]], group.rows, settings)
        for name in ("constant", "nearest")
    )
    omitted, _ = finding_measures(nearest.sums, settings)
    measures = [lenient_rouge(nearest, _BELOW_NEAREST)]
    measures += [omitted] * (omitted.cases >= settings.min_source_reports)
    whole = group.name == ALL
    return [
        beats_constant(constant, first, settings) if whole else not_below(constant, group.name),
        *(
            nearest.check(f"{each.name} on {group.name}, against the nearest baseline", each)
            for each in measures
        ),
        length_check(f"length on {group.name}", constant, settings, strict=whole),
    ]


def not_below(constant: Comparison, group: str) -> Check:
    check = constant.check(f"ROUGE-L on {group}, against the constant baseline", constant.rouge())
    return (
        check if check.passed else check.model_copy(update={"detail": f"{check.detail}. {_ADVICE}"})
    )


def lenient_rouge(compared: Comparison, share: float) -> Measure:
    """ROUGE-L, of which this share of the rival's may be lost."""
    rouge = compared.rouge()
    return replace(rouge, allowance=share * float(rouge.value(compared.sums[1])))


def beats_constant(compared: Comparison, first: bool, settings: PromotionSettings) -> Check:
    """A first model must lead beyond doubt. A later one has also been held to the champion."""
    rouge = compared.rouge()
    ours, theirs = (float(rouge.value(each)) for each in compared.sums)
    lead = _least_lead(compared, settings) if first else ours - theirs
    passed = lead > settings.baseline_lead
    return Check(
        name="beats the constant baseline",
        passed=passed,
        detail=f"ROUGE-L {ours:.3f} against {theirs:.3f}; the lead is {'at least ' * first}"
        f"{lead:.3f}, and must exceed {settings.baseline_lead:g}{f'. {_ADVICE}' * (not passed)}",
        numbers={"candidate": ours, "rival": theirs, "least_lead": lead},
    )


def length_check(
    name: str, compared: Comparison, settings: PromotionSettings, *, strict: bool
) -> Check:
    """Unless it is `strict`, the excess must be beyond chance."""
    ratio, most = float(np.nan_to_num(length_ratio(compared.sums[0]))), settings.max_length_ratio
    doubt = 0 if strict else compared.chance(length_ratio(compared.resampled[0]))
    return Check(
        name=name,
        passed=ratio - doubt <= most,
        detail=f"{ratio:.2f} times the references' words on {compared.reports} reports, and "
        f"promotion.max_length_ratio is {most:g}",
        numbers={"candidate": ratio, "most": most},
    )


def new_report_checks(
    source: str,
    constant: Comparison,
    before: Statistics,
    now: Statistics,
    settings: PromotionSettings,
) -> Iterator[Check]:
    """On the test reports that the champion's run didn't have, where a spoiled export shows.

    `before` and `now` are the champion's statistics on its own test reports, and on these. A new
    kind of study lowers its score too, but can be learned; mismatched impressions can't be.
    """
    yield not_below(constant, f"the new reports of source {source}")
    old, new = (each["rouge"][:, ROUGES.index("rougeL")] for each in (before, now))
    if (fewest := min(len(old), len(new))) < LEAST_REPORTS:
        return
    error = sqrt(old.var(ddof=1) / len(old) + new.var(ddof=1) / len(new))
    least = max(_LEAST_FALL, settings.least_margin, by_chance(error, fewest, settings))
    if old.mean() - new.mean() > least:
        learned = _least_lead(constant, settings) > 0
        yield Check(
            name=f"{FELL} on source {source}",
            passed=learned,
            detail=f"The champion's ROUGE-L on {source} fell from {old.mean():.3f} to "
            f"{new.mean():.3f} on {len(new)} new test reports, where the candidate "
            + (
                "leads the constant baseline"
                if learned
                else f"is no better than a constant. {_ADVICE}"
            ),
            numbers={"before": old.mean(), "now": new.mean(), "cases": len(new)},
        )


def _least_lead(compared: Comparison, settings: PromotionSettings) -> float:
    return -quantile(compared.rouge().loss(compared.resampled), settings.confidence)
