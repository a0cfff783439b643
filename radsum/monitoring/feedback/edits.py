"""Measures how signed impressions differ from their drafts, with confidence intervals."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from ...data.drafted import signed_words
from ...evaluation.findings.matching import changed_findings
from ...schema import Frozen

Z = 1.96  # For 95% intervals.


class Edit(NamedTuple):
    distance: float  # Words inserted, deleted or replaced, over the words of the longer text.
    added: tuple[str, ...] = ()  # The names of findings.
    removed: tuple[str, ...] = ()


class Estimate(Frozen):
    value: float
    low: float
    high: float


class Scores(Frozen):
    """`added` and `removed` are the shares of drafts that had any finding added or removed."""

    reports: int
    accepted: Estimate
    edit_distance: Estimate
    added: Estimate
    removed: Estimate
    findings_added: int
    findings_removed: int


def edit_of(draft: str, signed: str) -> Edit:
    distance = Levenshtein.normalized_distance(signed_words(draft), signed_words(signed))
    return Edit(distance, *changed_findings(draft, signed)) if distance else Edit(0)


def wilson(hits: int, count: int, z: float = Z) -> Estimate:
    centre = (hits + z * z / 2) / (count + z * z)
    half_width = z * sqrt(hits * (count - hits) / count + z * z / 4) / (count + z * z)
    return Estimate(
        value=hits / count, low=max(centre - half_width, 0), high=min(centre + half_width, 1)
    )


@dataclass(slots=True)
class Mean:
    count: int = 0
    total: float = 0
    squares: float = 0

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value
        self.squares += value * value

    def estimate(self, minimum: float = 0) -> Estimate:
        """A Student's t interval within [`minimum`, 1]. A single value gives that whole range."""
        from scipy.special import stdtrit

        mean, half_width = self.total / self.count, 2.0
        if self.count > 1:
            variance = max(self.squares - self.total * mean, 0) / (self.count - 1)
            half_width = float(stdtrit(self.count - 1, 0.975)) * sqrt(variance / self.count)
        return Estimate(
            value=mean, low=max(mean - half_width, minimum), high=min(mean + half_width, 1)
        )


class Tally:
    def __init__(self) -> None:
        self.accepted = self._with_added = self._with_removed = self._added = self._removed = 0
        self._distance = Mean()

    @property
    def reports(self) -> int:
        return self._distance.count

    def add(self, edit: Edit) -> None:
        self._distance.add(edit.distance)
        self.accepted += not edit.distance
        self._with_added += bool(edit.added)
        self._with_removed += bool(edit.removed)
        self._added += len(edit.added)
        self._removed += len(edit.removed)

    def scores(self) -> Scores:
        return Scores(
            reports=self.reports,
            accepted=wilson(self.accepted, self.reports),
            edit_distance=self._distance.estimate(),
            added=wilson(self._with_added, self.reports),
            removed=wilson(self._with_removed, self.reports),
            findings_added=self._added,
            findings_removed=self._removed,
        )
