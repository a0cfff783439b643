"""Reports that a model drafted: which were corrected, and how much those count."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from ..report import Report

CORRECTED_WEIGHT = 3
_LIST_MARK = re.compile(r"(?:^|(?<=[.;]\s)|(?<=\n))\s*(?:\d{1,2}[.)](?!\d)|[•*-](?=\s))")
_WORD = re.compile(r"[-+]?\d+(?:[.,]\d+)*|[^\W\d_]+|[<>≤≥+?]|\(-\)")


def signed_words(impression: str) -> Sequence[str]:
    """What an edit can change. Case, spacing, punctuation and list numbers are not edits."""
    return _WORD.findall(_LIST_MARK.sub("", impression.casefold()))


def is_drafted(report: Report) -> bool:
    return bool(report.drafted_by or report.draft)


def is_corrected(report: Report) -> bool:
    """One whose draft is not known counts as unedited."""
    return bool(report.draft) and signed_words(report.draft) != signed_words(report.impression)


def weighted(reports: Iterable[Report]) -> Iterator[Report]:
    """A corrected draft shows just what the model got wrong, so it is repeated."""
    for report in reports:
        yield from repeat(report, CORRECTED_WEIGHT if is_corrected(report) else 1)
