"""The Great Expectations suites: one for each report, and one for the splits as a whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...report import Report
from ..drafted import is_drafted

NO_FINDINGS = "no findings"
NO_IMPRESSION = "no impression"
INCOMPLETE = (NO_FINDINGS, NO_IMPRESSION)  # Common in real archives, and not a sign of damage.
SWAPPED = "findings and impression look swapped"
LEAKED = "impression is copied inside the findings"
UNIQUE_IDS = "no id is kept twice in a source"
ONE_SPLIT = "no patient or report is kept in two splits"

TEXT_COLUMNS = ("id", "patient_id", "findings", "background", "impression", "date", "drafted_by")


def report_suite(team_file: str | None) -> list[Any]:
    """Each expectation's description is shown as the reason for dropping a report."""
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
    return pandas.DataFrame(columns)


def _looks_swapped(report: Report) -> bool:
    findings, impression = report.findings, report.impression
    if impression[:9].lower() == "findings:" and findings[:9].lower() != "findings:":
        return True
    return not is_drafted(report) and len(impression) > max(1.5 * len(findings), 80)


def _impression_in_findings(report: Report) -> bool:
    """Repeating one sentence of the findings is normal, so only a longer copy is a leak."""
    if is_drafted(report):  # Drafts quote the findings, especially the serious ones.
        return False
    findings, impression = report.findings.lower(), report.impression.lower().rstrip(". ")
    return ". " in impression and impression in findings and len(impression.split()) >= 12


def team_expectations(path: str) -> list[Any]:
    """Loads the user's own Great Expectations suite from JSON or YAML."""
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
        location = f"{path}, expectation {number}"
        try:
            expectation = ExpectationConfiguration(**{**given, "id": None}).to_domain_obj()
        except Exception:
            raise InputError(f"{location}: its type or its kwargs are not valid.") from None
        column = getattr(expectation, "column", None)
        if column is not None and column not in columns:
            raise InputError(f"{location}: its column must be one of {', '.join(sorted(columns))}.")
        expectation.description = expectation.description or f"{given['type']} ({number})"
        suite.append(expectation)
    return suite
