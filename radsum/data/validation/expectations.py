"""The Great Expectations suites: one for each report, and one for the splits as a whole."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...report import Report

NO_FINDINGS = "no findings"
NO_IMPRESSION = "no impression"
INCOMPLETE = (NO_FINDINGS, NO_IMPRESSION)  # Common in honest archives, and no sign of damage.
SWAPPED = "findings and impression look swapped"
LEAKED = "impression is copied inside the findings"
IDENTIFIER = "an identifier is left in the text"
UNIQUE_IDS = "no id is kept twice in a source"
ONE_SPLIT = "no patient or report is kept in two splits"

TEXT_COLUMNS = ("id", "patient_id", "findings", "background", "impression", "date", "drafted_by")
_NUMBERS = re.compile(
    r"(?:\(\d{3}\) ?|\b\d{3}[-. ])\d{3}[-. ]\d{4}\b"  # Telephone.
    r"|\b(?:phone|tel|pager|fax|call)\W{1,3}\d{3}[-. ]\d{4}\b"
    r"|\b\d{3}-\d\d-\d{4}\b"  # Social security.
    r"|\b(?:mrn?|record|patient id|accession|account)(?: number| no)?\W{0,4}[a-z]{0,3}\d{5}"
    r"|\b[a-z]{0,3}(?:\d{7}|\d{9,}|(?:[03-9]\d|1[0-8]|2[1-9])\d{6})\b"  # But not 20240131.
)
# A pattern that begins with one character or class is many times quicker to search for.
_NUMBER_END = re.compile(r"\d\d(?:\d{3}|[-. ]\d{4})\w*")
_LONGEST_LEAD_IN = 40  # From the start of one of _NUMBERS to that of its _NUMBER_END.
_OTHER_IDENTIFIERS = (
    re.compile(r"\+\d[\d ()-]{9,18}\d"),  # Telephone.
    re.compile(r"d(?<!\wd)(?:ob|ate of birth)\W{0,3}\d"),
    re.compile(r"@(?<=\w@)[a-z0-9-]{1,63}\.[a-z]{2}"),
)
_IMPRESSION_HEADER = re.compile(r"(?:^|[.\n] ?)(?:impression|conclusion|opinion)s? ?:")


def report_suite(team_file: str | None) -> list[Any]:
    """Each description is the reason for which a report that fails is set aside."""
    from great_expectations import expectations as gxe

    suite = [
        gxe.ExpectColumnValuesToMatchRegex(column=column, regex=r"[^\s_.,-]", description=reason)
        for column, reason in (("findings", NO_FINDINGS), ("impression", NO_IMPRESSION))
    ]
    suite += [
        gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[False], description=reason)
        for column, reason in (
            ("looks_swapped", SWAPPED),
            ("impression_in_findings", LEAKED),
            ("has_identifier", IDENTIFIER),
        )
    ]
    return suite + (team_expectations(team_file) if team_file else [])


def split_suite() -> list[Any]:
    from great_expectations import expectations as gxe

    return [
        gxe.ExpectColumnValuesToBeUnique(column="report", description=UNIQUE_IDS),
        gxe.ExpectColumnValuesToBeBetween(column="splits", max_value=1, description=ONE_SPLIT),
    ]


def report_frame(reports: Sequence[Report]) -> Any:
    import pandas

    columns: dict[str, list[Any]] = {
        name: [getattr(report, name) for report in reports] for name in TEXT_COLUMNS
    }
    columns["all_text"] = [f"{r.background}\n{r.findings}\n{r.impression}" for r in reports]
    columns["looks_swapped"] = list(map(_looks_swapped, reports))
    columns["impression_in_findings"] = list(map(_impression_in_findings, reports))
    columns["has_identifier"] = list(map(_has_identifier, columns["all_text"]))
    return pandas.DataFrame(columns)


def _has_identifier(text: str) -> bool:
    text = text.lower()
    return any(
        _NUMBERS.search(text, end.start() - _LONGEST_LEAD_IN, end.end())
        for end in _NUMBER_END.finditer(text)
    ) or any(pattern.search(text) for pattern in _OTHER_IDENTIFIERS)


def _looks_swapped(report: Report) -> bool:
    findings, impression = report.findings, report.impression
    if impression[:9].lower() == "findings:" and findings[:9].lower() != "findings:":
        return True
    return len(impression) > max(1.5 * len(findings), 80)


def _impression_in_findings(report: Report) -> bool:
    """An impression often repeats a sentence of the findings, the last one too: that is honest."""
    findings, impression = report.findings.lower(), report.impression.lower().rstrip(". ")
    if ":" in findings and _IMPRESSION_HEADER.search(findings):
        return True
    return ". " in impression and impression in findings and len(impression.split()) >= 12


def team_expectations(path: str) -> list[Any]:
    """A suite as Great Expectations saves it, in JSON or YAML."""
    import yaml
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    try:
        listed = list(yaml.safe_load(Path(path).expanduser().read_bytes())["expectations"])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (yaml.YAMLError, TypeError, KeyError):
        raise InputError(f"{path}: it is not JSON or YAML with a list `expectations`.") from None
    columns = set(report_frame([]).columns)
    suite = []
    for number, given in enumerate(listed, 1):
        place = f"{path}, expectation {number}"
        try:
            expectation = ExpectationConfiguration(**{**given, "id": None}).to_domain_obj()
        except Exception:
            raise InputError(f"{place}: its type or its kwargs are not valid.") from None
        column = getattr(expectation, "column", None)
        if column is not None and column not in columns:
            raise InputError(f"{place}: its column must be one of {', '.join(sorted(columns))}.")
        expectation.description = expectation.description or f"{given['type']} ({number})"
        suite.append(expectation)
    return suite
