"""Detects a statistically significant fall in the acceptance of drafts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...schema import Frozen

_MIN_FALL = 0.05
_SIGNIFICANCE_LEVEL = 0.001  # Low, because every source is tested in every run.
_WEEK, _MONTH = 7, 28


class Fall(Frozen):
    source: str
    after_promotion: bool  # Otherwise the last week fell below the four before it.
    text: str


class _Drafted(NamedTuple):
    day: int
    version: int  # 0 where it is not known.
    accepted: bool


class Acceptance:
    """Tests each source separately, so that adding a site is not mistaken for a fall."""

    def __init__(self) -> None:
        self._sources: defaultdict[str, Counter[_Drafted]] = defaultdict(Counter)

    def add(self, source: str, day: int, version: int, *, accepted: bool) -> None:
        self._sources[source][_Drafted(day, version, accepted)] += 1

    def falls(self) -> Iterator[Fall]:
        for source, counts in sorted(self._sources.items()):
            if text := _after_promotion(counts):
                yield Fall(source=source, after_promotion=True, text=f"On {source}, {text}")
            elif text := _in_last_week(counts):
                yield Fall(source=source, after_promotion=False, text=f"On {source}, {text}")


def _after_promotion(counts: Counter[_Drafted]) -> str:
    """Compares the version that drafted most recently with the one before it."""
    latest_first = [*dict.fromkeys(each.version for each in sorted(counts, reverse=True))]
    versions = [version for version in latest_first if version][:2]
    if len(versions) < 2:
        return ""
    now, before = ([each for each in counts if each.version == version] for version in versions)
    return _fall(counts, before, now, f"with version {versions[1]}", f"with version {versions[0]}")


def _in_last_week(counts: Counter[_Drafted]) -> str:
    start = max(each.day for each in counts) - _WEEK
    now = [each for each in counts if each.day > start]
    before = [each for each in counts if each.day and start - _MONTH < each.day <= start]
    return _fall(counts, before, now, "in the four weeks before", "in the last week")


def _fall(
    counts: Counter[_Drafted], before: list[_Drafted], now: list[_Drafted], then: str, later: str
) -> str:
    table = [
        [
            sum(counts[each] for each in period if each.accepted == accepted)
            for accepted in (True, False)
        ]
        for period in (before, now)
    ]
    if not (before and now):
        return ""
    first, second = (row[0] / sum(row) for row in table)
    if first - second < _MIN_FALL:
        return ""
    from scipy.stats import fisher_exact

    if fisher_exact(table, alternative="greater").pvalue > _SIGNIFICANCE_LEVEL:
        return ""
    return (
        f"acceptance fell from {first:.0%} of {sum(table[0]):,} drafts {then} "
        f"to {second:.0%} of {sum(table[1]):,} {later}."
    )
