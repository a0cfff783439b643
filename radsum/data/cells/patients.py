"""Finds a report's patient id, which is never a name or a social security number."""

import hashlib
import re
from collections.abc import Mapping

from ...cleaning import BLANK
from ..sections.wording import may_be_finding
from ..settings import Column

_PERSONAL = re.compile(r"\d{3}-\d\d-\d{4}|[A-ZÀ-Þ][^\d_]{0,60}[ ,^][^\d_]{1,60}")
_RECORD_NUMBER = re.compile(
    r"(?:^|[\t|,;(]| {2}|(?<=[a-z]) (?=MRN))\W{0,40}(?:patient )?(?:mrn|mr ?#|urn?|patient id"
    r"|(?:medical record|med\.? rec\.?|hospital|nhs|unit|patient|ur) ?(?:number|no\.?|#))"
    r"[ \t*:#]{1,12}((?:\d{3} \d{3} \d{4}|[a-z]{0,4}-?\d[\w-]{2,24}))",
    re.IGNORECASE | re.MULTILINE,
)
_NAME = re.compile(
    r"^\W{0,40}(?i:patient(?: name)?|name) ?:[ \t*]{0,12}([A-Z][\w'-]+,? ?[A-Z][\w'-]+)\b(?!:)",
    re.MULTILINE,
)


def patient_of(
    cells: Mapping[Column, str], text: str, *, is_mapped: bool
) -> tuple[str, tuple[str, ...]]:
    """Returns the patient's id, and the row's other identifiers.

    `is_mapped` means that the user chose the patient id column, so its value is trusted.
    """
    first, second, name = (
        cells.get("patient_id", ""),
        cells.get("other_patient_id", ""),
        cells.get("patient_name", ""),
    )
    if first and (is_mapped or first.isalnum() or not is_personal(first)):
        return first, (second,) if second and second != first else ()
    given = tuple(filter(None, (first, second, name)))
    if second and not is_personal(second):
        return second, given
    if in_text := record_number(text):
        return in_text, given
    return pseudonym(given[0]) if given else "", given


def is_personal(identifier: str) -> bool:
    return _PERSONAL.fullmatch(identifier) is not None


def record_number(text: str) -> str:
    match = _RECORD_NUMBER.search(text, 0, 2000)
    return match[1] if match and not is_personal(match[1]) else ""


def pseudonym(identifier: str) -> str:
    """A stable id made from a name, which keeps that patient's reports in one split."""
    normalized = " ".join(sorted(re.findall(r"[^\W_]+", identifier.casefold())))
    return "anon-" + hashlib.sha256(normalized.encode(errors="replace")).hexdigest()[:16]


def patient_name(cells: Mapping[Column, str], text: str) -> str:
    """Takes the name from a column, or else from the report's header."""
    given = (cells.get("patient_id", ""), cells.get("other_patient_id", ""))
    if name := cells.get("patient_name") or next((n for n in given if " " in n or "," in n), ""):
        return name
    match = _NAME.search(text, 0, 2000)
    return match[1] if match and not may_be_finding(match[1]) else ""


def mask_patient(text: str, name: str) -> str:
    """Masks the full name in any order. Single words stay, as a surname may be Small or Mass."""
    parts = [re.escape(part) for part in re.findall(r"[^\W\d_][\w'-]+", name)[:4]]
    if len(parts) < 2:
        return text
    one = f"(?:{'|'.join(parts)})"
    return re.sub(rf"(?i)\b{one}(?:[, ^]{{1,3}}(?:[A-Z]\.? )?{one})+\b", BLANK, text)
