"""The reading of one input: the house style that it goes by, and how the input was understood."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ..report import Report, Status
from ..schema import Frozen
from .cells.status import status_key
from .sections.headings import Role, heading_key, is_usual
from .sections.parser import HouseStyle, Sections
from .sections.recurring import learn_style
from .settings import Column, ReadSettings

_MOST_KEPT = 500  # Distinct headings, statuses or columns.
_LEAST_PATIENTS = 3  # A rarer heading may be somebody's name.
_PLAIN_STATUS = re.compile(r"(?:[^\W\d]{1,15} ){0,2}[^\W\d]{1,15}|\d{1,3}")
_OTHERS = "(others)"


class HeadingUse(Frozen):
    heading: str
    section: str
    count: int


class Understanding(Frozen):
    """It names columns, statuses and common headings, and holds no other text."""

    columns: dict[str, str]  # A column's name -> its field.
    ignored_columns: tuple[str, ...]
    headings: tuple[HeadingUse, ...]
    unknown_statuses: dict[str, int]
    passed_over: dict[str, int]  # What was no report, such as an image.
    reports: int
    without_patient_id: int
    without_text: int
    left_out_share: float  # Of the characters of the reports' text.


class ReadLog:
    def __init__(self, settings: ReadSettings) -> None:
        named: dict[str, Role] = {
            heading_key(label): "history" if section == "background" else section
            for section, labels in settings.headings.items()
            for label in labels
        }
        self.style = HouseStyle(named)
        self.statuses: dict[str, Status] = {
            status_key(word): status for status, each in settings.statuses.items() for word in each
        }
        self.files_of_other_things: set[str] = set()  # They may hold no report, and be sound.
        self._columns: dict[str, str] = {}
        self._headings: Counter[tuple[str, str]] = Counter()
        self._patients: defaultdict[str, set[str]] = defaultdict(set)
        self._unknown: Counter[str] = Counter()
        self._passed_over: Counter[str] = Counter()
        self._reports = self._without_patient = self._without_text = 0
        self._kept = self._left_out = 0

    def learn(self, texts: Iterable[str]) -> None:
        self.style = learn_style(texts, self.style)

    def note_columns(self, names: Sequence[str], indices: Mapping[Column, int]) -> None:
        if len(self._columns) < _MOST_KEPT:
            fields = {index: field for field, index in indices.items()}
            self._columns |= {name: fields.get(at, "") for at, name in enumerate(names) if name}

    def note_passed_over(self, what: str, file: str) -> None:
        self._passed_over[what] += 1
        self.files_of_other_things.add(file)

    def note_report(self, report: Report, status: str, cuts: Sequence[Sections]) -> None:
        size = len(report.findings) + len(report.impression) + len(report.addendum)
        self._reports += 1
        self._without_patient += not report.patient_id
        self._without_text += not (size or report.is_status_update or report.status == "cancelled")
        self._kept += size + len(report.background)
        if report.status == "unknown":
            key = status_key(status)
            is_shown = _PLAIN_STATUS.fullmatch(key) and (
                key in self._unknown or len(self._unknown) < 10
            )
            self._unknown[key if is_shown else _OTHERS] += 1
        for each in (statement for cut in cuts for statement in cut.statements):
            if each.heading and (each.heading.role != "subheading" or ":" in each.text):
                self._note_heading(heading_key(each.heading.label), each.section, report)
            elif not each.heading:
                self._left_out += len(each.text) - len(each.kept) * (each.section != "left out")

    def _note_heading(self, key: str, section: str, report: Report) -> None:
        if key not in self._patients and len(self._patients) >= _MOST_KEPT:
            key = _OTHERS
        self._headings[key, section] += 1
        if len(patients := self._patients[key]) < _LEAST_PATIENTS:
            patients.add(report.patient_id or report.id)

    def understanding(self) -> Understanding:
        uses: Counter[tuple[str, str]] = Counter()
        for (key, section), count in self._headings.items():
            is_common = len(self._patients[key]) >= _LEAST_PATIENTS
            is_shown = is_common or is_usual(key) or key in self.style.named
            uses[key if is_shown else _OTHERS, section] += count
        return Understanding(
            columns={name: field for name, field in self._columns.items() if field},
            ignored_columns=tuple(name for name, field in self._columns.items() if not field),
            headings=tuple(
                HeadingUse(heading=key, section=section, count=count)
                for (key, section), count in uses.most_common()
            ),
            unknown_statuses=dict(self._unknown.most_common()),
            passed_over=dict(self._passed_over.most_common()),
            reports=self._reports,
            without_patient_id=self._without_patient,
            without_text=self._without_text,
            left_out_share=max(self._left_out, 0) / max(self._kept + self._left_out, 1),
        )
