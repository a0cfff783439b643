"""Groups reports by modality and by body part."""

from collections import Counter
from collections.abc import Sequence

from ..inference.clinical.identifiers import deidentify
from ..inference.clinical.words import MIN_PATIENTS, words
from ..report import Report
from .results import GroupKind

OTHER = "other"
_KINDS: tuple[GroupKind, ...] = ("modality", "body_part")
_MODALITY_CODES = {"cr", "dx", "nm", "rf", "xa", "xr"}  # Those that are no ordinary words.
_MOST_GROUPS = 20


def study_groups(reports: Sequence[Report]) -> dict[GroupKind, list[str]]:
    """For each kind that divides the reports, each report's group."""
    groups = {kind: group_names(reports, kind) for kind in _KINDS}
    return {kind: names for kind, names in groups.items() if len(set(names)) > 1}


def group_names(reports: Sequence[Report], field: str) -> list[str]:
    """A value is free text, so it is shown only if several patients share it and it names none."""
    names = [" ".join(words(getattr(report, field))) for report in reports]
    patients = [report.patient_id or report.id for report in reports]
    counts = Counter(name for name, _ in sorted(set(zip(names, patients, strict=True))) if name)
    shown = {
        name
        for name, count in counts.most_common(_MOST_GROUPS)
        if count >= MIN_PATIENTS and (name in _MODALITY_CODES or deidentify(name)[0] == name)
    }
    return [name if name in shown else OTHER for name in names]
