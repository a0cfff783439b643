"""How far reports have moved from those that a model was trained on."""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

import numpy as np

from ..evaluation.findings.matching import count_findings
from ..evaluation.findings.reader import read_findings
from ..evaluation.report.charts import bar_chart, column_chart
from ..inference.clinical.observations import OBSERVATIONS, Labeler, binary
from ..inference.clinical.words import words
from ..report import UNKNOWN_SOURCE, Report
from ..schema import Frozen

SAMPLE_SIZE = 2000
LEAST_REPORTS = 30
LENGTH, VOCABULARY, UNKNOWN = "words in the findings", "unseen words", "unknown source"
IMPRESSION_LENGTH = "words in the impression"
# Drift is a change that is both this large and beyond chance. The level is strict
# because 22 measures of each source are tested every week.
_LEVEL = 0.001
_LENGTH_DISTANCE, _VOCABULARY_RISE, _RATE_CHANGE, _UNKNOWN_RISE = 0.2, 0.05, 0.1, 0.15
_ROUTED = 300  # The router is the slow part.
_BINS = 12
Route = Callable[[Sequence[Report]], Sequence[str]]


class Shift(Frozen):
    name: str
    before: float
    now: float
    p_value: float
    drifted: bool


class SourceDrift(Frozen):
    source: str
    compared_with: str
    reports: int
    shifts: tuple[Shift, ...]
    length_bins: tuple[str, ...]
    length_shares: dict[str, tuple[float, ...]]

    @property
    def drifted(self) -> list[str]:
        return [shift.name for shift in self.shifts if shift.drifted]


class Drift(Frozen):
    format: Literal[1] = 1
    champion: int
    labeler: str
    new_reports: int
    sources: tuple[SourceDrift, ...]

    def summary(self) -> str:
        """What has drifted, or the empty string."""
        moved = (each for each in self.sources if each.drifted)
        return "; ".join(f"{each.source}: {', '.join(each.drifted)}" for each in moved)


@dataclass(frozen=True, slots=True)
class Reference:
    """One source as the model met it. Unseen words and routes are measured on `held_out`."""

    trained: Sequence[Report]
    held_out: Sequence[Report]

    def unseen_shares(self, reports: Sequence[Report], section: str = "findings") -> list[float]:
        known = {word for report in self.trained for word in words(getattr(report, section))}
        tokens = ([w for w in words(getattr(r, section)) if w.isalpha()] for r in reports)
        return [sum(word not in known for word in each) / max(len(each), 1) for each in tokens]


def _copied_share(report: Report) -> float:
    written = set(words(report.impression))
    return len(written.intersection(words(report.findings))) / max(len(written), 1)


def _concludes_undescribed(report: Report) -> float:
    return float(count_findings(report.findings, "", report.impression).unsupported > 0)


_IMPRESSION_RATES: dict[str, Callable[[Report], float]] = {
    "impression's words that are in the findings": _copied_share,
    "impressions that state a finding": lambda report: float(
        bool(read_findings(report.impression))
    ),
    "impressions with an undescribed finding": _concludes_undescribed,
}


def sample(reports: Iterable[Report], size: int = SAMPLE_SIZE) -> list[Report]:
    """A seeded, even sample in random order, taken in one pass."""
    rng = random.Random(0)
    kept: list[Report] = []
    for seen, report in enumerate(reports):
        if seen < size:
            kept.append(report)
        elif (index := rng.randrange(seen + 1)) < size:
            kept[index] = report
    rng.shuffle(kept)
    return kept


