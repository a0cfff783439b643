"""Finds the files that hold no reports, and the reports that a source has lost."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ...cleaning import day_number
from ...report import Report
from ..intake import Intake, report_text
from ..locations import IMPRESSION_FILE, InputFile


def empty_files(files: Sequence[InputFile], intake: Intake) -> list[str]:
    # The rows of a RadSum23 impressions file are located in the matching findings file.
    empty = dict.fromkeys(file.shown for file in files if not file.name.endswith(IMPRESSION_FILE))
    for fact in intake.facts:
        location = fact.location
        while location and empty:
            empty.pop(location, None)
            location = location.rpartition(", ")[0]
    return list(empty)


def lost_reports(earlier: Iterable[Report], intakes: Sequence[Intake], window: int | None) -> int:
    """Counts the earlier reports that no usable row matches, by id or by text.

    Reports that are cancelled, or older than the training window, don't count.
    """
    facts = [fact for intake in intakes for fact in intake.facts]
    usable = [fact for fact in facts if fact.has_both_sections and not fact.unusable]
    keys = {fact.key for fact in usable} | {f.key for f in facts if f.status == "cancelled"}
    oldest = max((fact.day for fact in usable), default=0) - window if window else 0
    known, missing = set(), Counter[int]()
    for report in earlier:
        if report.has_id and hash(report.id) in keys:
            known.add(hash(report.id))
        elif not 0 < day_number(report.date) <= oldest:
            missing[report_text(report)] += 1
    return (missing - Counter(fact.text for fact in usable if fact.key not in known)).total()
