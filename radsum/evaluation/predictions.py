"""Reads anyone's predictions, and matches them to reports by id. Errors name places, never ids."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..data.columns import NO_CONTENT, Row, cell_text
from ..data.limits import EncodingError
from ..data.locations import list_files
from ..data.readers import read_rows
from ..data.settings import ReadSettings
from ..errors import InputError
from ..report import Report, Unreadable

MAX_IMPRESSION_CHARACTERS = 20_000
_SHAPE = "Predictions are read as reports are, and each needs `id` and `impression`."
_DEFAULTS = ReadSettings()


class Matched(NamedTuple):
    impressions: list[str]  # In the reports' order.
    warnings: list[str]


def read_predictions(
    path: Path, reports: Sequence[Report], settings: ReadSettings = _DEFAULTS
) -> Matched:
    """`settings` are the reports', and apply as far as the predictions' file has need of them."""
    _require_distinct_ids(reports)
    needs_ids = any(report.has_id for report in reports)
    try:
        utf_8 = settings.model_copy(update={"encoding": _DEFAULTS.encoding})
        written = _by_id(path, utf_8, needs_ids)  # As `radsum summarize` writes.
    except EncodingError:
        written = _by_id(path, settings, needs_ids)
    if missing := [report for report in reports if report.id not in written]:
        raise InputError(
            f"{path} has no prediction for {len(missing)} of the {len(reports)} reports; "
            f"the first is at {missing[0].location}. Ids must match as text, leading zeros and all."
        )
    impressions = [written[report.id] for report in reports]
    warnings = []
    if unused := len(written) - len(reports):
        warnings.append(f"{unused} predictions match no scored report, and are left out.")
    if empty := sum(not impression.strip() for impression in impressions):
        warnings.append(f"{empty} predictions are empty, and are scored as such.")
    return Matched(impressions, warnings)


def _require_distinct_ids(reports: Iterable[Report]) -> None:
    first: dict[str, Report] = {}
    for report in reports:
        if (earlier := first.setdefault(report.id, report)) is not report:
            raise InputError(
                f"{report.location}: has the same id as {earlier.location}, "
                "so predictions can't be matched."
            )


def _by_id(path: Path, settings: ReadSettings, needs_ids: bool) -> dict[str, str]:
    # Like the files of a folder, it need not have every column that is named.
    files = [replace(file, is_member=True) for file in list_files(str(path))]
    written: dict[str, str] = {}
    for row, item in read_rows(files, settings):
        if isinstance(item, Report) and not item.is_final:
            continue
        impression = _impression(row, item)
        if needs_ids and not cell_text(row.cells.get("id")):
            raise InputError(f"{item.location}: has no `id`. {_SHAPE}")
        if item.id in written:
            raise InputError(f"{item.location}: repeats the id of an earlier prediction.")
        written[item.id] = impression
    return written


def _impression(row: Row, item: Report | Unreadable) -> str:
    if isinstance(item, Unreadable) and item.reason != NO_CONTENT:
        raise InputError(f"{item.location}: {item.reason}. {_SHAPE}")
    impression = item.impression if isinstance(item, Report) else ""
    # `radsum summarize` gives a report that it can't draft an `error` and no impression.
    is_given = row.cells.get("impression") is not None or "text" in row.cells
    if not (impression or is_given or "error" in row.names):
        raise InputError(f"{item.location}: has no `impression` text. {_SHAPE}")
    if len(impression) > MAX_IMPRESSION_CHARACTERS:
        raise InputError(
            f"{item.location}: is longer than {MAX_IMPRESSION_CHARACTERS:,} characters."
        )
    return impression