def source_drift(
    source: str,
    reports: Sequence[Report],
    references: Mapping[str, Reference],
    labeler: Labeler,
    route: Route,
) -> SourceDrift:
    """Compare with the source of the same name, or else with the closest in vocabulary."""
    from scipy.stats import ks_2samp

    name = source
    if name not in references:
        name = min(references, key=lambda each: sum(references[each].unseen_shares(reports)))
    reference = references[name]
    enough = len(reports) >= LEAST_REPORTS

    def shift(title: str, both: Sequence[Sequence[float]], least: float, *, rise: bool) -> Shift:
        before, now = (float(np.mean(values)) for values in both)
        p_value = _p_of_means(*both)
        large = (now - before if rise else abs(now - before)) >= least
        drifted = enough and large and p_value < _LEVEL
        return Shift(name=title, before=before, now=now, p_value=p_value, drifted=drifted)

    def length_shift(title: str, both: Sequence[Sequence[int]]) -> Shift:
        before, now = (float(np.mean(values)) for values in both)
        test = ks_2samp(*both)
        drifted = bool(enough and test.statistic >= _LENGTH_DISTANCE and test.pvalue < _LEVEL)
        return Shift(name=title, before=before, now=now, p_value=test.pvalue, drifted=drifted)

    trained, held_out = (reference.trained, reports), (reference.held_out, reports)
    lengths = [[len(report.findings.split()) for report in each] for each in trained]
    impression_lengths = [[len(report.impression.split()) for report in each] for each in trained]
    unseen = [reference.unseen_shares(each, "impression") for each in held_out]
    unknown = [[float(to == UNKNOWN_SOURCE) for to in route(each[:_ROUTED])] for each in held_out]
    flags = [
        np.array([binary(labels) for labels in labeler.label([r.findings for r in each])], float)
        for each in trained
    ]
    shifts = (
        length_shift(LENGTH, lengths),
        shift(
            VOCABULARY, list(map(reference.unseen_shares, held_out)), _VOCABULARY_RISE, rise=True
        ),
        shift(UNKNOWN, unknown, _UNKNOWN_RISE, rise=True),
        length_shift(IMPRESSION_LENGTH, impression_lengths),
        shift("unseen words in the impression", unseen, _VOCABULARY_RISE, rise=True),
        *(
            shift(title, [list(map(rate, each)) for each in trained], _RATE_CHANGE, rise=False)
            for title, rate in _IMPRESSION_RATES.items()
        ),
        *(
            shift(
                observation, [each[:, column].tolist() for each in flags], _RATE_CHANGE, rise=False
            )
            for column, observation in enumerate(OBSERVATIONS)
        ),
    )
    bins, shares = _histograms(lengths)
    return SourceDrift(
        source=source,
        compared_with=name,
        reports=len(reports),
        shifts=shifts,
        length_bins=bins,
        length_shares=dict(zip(("training", "now"), shares, strict=True)),
    )


def _p_of_means(first: Sequence[float], second: Sequence[float]) -> float:
    """Two-sided, with the variance of both together, as in the test of two proportions."""
    variance = float(np.var([*first, *second])) * (1 / len(first) + 1 / len(second))
    difference = abs(float(np.mean(first) - np.mean(second)))
    return math.erfc(difference / math.sqrt(2 * variance)) if variance else 1.0


def _histograms(
    lengths: Sequence[Sequence[int]],
) -> tuple[tuple[str, ...], list[tuple[float, ...]]]:
    width = 5 * max(1, math.ceil(max(np.quantile(each, 0.98) for each in lengths) / _BINS / 5))
    labels = (*(str(n * width) for n in range(_BINS - 1)), f"{(_BINS - 1) * width}+")
    indices = (np.minimum(np.array(each) // width, _BINS - 1) for each in lengths)
    return labels, [tuple(np.bincount(each, minlength=_BINS) / len(each)) for each in indices]


def drift_page(drift: Drift) -> str:
    """One HTML file that loads nothing, and holds no word of any report."""
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Data drift</title>',
        '<body style="font-family:sans-serif;max-width:760px;margin:2em auto;padding:0 1em">',
        f"<h1>Data drift</h1><p>Against the training data of champion version {drift.champion}. ",
        f"New reports: {drift.new_reports:,}. Labeler: {escape(drift.labeler)}.</p>",
    ]
    for each in drift.sources:
        verdict = f"Drifted: {', '.join(each.drifted)}." if each.drifted else "No drift."
        if each.reports < LEAST_REPORTS:
            verdict = "Too few reports to tell."
        rates = [shift for shift in each.shifts if shift.name not in (LENGTH, IMPRESSION_LENGTH)]
        parts += [
            f"<h2>{escape(each.source)}</h2><p><b>{escape(verdict)}</b> {each.reports:,} reports, ",
            f"compared with the source {escape(each.compared_with)}.</p>",
            column_chart(f"Share of reports, by {LENGTH}", each.length_bins, each.length_shares),
            bar_chart(
                "Unseen words, unknown sources, impressions, and observations in the findings",
                [f"{shift.name} (drifted)" if shift.drifted else shift.name for shift in rates],
                {"training": [s.before for s in rates], "now": [s.now for s in rates]},
                "{:.1%}".format,
            ),
        ]
    return "".join(parts) + "</body></html>"
