"""The order of a report's revisions, and those that bring only an addendum or a new status."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from ..report import Report

_HL7_TIME = re.compile(r"((?:19|20)\d{6})(\d{2,6}(?:\.\d+)?)([+-]\d{4})?")


def revision_order(revision: str) -> float:
    if not revision:
        return 0
    if re.fullmatch(r"[vV]?\d{1,7}(?:\.\d+)?", revision):
        return float(revision.lstrip("vV"))
    if compact := _HL7_TIME.fullmatch(revision):
        revision = f"{compact[1]}T{compact[2]}{compact[3] or ''}"
    try:
        time = datetime.fromisoformat(revision)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return float(revision) if revision.isdecimal() else 0


def is_partial(report: Report) -> bool:
    """Whether it adds to an earlier revision, and would erase that if it replaced it."""
    if report.findings or not report.has_id or not report.is_final:
        return False
    return bool(report.addendum) or report.is_status_update


def completed(
    partials: Sequence[Report], others: Iterable[Report]
) -> Iterator[tuple[Report, list[int]]]:
    """Each report that is whole again, and the indices of the partial ones that went into it."""
    waiting: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for at in sorted(range(len(partials)), key=lambda at: revision_order(partials[at].revision)):
        waiting[partials[at].id, partials[at].patient_id].append(at)
    earlier: defaultdict[tuple[str, str], list[Report]] = defaultdict(list)
    for report in others:
        if report.findings:
            for patient in {report.patient_id, ""}:
                earlier[report.id, patient].append(report)
    for key, indices in waiting.items():
        if whole := _joined(earlier[key], [partials[at] for at in indices]):
            yield whole, indices


def _joined(earlier: Sequence[Report], partials: Sequence[Report]) -> Report | None:
    last, is_signed = partials[-1], any(each.is_status_update for each in partials)
    until = revision_order(last.revision) or float("inf")
    base = max(
        (each for each in reversed(earlier) if revision_order(each.revision) <= until),
        key=lambda each: (is_signed or each.status != "preliminary", revision_order(each.revision)),
        default=None,
    )
    if base is None:
        return None
    addendum = base.addendum
    for text in (each.addendum for each in partials if each.addendum not in addendum):
        addendum = text if addendum in text else f"{addendum}\n{text}"
    stands = base.status == "final" or (is_signed and base.status == "preliminary")
    return replace(
        base,
        addendum=addendum,
        status="corrected" if stands else base.status,
        revision=last.revision or base.revision,
        other_patient_ids=last.other_patient_ids,
        site=last.site,
        file=last.file,
        position=last.position,
    )
