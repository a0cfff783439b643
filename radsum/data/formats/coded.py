"""The sections that HL7 and FHIR name by a code, not by a header in the text."""

from collections.abc import Iterable

from ..sections.headings import opening_role

# HL7 v2's observation suffixes, and LOINC.
_HEADERS = {
    "IMP": "IMPRESSION",
    "19005-8": "IMPRESSION",
    "GDT": "FINDINGS",
    "59776-5": "FINDINGS",
    "18782-3": "FINDINGS",
    "ADT": "ADDENDUM",
    "55107-7": "ADDENDUM",
    "REC": "RECOMMENDATION",
    "18783-1": "RECOMMENDATION",
    "18785-6": "INDICATION",
    "11329-0": "HISTORY",
    "18834-2": "COMPARISON",
}


def coded_header(names: Iterable[str]) -> str:
    """The header for the first of an observation's codes and names that means a section."""
    for name in names:
        if name.upper() in _HEADERS:
            return _HEADERS[name.upper()]
        if opening_role(f"{name}:") not in (None, "other"):
            return name
    return ""
