"""Reads anyone's predictions, and matches them to reports by id. Errors name lines, never ids."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..report import Report

MAX_IMPRESSION_CHARACTERS = 20_000
_SHAPE = "Predictions are JSON Lines, or a .csv file, with `id` and `impression`."


class Matched(NamedTuple):
    impressions: list[str]  # In the reports' order.
    warnings: list[str]


def read_predictions(path: Path, reports: Sequence[Report]) -> Matched:
    _require_distinct_ids(reports)
    written = _by_id(path)
    if missing := [report for report in reports if report.id not in written]:
        raise InputError(
            f"{path} has no prediction for {len(missing)} of the {len(reports)} reports; "
            f"the first is at {missing[0].place}. Ids must match as text, leading zeros and all."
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
                f"{report.place}: has the same id as {earlier.place}, "
                "so predictions can't be matched."
            )


def _by_id(path: Path) -> dict[str, str]:
    written: dict[str, str] = {}
    try:
        with path.open(encoding="utf-8-sig", newline="") as lines:
            rows = _csv_rows if path.suffix.lower() == ".csv" else _json_rows
            for line, row in rows(lines):
                name, impression = _fields(row, f"{path}, line {line}")
                if name in written:
                    raise InputError(f"{path}, line {line}: repeats the id of an earlier line.")
                written[name] = impression
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. {_SHAPE}") from None
    return written


def _json_rows(lines: Iterable[str]) -> Iterator[tuple[int, object]]:
    """A line that can't be parsed gives None."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, json.loads(line, parse_int=str)
            except (ValueError, RecursionError):
                yield number, None


def _csv_rows(lines: Iterable[str]) -> Iterator[tuple[int, object]]:
    """A row that can't be parsed, or has an unquoted comma, gives None."""
    reader = csv.DictReader(lines, strict=True)
    try:
        for row in reader:
            named = None if None in row else {key.strip().lower(): row[key] for key in row}
            yield reader.line_num, named
    except csv.Error:
        yield reader.reader.line_num, None


def _fields(row: object, place: str) -> tuple[str, str]:
    if not isinstance(row, dict):
        raise InputError(f"{place}: is not one well-formed record. {_SHAPE}")
    # `radsum summarize` gives a report that it can't draft an `error` and no impression.
    name, impression = row.get("id"), row.get("impression", "" if "error" in row else None)
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"{place}: has no `id`. {_SHAPE}")
    if not isinstance(impression, str):
        raise InputError(f"{place}: has no `impression` text. {_SHAPE}")
    if len(impression) > MAX_IMPRESSION_CHARACTERS:
        raise InputError(f"{place}: is longer than {MAX_IMPRESSION_CHARACTERS:,} characters.")
    return name.strip(), impression
