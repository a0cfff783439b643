"""Checks, file by file, that impressions belong to their findings.

An impression takes up words of its own findings, and of no other report's more than by chance.
Which words are worth taking up is learned from the source's other files.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ...report import Report
from ..intake import Fact, Intake

_LEAST_ROWS, _BATCH_ROWS = 20, 100
_MOST_BATCHES = 500  # Of a long file. Beyond that, only the start of each stretch is read.
_WORD = re.compile(r"\b[a-z]{4,6}")  # Its start stands for its stem.
_OFFSETS = (1, -1, 2, -2, 3, -3)
_SHIFT_Z = 4
_COMMON_SHARE = 0.2  # A word in more impressions than this is a template's.
_TELLING_RATE = 0.25  # A telling word goes from findings to impression this often.
_LEAST_EXPECTED = 20
_ORDINARY = 0.65  # Findings with fewer telling words than this, of the usual, are mostly normal.
_PASTED_SHARE = 0.9


@dataclass(frozen=True, repr=False)
class _Batch:
    """Consecutive reports, as counts of their words."""

    place: str
    rows: int
    in_findings: Counter[str]
    in_impressions: Counter[str]
    in_both: Counter[str]
    fault: str  # One that shows without other batches.


def pairing_fault(intake: Intake) -> str:
    """What a run must stop for, or the empty string."""
    batches = list(_read(intake))
    whole = _Batch("", sum(each.rows for each in batches), Counter(), Counter(), Counter(), "")
    for batch in batches:
        whole.in_findings.update(batch.in_findings)
        whole.in_impressions.update(batch.in_impressions)
        whole.in_both.update(batch.in_both)
    telling = _telling_words(batches, whole)
    usual = sum(whole.in_both[word] for word in telling) / max(whole.in_findings.total(), 1)
    faults = [
        (each.place, why)
        for each in batches
        if (why := each.fault or _unrelated(each, whole, telling, usual))
    ]
    if not faults:
        return ""
    more = f" Further stretches with such a fault: {len(faults) - 1}." if faults[1:] else ""
    return f"from {faults[0][0]}, {faults[0][1]}. Export those reports again, or remove them.{more}"


def _read(intake: Intake) -> Iterator[_Batch]:
    stretches = list(_stretches([fact for fact in intake.facts if fact.has_both_sections]))
    wanted = {id(fact) for stretch in stretches for fact in stretch[: 2 * _BATCH_ROWS]}
    reports = intake.reports(lambda fact: id(fact) in wanted)
    for stretch in stretches:
        batch = [next(reports) for _ in stretch[: 2 * _BATCH_ROWS]]
        yield _count(f"{stretch[0].place} to {stretch[-1].place}", batch)


def _stretches(facts: Sequence[Fact]) -> Iterator[list[Fact]]:
    """A long file is divided evenly, and files of a few reports are taken together."""
    size = max(_BATCH_ROWS, len(facts) // _MOST_BATCHES)
    pool: list[Fact] = []
    for _, group in groupby(facts, lambda fact: fact.file):
        file = list(group)
        if len(file) < _LEAST_ROWS:
            pool += file
            if len(pool) >= size:
                yield pool
                pool = []
            continue
        if len(pool) >= _LEAST_ROWS:
            yield pool
        pool, step = [], math.ceil(len(file) / max(1, len(file) // size))
        yield from (file[start : start + step] for start in range(0, len(file), step))
    if len(pool) >= _LEAST_ROWS:
        yield pool


def _count(place: str, reports: Sequence[Report]) -> _Batch:
    findings = [set(_WORD.findall(report.findings.lower())) for report in reports]
    impressions = [set(_WORD.findall(report.impression.lower())) for report in reports]
    both = map(set.intersection, findings, impressions)
    in_findings, in_impressions, in_both = (
        Counter(word for each in texts for word in each) for texts in (findings, impressions, both)
    )
    fault = _shifted(findings, impressions, in_findings) or _pasted(reports)
    return _Batch(place, len(reports), in_findings, in_impressions, in_both, fault)


def _shifted(findings: list[set[str]], impressions: list[set[str]], counts: Counter[str]) -> str:
    """A sign test of whether impressions fit a neighbour's findings better than their own."""
    rarity = {word: math.log(len(findings) / count) for word, count in counts.items()}

    def fits(offset: int) -> list[float]:
        moved = findings[offset:] + findings[:offset]
        shared = map(set.intersection, moved, impressions)
        return [math.fsum(map(rarity.__getitem__, each)) for each in shared]

    own = fits(0)
    for offset in _OFFSETS:
        signs = [
            1 if other > one else -1
            for one, other in zip(own, fits(offset), strict=True)
            if other != one
        ]
        if sum(signs) > _SHIFT_Z * math.sqrt(len(signs)):
            where = "below" if offset > 0 else "above"
            rows = "1 row" if abs(offset) == 1 else f"{abs(offset)} rows"
            return f"the impressions are shifted: they belong to the findings {rows} {where}"
    return ""


def _pasted(reports: Sequence[Report]) -> str:
    """One report may well end with its conclusion, but not every one."""
    ends = sum(
        report.findings.rstrip(". ")
        .replace("\n", " ")
        .endswith(f". {report.impression.rstrip('. ')}")
        for report in reports
    )
    pasted = ends >= _PASTED_SHARE * len(reports)
    return "each impression is also pasted at the end of its findings" if pasted else ""


def _telling_words(batches: Sequence[_Batch], whole: _Batch) -> set[str]:
    """Judged where they are taken up at all, so that many bad batches can't hide them."""
    offered = Counter[str]()
    for batch in batches:
        offered.update({word: batch.in_findings[word] for word in batch.in_both})
    return {
        word
        for word, taken in whole.in_both.items()
        if taken >= _TELLING_RATE * (offered[word] + 2)
        and whole.in_impressions[word] <= _COMMON_SHARE * whole.rows
    }


def _unrelated(batch: _Batch, whole: _Batch, telling: set[str], usual: float) -> str:
    """Its findings have telling words, and its impressions take them up only by chance.

    `usual` is how many are taken up for each word of the findings, in the whole source.
    """
    expected = taken = by_chance = 0.0
    for word in telling.intersection(batch.in_findings):
        count, both = batch.in_findings[word], batch.in_both[word]
        expected += count * (whole.in_both[word] - both) / (whole.in_findings[word] - count + 2)
        taken += both
        by_chance += count * batch.in_impressions[word] / batch.rows
    if expected < max(_LEAST_EXPECTED, _ORDINARY * usual * batch.in_findings.total()):
        return ""
    if taken > expected / 2 or taken - by_chance > expected / 8:
        return ""
    return (
        "the impressions don't belong to their findings, as if overwritten or out of order: they "
        f"take up {taken:.0f} telling words where the other reports would take up {expected:.0f}"
    )
