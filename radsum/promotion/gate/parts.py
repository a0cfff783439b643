"""Judges each part on its own output, since the later stages can hide one that never learned."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from ...evaluation.baselines import nearest, rows_by
from ...evaluation.decoding import sample_rows
from ...evaluation.metrics.conditions import agreement
from ...evaluation.metrics.rouge import rouge
from ...evaluation.metrics.scores import Statistics, f1, omitted_rate
from ...evaluation.metrics.statistics import select
from ...inference.clinical.observations import OBSERVATIONS
from ...inference.clinical.words import words
from ...registry.refs import Check, ModelRef
from ...report import UNKNOWN_SOURCE, Report
from .compare import Comparison, Measure
from .data import forced_beams
from .floors import length_check, lenient_rouge
from .settings import PromotionSettings
from .trial import Trial

# Parts vary more from seed to seed than the served drafts do. These find one that is broken.
_SUMMARIZER_LOSS = 0.35  # Of the rival's ROUGE-L.
_MOST_OMITTED = 0.95
_COPY, _COPY_EXCESS = 0.7, 0.3
_CLASSIFIER_LOSS = 0.25  # Of the baseline's score.
_CLASSIFIER_MARGIN = 0.1
_TOLD_APART = 0.9
_MOST_FORCED = 100


def part_checks(
    trial: Trial, champion: ModelRef | None, settings: PromotionSettings
) -> list[Check]:
    routes = trial.outputs(trial.candidate, "summarizer")
    beams = trial.outputs(trial.candidate, "beam")
    baselines = {f"{name} baseline": each for name, each in trial.baselines.items()}
    theirs = {"champion's": trial.score(trial.outputs(champion, "beam"))} if champion else {}
    checks: list[Check] = []
    for name, every_row in trial.own_sources.items():
        rows = trial.current(every_row)
        if len(routed := {row: beams[row] for row in rows if routes[row] == name}) * 2 > len(rows):
            checks += _summarizer_checks(trial, name, routed, baselines | theirs, settings)
        else:
            checks += _summarizer_checks(
                trial, name, _forced(trial, name, rows), baselines, settings
            )
    if len(trial.dataset.sources) > 1:
        # It learns from a small mix of every source, so only the weakest rival is fair.
        constant = {"constant baseline": trial.baselines["constant"]}
        forced = _forced(trial, UNKNOWN_SOURCE, trial.current(trial.own_rows))
        checks += _summarizer_checks(trial, UNKNOWN_SOURCE, forced, constant, settings)
        checks += _router_checks(trial, routes, settings)
    return [*checks, _predictor_check(trial, settings)]


def _forced(trial: Trial, name: str, rows: Sequence[int]) -> dict[int, str]:
    """The beams, by row, of a summarizer that the router sends little to."""
    by_source = rows_by(trial.sources[row] for row in rows).values()
    most = max(1, _MOST_FORCED // len(by_source))
    rows = [
        row
        for indices in by_source
        for row in sample_rows(trial.reports, [rows[index] for index in indices], most)
    ]
    beams = forced_beams(trial.store, trial.candidate, name, [trial.reports[row] for row in rows])
    return dict(zip(rows, beams, strict=True))


def _summarizer_checks(
    trial: Trial,
    name: str,
    beams: Mapping[int, str],
    rivals: Mapping[str, Statistics],
    settings: PromotionSettings,
) -> list[Check]:
    """`beams` are its best ones by row, before any re-ranking or check."""
    reports, written = [trial.reports[row] for row in beams], list(beams.values())
    ours, checks = trial.scorer.statistics(reports, {name: written})[name], []
    for rival, theirs in rivals.items():
        compared = Comparison([ours, select(theirs, list(beams))], range(len(beams)), settings)
        measure = lenient_rouge(compared, _SUMMARIZER_LOSS)
        strict = len(beams) >= settings.min_reports
        checks.append(
            compared.check(f"its own ROUGE-L, against the {rival}", measure, strict=strict)
        )
    checks.append(length_check("its own length", compared, settings, strict=False))
    checks.append(_copying_check(reports, written, settings))
    if name != UNKNOWN_SOURCE and compared.sums[0]["expected_findings"] >= settings.min_conditions:
        checks.append(_stating_check(compared, settings))
    return [_of_part(f"summarizer-{name}", check) for check in checks]


def _copying_check(
    reports: Sequence[Report], beams: Sequence[str], settings: PromotionSettings
) -> Check:
    """An untrained denoiser repeats its input, which scores a fair ROUGE on long reports."""

    def likeness(report: Report, text: str) -> float:
        given = words(f"{report.findings} {report.background}")
        return rouge(" ".join(given[: len(words(text))]), text)[-1]

    ours = fmean(map(likeness, reports, beams))
    usual = fmean(likeness(report, report.impression) for report in reports)
    return Check(
        name="it does more than repeat the findings",
        passed=ours < _COPY or ours - usual <= max(_COPY_EXCESS, settings.least_margin),
        detail=f"its beams match the findings' first words at ROUGE-L {ours:.3f}, and the "
        f"references do at {usual:.3f}",
        numbers={"candidate": ours, "references": usual},
    )


def _stating_check(compared: Comparison, settings: PromotionSettings) -> Check:
    """One that writes the normal line for everything scores a fair ROUGE on chest films."""
    omitted, cases = float(omitted_rate(compared.sums[0])), compared.sums[0]["expected_findings"]
    doubt = compared.chance(omitted_rate(compared.resampled[0]))
    return Check(
        name="it states findings",
        passed=omitted - doubt <= max(_MOST_OMITTED, settings.least_margin),
        detail=f"on its own it omits {omitted:.3f} of {cases} findings",
        numbers={"candidate": omitted, "cases": cases},
    )


def _predictor_check(trial: Trial, settings: PromotionSettings) -> Check:
    """Against always predicting the commonest labels."""
    references = trial.scorer.flags([trial.reports[row].impression for row in trial.own_rows])
    predicted = np.array(trial.outputs(trial.candidate, "predicted"))[trial.own_rows]
    commonest = Counter(map(tuple, references)).most_common(1)[0][0]
    both = [
        {"reports": np.ones(len(references)), **agreement(references, flags)}
        for flags in (predicted, np.tile(commonest, (len(references), 1)))
    ]
    measure = Measure("", lambda sums: f1(sums, OBSERVATIONS), len(references), _CLASSIFIER_MARGIN)
    name = "its own micro F1, against the commonest labels"
    return _of_part("predictor", _classifier_check(name, both, measure, settings))


def _router_checks(
    trial: Trial, routes: Sequence[str], settings: PromotionSettings
) -> Iterator[Check]:
    """Against the nearest training report's source. Sources that are alike need no router."""
    labelled = [
        replace(report, impression=name)
        for name, reports in trial.training.items()
        for report in reports
    ]
    truth = np.array(trial.sources)
    ours, theirs = (np.array(each) == truth for each in (routes, nearest(labelled, trial.reports)))
    if all(theirs[rows].mean() >= _TOLD_APART for rows in trial.own_sources.values()):
        for source, rows in trial.own_sources.items():
            both = [{"reports": np.ones(len(rows)), "right": each[rows]} for each in (ours, theirs)]
            measure = Measure(
                "", lambda sums: sums["right"] / sums["reports"], len(rows), _CLASSIFIER_MARGIN
            )
            name = f"its own accuracy on {source}, against the nearest baseline"
            yield _of_part("router", _classifier_check(name, both, measure, settings))


def _classifier_check(
    name: str, both: Sequence[Statistics], measure: Measure, settings: PromotionSettings
) -> Check:
    compared = Comparison(both, range(measure.cases), settings)
    allowance = _CLASSIFIER_LOSS * float(measure.value(compared.sums[1]))
    strict = measure.cases >= settings.min_reports
    return compared.check(name, replace(measure, allowance=allowance), strict=strict)


def _of_part(part: str, check: Check) -> Check:
    advice = "" if check.passed else ". Train it for longer, or on more reports"
    return check.model_copy(
        update={"name": f"radsum-{part}: {check.name}", "detail": check.detail + advice}
    )
