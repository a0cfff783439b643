"""The gate's statistics: did a candidate lose on a score, beyond a margin and beyond chance?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import sqrt

import numpy as np

from ...evaluation.metrics.bootstrap import quantile, resample
from ...evaluation.metrics.scores import Statistics, Values, mean_rouge, totals
from ...evaluation.metrics.statistics import select
from ...evaluation.results import LABELS
from ...registry.lineage.checks import ScoreCheck
from ...registry.refs import Check
from .settings import PromotionSettings

ALL = "all reports"
LEAST_REPORTS = 3  # Fewer have no spread to judge chance by.


@dataclass(frozen=True)
class Measure:
    name: str
    score: Callable[[Statistics], Values]
    cases: int
    margin_at_100: float
    sign: int = 1  # -1 where less is better.
    allowance: float = 0  # Only a loss beyond this counts. It is added to the margin.

    def value(self, sums: Statistics) -> Values:
        """With nothing to count, a model has made no mistake."""
        return np.asarray(np.nan_to_num(self.score(sums), nan=max(self.sign, 0)))

    def loss(self, both: Sequence[Statistics]) -> Values:
        ours, theirs = map(self.value, both)
        return np.asarray(self.sign * (theirs - ours))


class Comparison:
    """A candidate's and a rival's statistics on some of the reports."""

    def __init__(
        self, both: Sequence[Statistics], rows: Sequence[int], settings: PromotionSettings
    ) -> None:
        chosen = [select(each, rows) for each in both]
        self.reports, self._settings = len(rows), settings
        self.sums = list(map(totals, chosen))
        self.resampled = resample(chosen, settings.resamples)

    def rouge(self, name: str = "rougeL") -> Measure:
        score = partial(mean_rouge, name=name)
        return Measure(LABELS[name], score, self.reports, self._settings.margins.rouge)

    def check(self, name: str, measure: Measure, *, strict: bool = False) -> Check:
        """A loss that may exceed the margin fails if it is beyond chance.

        With `strict` it also fails if it does exceed the margin, though chance could explain it.
        """
        settings = self._settings
        ours, theirs = (float(measure.value(each)) for each in self.sums)
        loss, losses = float(measure.loss(self.sums)), measure.loss(self.resampled)
        worst = quantile(losses, settings.confidence)
        least = loss - self.chance(losses) - 1 / measure.cases  # One case can go either way.
        scaled = measure.margin_at_100 * sqrt(100 / measure.cases)
        margin = max(settings.least_margin, scaled) + measure.allowance
        allowed, harm = worst <= margin, least > measure.allowance or (strict and loss > margin)
        check = Check(
            name=name,
            passed=allowed or not harm,
            numbers={
                "candidate": ours,
                "rival": theirs,
                "cases": measure.cases,
                "least_loss": least,
                "worst_loss": worst,
                "margin": margin,
                "allowance": measure.allowance,
            },
        )
        return check.model_copy(update={"detail": ScoreCheck(check, measure.sign).figures})

    def chance(self, resampled: Values) -> float:
        error = float(np.nanstd(resampled)) * sqrt(self.reports / max(self.reports - 1, 1))
        return by_chance(error, self.reports, self._settings)


def by_chance(standard_error: float, reports: int, settings: PromotionSettings) -> float:
    """How far chance moves a score. Student's t, since the bootstrap flatters few reports."""
    from scipy.stats import t

    return float(t.ppf(settings.harm_confidence, max(reports - 1, 1))) * standard_error


def is_unsettled(check: Check) -> bool:
    return (compared := ScoreCheck.of(check)) is not None and compared.is_unsettled
