"""Checks, file by file, that impressions belong to their findings.

An impression shares words with its own findings, and with another report's only by chance.
The informative words, which impressions tend to repeat, are learned from the source itself.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ...report import Report
from ..intake import Fact, Intake

_MIN_ROWS, _BATCH_ROWS = 20, 100
_MAX_BATCHES = 500  # In a larger input the chunks grow, and only their first rows are read.
_WORD = re.compile(r"\b[a-z]{4,6}")  # A word's first letters approximate its stem.
_OFFSETS = (1, -1, 2, -2, 3, -3)
_SHIFT_Z = 4
_COMMON_SHARE = 0.2  # A word in a larger share of the impressions is template text.
_MIN_REPEAT_RATE = 0.25  # How often an informative word must recur in the impression.
_MIN_EXPECTED = 20
# A batch with less than this share of the usual informative words is mostly normal studies.
_MIN_INFORMATIVE_SHARE = 0.65
_PASTED_SHARE = 0.9


@dataclass(frozen=True, repr=False)
class _Batch:
    """Word counts of consecutive reports."""

    location: str
    rows: int
    in_findings: Counter[str]
    in_impressions: Counter[str]
    in_both: Counter[str]
    fault: str  # A fault that was found without comparing with other batches.


def pairing_fault(intake: Intake) -> str:
    """Describes the fault that stops the run, or returns the empty string."""
    batches = list(_read(intake))
    whole = _Batch("", sum(each.rows for each in batches), Counter(), Counter(), Counter(), "")
    for batch in batches:
        whole.in_findings.update(batch.in_findings)
        whole.in_impressions.update(batch.in_impressions)
        whole.in_both.update(batch.in_both)
    informative = _informative_words(batches, whole)
    usual = sum(whole.in_both[word] for word in informative) / max(whole.in_findings.total(), 1)
    faults = [
        (each.location, why)
        for each in batches
        if (why := each.fault or _unrelated(each, whole, informative, usual))
    ]
    if not faults:
        return ""
    more = f" Further stretches with such a fault: {len(faults) - 1}." if faults[1:] else ""
    return f"from {faults[0][0]}, {faults[0][1]}. Export those reports again, or remove them.{more}"


def _read(intake: Intake) -> Iterator[_Batch]:
    chunks = list(_chunks([fact for fact in intake.facts if fact.has_both_sections]))
    wanted = {id(fact) for chunk in chunks for fact in chunk[: 2 * _BATCH_ROWS]}
    reports = intake.reports(lambda fact: id(fact) in wanted)
    for chunk in chunks:
        batch = [next(reports) for _ in chunk[: 2 * _BATCH_ROWS]]
        yield _count(f"{chunk[0].location} to {chunk[-1].location}", batch)


def _chunks(facts: Sequence[Fact]) -> Iterator[list[Fact]]:
    """Divides a long file evenly, and pools files that have only a few reports."""
    size = max(_BATCH_ROWS, len(facts) // _MAX_BATCHES)
    pool: list[Fact] = []
    for _, group in groupby(facts, lambda fact: fact.file):
        file = list(group)
        if len(file) < _MIN_ROWS:
            pool += file
            if len(pool) >= size:
                yield pool
                pool = []
            continue
        if len(pool) >= _MIN_ROWS:
            yield pool
        pool, step = [], math.ceil(len(file) / max(1, len(file) // size))
        yield from (file[start : start + step] for start in range(0, len(file), step))
    if len(pool) >= _MIN_ROWS:
        yield pool


def _count(location: str, reports: Sequence[Report]) -> _Batch:
    findings = [set(_WORD.findall(report.findings.lower())) for report in reports]
    impressions = [set(_WORD.findall(report.impression.lower())) for report in reports]
    both = map(set.intersection, findings, impressions)
    in_findings, in_impressions, in_both = (
        Counter(word for each in texts for word in each) for texts in (findings, impressions, both)
    )
    fault = _shifted(findings, impressions, in_findings) or _pasted(reports)
    return _Batch(location, len(reports), in_findings, in_impressions, in_both, fault)


def _shifted(findings: list[set[str]], impressions: list[set[str]], counts: Counter[str]) -> str:
    """A sign test of whether impressions fit a neighbour's findings better than their own."""
    idf = {word: math.log(len(findings) / count) for word, count in counts.items()}

    def fits(offset: int) -> list[float]:
        moved = findings[offset:] + findings[:offset]
        shared = map(set.intersection, moved, impressions)
        return [math.fsum(map(idf.__getitem__, each)) for each in shared]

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


def _informative_words(batches: Sequence[_Batch], whole: _Batch) -> set[str]:
    """Rates each word only in batches that repeat it, so corrupt batches can't dilute its rate."""
    occurrences = Counter[str]()
    for batch in batches:
        occurrences.update({word: batch.in_findings[word] for word in batch.in_both})
    return {
        word
        for word, repeated in whole.in_both.items()
        if repeated >= _MIN_REPEAT_RATE * (occurrences[word] + 2)
        and whole.in_impressions[word] <= _COMMON_SHARE * whole.rows
    }


def _unrelated(batch: _Batch, whole: _Batch, informative: set[str], usual: float) -> str:
    """Detects a batch whose impressions repeat its findings' informative words only by chance.

    `usual` is the whole source's count of repeated informative words, per word of findings.
    """
    expected = repeated = by_chance = 0.0
    for word in informative.intersection(batch.in_findings):
        count, both = batch.in_findings[word], batch.in_both[word]
        expected += count * (whole.in_both[word] - both) / (whole.in_findings[word] - count + 2)
        repeated += both
        by_chance += count * batch.in_impressions[word] / batch.rows
    if expected < max(_MIN_EXPECTED, _MIN_INFORMATIVE_SHARE * usual * batch.in_findings.total()):
        return ""
    if repeated > expected / 2 or repeated - by_chance > expected / 8:
        return ""
    return (
        "the impressions don't belong to their findings, as if overwritten or out of order: they "
        f"take up {repeated:.0f} telling words where the other reports would take up {expected:.0f}"
    )
