"""The kind of study, from a report's `modality` and `body_part`."""

import re

from ...report import Report
from .content import kinds_of

# As an impression names each, with its DICOM codes and other spellings.
_MODALITIES = {
    "CT": r"cta?|computed tomogra\w+",
    "MRI": r"mr[iav]?|magnetic",
    "ultrasound": r"us|ultraso\w+|sonogra\w+|doppler",
    "radiograph": r"xr|cr|dx|x.?rays?|radiograph\w*|films?",
    "mammogram": r"mg|mammogra\w+",
    "angiogram": r"xa|dsa|angiogra\w+",
    "PET": r"pe?t",
}
_NAMED = {name: re.compile(rf"\b(?:{words})\b", re.I) for name, words in _MODALITIES.items()}


def names_another_modality(text: str, report: Report) -> bool:
    """Where the report's is not given, its own text tells; else it passes for a radiograph."""
    own = _modalities(report.modality)
    own = own or _modalities(f"{report.background} {report.findings}") | {"radiograph"}
    return not _modalities(text) <= own


def normal_statements(report: Report) -> list[str]:
    """Ways to call this very study normal."""
    named, part = _modalities(report.modality), report.body_part.lower().replace(",", " and ")
    if len(named) != 1 or not {"anatomy"} <= kinds_of(part) <= {"anatomy", "joiner", "side"}:
        return []
    (modality,), part = named, " ".join(part.split())
    return [f"Normal {modality} of the {part}.", f"Normal {modality} appearance of the {part}."]


def _modalities(text: str) -> set[str]:
    return {name for name, pattern in _NAMED.items() if pattern.search(text)}
