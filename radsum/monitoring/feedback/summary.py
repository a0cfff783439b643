"""Compares signed reports with their drafts. The resulting counts hold no patient text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import UTC, date, datetime
from typing import Literal, get_args

from ...cleaning import day_number
from ...data.drafted import is_drafted
from ...data.intake import Intake
from ...data.readers import read_reports
from ...data.settings import ReadSettings
from ...evaluation.studies import group_names
from ...registry.drafts import RecordedDraft
from ...registry.patients.exclusions import exclusion_filter
from ...registry.store import Store
from ...report import UNKNOWN_SOURCE, Report
from ...schema import Frozen
from .edits import Edit, Estimate, Mean, Scores, Tally, edit_of
from .falls import Acceptance, Fall
from .join import DraftIndex

Dimension = Literal["version", "source", "modality", "radiologist", "week"]
FEEDBACK_FILE = "feedback.json"  # Among the artifacts of a run's `prepare` step.
UNKNOWN = "unknown"
_VERSION = re.compile(r"(?i)(?:radsum[\w-]* ?)?(?:version |v)?(\d{1,6})")


class FindingChanges(Frozen):
    added: int
    removed: int


class Shadowed(Frozen):
    """Two versions' drafts of the same control reports, whose authors saw neither."""

    champion: int
    challenger: int
    champion_scores: Scores
    challenger_scores: Scores
    distance_change: Estimate  # Challenger minus champion, so below 0 is better.

    @property
    def verdict(self) -> str:
        if self.distance_change.low <= 0 <= self.distance_change.high:
            return "Neither is clearly closer to what the radiologists wrote."
        closer = self.challenger if self.distance_change.high < 0 else self.champion
        return f"Version {closer} is closer to what the radiologists wrote."


class Feedback(Frozen):
    format: Literal[1] = 1
    signed: int
    without_text: int  # Drafted, but the draft has expired or was never kept.
    overall: Scores | None  # Of the drafts that were shown.
    control: Scores | None  # Of the withheld drafts, against impressions written unaided.
    by: dict[Dimension, dict[str, Scores]]
    findings: dict[str, FindingChanges]  # The most changed first.
    shadows: tuple[Shadowed, ...]
    falls: tuple[Fall, ...]

    def metrics(self) -> dict[str, float]:
        found = {"feedback.falls": float(len(self.falls))}
        groups = {"": self.overall, "control.": self.control}
        groups |= {f"version.{name}.": each for name, each in self.by["version"].items()}
        for prefix, scores in groups.items():
            for name, value in scores or ():
                found[f"feedback.{prefix}{name}"] = (
                    value.value if isinstance(value, Estimate) else value
                )
        return found


def feedback_on(store: Store, path: str, read: ReadSettings) -> tuple[Feedback, int]:
    """Returns an export's feedback, which names radiologists, and its unusable row count."""
    is_excluded, index = exclusion_filter(store), DraftIndex(store)
    with closing(Intake(read_reports(path, read))) as intake:
        reports = (("", each) for each in intake.kept_reports() if not is_excluded(each))
        feedback = summarize_feedback(reports, index, by_radiologist=True)
        return feedback, sum(fact.unusable for fact in intake.facts)


def summarize_feedback(
    signed: Iterable[tuple[str, Report]], index: DraftIndex, *, by_radiologist: bool = False
) -> Feedback:
    """`signed` pairs each report with its source's name, or with the empty string."""
    totals = _Accumulator(by_radiologist)
    for source, report in signed:
        if not report.impression:
            continue
        totals.signed += 1
        shown, withheld, shadow = index.drafts_of(report)
        if text := report.draft or (shown and shown.text):
            totals.add_shown(source, report, shown, edit_of(text, report.impression))
        elif shown or is_drafted(report):
            totals.without_text += 1
        elif withheld and withheld.text:
            totals.add_withheld(report, withheld, shadow)
    return totals.feedback()


class _Accumulator:
    def __init__(self, by_radiologist: bool) -> None:
        self.signed = self.without_text = 0
        self._overall, self._control, self._acceptance = Tally(), Tally(), Acceptance()
        self._by = {
            name: defaultdict[str, Tally](Tally)
            for name in get_args(Dimension)
            if by_radiologist or name != "radiologist"
        }
        self._added, self._removed = Counter[str](), Counter[str]()
        self._shadows: dict[tuple[int, int], tuple[Tally, Tally, Mean]] = {}
        self._studies: list[tuple[Report, Edit]] = []  # Modalities are named once all are known.

    def add_shown(
        self, source: str, report: Report, shown: RecordedDraft | None, edit: Edit
    ) -> None:
        named = _VERSION.fullmatch(report.drafted_by)  # Any other text could name a person.
        version = shown.version if shown else int(named[1]) if named else 0
        source = source or report.source or (shown and shown.source) or UNKNOWN_SOURCE
        day = day_number(report.date)
        if shown and not day:
            day = datetime.fromtimestamp(shown.at, UTC).toordinal()
        names = {
            "version": str(version or UNKNOWN),
            "source": source,
            "radiologist": report.radiologist or UNKNOWN,
            "week": f"{date.fromordinal(day):%G-W%V}" if day else UNKNOWN,
        }
        self._overall.add(edit)
        for dimension in names.keys() & self._by.keys():
            self._by[dimension][names[dimension]].add(edit)
        study = Report(report.id, "", patient_id=report.patient_id, modality=report.modality)
        self._studies.append((study, edit))
        self._added.update(edit.added)
        self._removed.update(edit.removed)
        self._acceptance.add(source, day, version, accepted=not edit.distance)

    def add_withheld(
        self, report: Report, withheld: RecordedDraft, shadow: RecordedDraft | None
    ) -> None:
        edit = edit_of(withheld.text, report.impression)
        self._control.add(edit)
        if shadow and shadow.text and shadow.version != withheld.version:
            shadow_edit, pair = (
                edit_of(shadow.text, report.impression),
                (withheld.version, shadow.version),
            )
            first, second, change = self._shadows.setdefault(pair, (Tally(), Tally(), Mean()))
            first.add(edit)
            second.add(shadow_edit)
            change.add(shadow_edit.distance - edit.distance)

    def feedback(self) -> Feedback:
        modalities = group_names([study for study, _ in self._studies], "modality")
        for name, (_, edit) in zip(modalities, self._studies, strict=True):
            self._by["modality"][name.upper() if len(name) <= 3 else name].add(edit)
        return Feedback(
            signed=self.signed,
            without_text=self.without_text,
            overall=self._overall.scores() if self._overall.reports else None,
            control=self._control.scores() if self._control.reports else None,
            by={dimension: _scores(tallies) for dimension, tallies in self._by.items()},
            findings={
                name: FindingChanges(added=self._added[name], removed=self._removed[name])
                for name, _ in (self._added + self._removed).most_common()
            },
            shadows=tuple(
                Shadowed(
                    champion=pair[0],
                    challenger=pair[1],
                    champion_scores=first.scores(),
                    challenger_scores=second.scores(),
                    distance_change=change.estimate(minimum=-1),
                )
                for pair, (first, second, change) in sorted(self._shadows.items())
            ),
            falls=tuple(self._acceptance.falls()),
        )


def _scores(tallies: Mapping[str, Tally]) -> dict[str, Scores]:
    return {name: tallies[name].scores() for name in sorted(tallies, key=_sort_key)}


def _sort_key(name: str) -> str:
    return name.zfill(9) if name.isdecimal() else name
