"""How many reports a version's splits hold, and from which dates."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from ...cleaning import day_number
from ...data.dataset import Split, load_split
from ...errors import RadsumError
from ...schema import Frozen
from ...storage.workspace import Workspace
from ..records import DateRange, Record


class SplitSummary(Frozen):
    source: str
    split: str  # "training", "validation" or "test".
    reports: int
    dates: DateRange | None  # None if they were not recorded, and the snapshot can't be read.
    digest: str


def date_ranges(workspace: Workspace, splits: Iterable[Split]) -> dict[str, DateRange]:
    """By the split's digest."""
    return {split.digest: _date_range(workspace, split) for split in dict.fromkeys(splits)}


def split_summaries(workspace: Workspace, record: Record) -> list[SplitSummary]:
    """Of an ensemble's sources. Records up to 0.3.0 have no dates, so the snapshot is read."""

    def dates(split: Split) -> DateRange | None:
        with suppress(RadsumError):
            return record.dates.get(split.digest) or _date_range(workspace, split)
        return None

    return [
        SplitSummary(
            source=source, split=name, reports=split.count, dates=dates(split), digest=split.digest
        )
        for (source, name), split in record.source_splits.items()
    ]


def _date_range(workspace: Workspace, split: Split) -> DateRange:
    days = [day for report in load_split(workspace, split) if (day := day_number(report.date))]
    return DateRange(
        first=date.fromordinal(min(days)) if days else None,
        last=date.fromordinal(max(days)) if days else None,
        undated=split.count - len(days),
    )
