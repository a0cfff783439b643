"""Who is held out, by hash. A registered ensemble carries a copy, so: stdlib only."""

import hashlib
from collections.abc import Mapping
from typing import Literal, Protocol


class Identified(Protocol):
    @property
    def patient_id(self) -> str: ...
    @property
    def id(self) -> str: ...
    @property
    def has_id(self) -> bool: ...
    @property
    def findings(self) -> str: ...


def _hash_point(report: Identified) -> float:
    """From 0 to 1, and the same for all of a patient's reports."""
    if report.patient_id:
        key = f"patient {report.patient_id}"
    else:
        key = f"report {report.id}" if report.has_id else f"text {report.findings}"
    digest = hashlib.sha256(key.encode(errors="replace")).digest()
    return int.from_bytes(digest[:8]) / 2**64


def split_of(
    report: Identified, shares: Mapping[str, float]
) -> Literal["train", "validation", "test"]:
    """Validation and test lie at opposite ends, so that one's share never moves the other.

    Smaller shares therefore choose some of those whom larger ones do, as the control group's do.
    """
    point = _hash_point(report)
    if point < shares["validation"]:
        return "validation"
    return "test" if point >= 1 - shares["test"] else "train"


def is_control(report: Identified, shares: Mapping[str, float]) -> bool:
    return split_of(report, shares) != "train"
