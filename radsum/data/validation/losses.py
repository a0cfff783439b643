"""Finds the files that hold no reports, and the reports that a source has lost."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ...cleaning import day_number
from ...report import Report
from ..intake import Intake, report_text
from ..locations import IMPRESSION_FILE, InputFile


def empty_files(files: Sequence[InputFile], intake: Intake) -> list[str]:
    # A file of impressions is read with its findings, and its rows are placed there.
    silent = dict.fromkeys(file.shown for file in files if not file.name.endswith(IMPRESSION_FILE))
    for fact in intake.facts:
        place = fact.place
        while place and silent:
            silent.pop(place, None)
            place = place.rpartition(", ")[0]
    return list(silent)


def lost_reports(earlier: Iterable[Report], intakes: Sequence[Intake], window: int | None) -> int:
    """A report is still there if its id or its text is, unless it has become unusable.

    One that is cancelled, or older than the training window, is no loss.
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
