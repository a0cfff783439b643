"""Assigns each statement to a section, from the headings above it and from its position."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from .boilerplate import boilerplate_kind, is_clinical, is_non_clinical, without_boilerplate
from .headings import Heading, Role, heading_key
from .people import mask_names
from .statements import Section, TextSpan
from .wording import (
    anatomy,
    diseases,
    is_advice,
    is_observation,
    is_technique,
    is_title,
    may_be_finding,
    mentions_exam,
    sounds_like_history,
    words,
)

Opening = Literal["report", "findings", "impression", "addendum", "aside"]
_BODY: dict[Role, Section] = {
    "findings": "findings",
    "impression": "impression",
    "addendum": "addendum",
}
_BACKGROUND: tuple[Role, ...] = ("history", "technique")
_LOOK_AHEAD = 40  # In statements. The bound keeps parsing linear in time.


def resolve_roles(headings: Sequence[Heading]) -> list[Heading]:
    """Drops or demotes an ambiguous heading if an unambiguous one has the same role."""
    sure = {each.role for each in headings if each.is_sure and not each.in_sentence}
    counts = Counter(heading_key(each.label) for each in headings)
    resolved: list[Heading] = []
    for each in headings:
        if each.in_sentence:
            if each.role in sure and not each.label.isupper():
                continue
            sure.add(each.role)
        is_ambiguous = each.role == "impression" and not each.is_sure
        # A repeated heading, such as an ASSESSMENT for each lesion, is not the impression.
        if is_ambiguous and ("impression" in sure or counts[heading_key(each.label)] > 1):
            each = replace(each, role="subheading")
        resolved.append(each)
    return resolved


class Layout:
    """A one-pass state machine. `opening` is the role of the text before the first heading."""

    def __init__(self, statements: Sequence[TextSpan], opening: Opening) -> None:
        self._statements = statements
        self._role: Role = opening
        self._is_cell = opening != "report"
        self._seen: set[Section] = set()
        self._index = 0
        self._count = 0  # Statements since the last heading.
        self._in_first_paragraph = True
        # A heading that waits to be assigned to the same section as its first statement.
        self._heading: TextSpan | None = None
        self._aside: Role | None = None  # A background heading within the findings or impression.
        self._is_signed = False
        self._after_boilerplate = False
        self._impression_terms: list[set[str]] = []  # The clinical terms of each statement.
        self._last_index: dict[tuple[Role, bool], int] = {
            (each.heading.role, each.heading.is_sure): index
            for index, each in enumerate(statements)
            if each.heading and not (each.heading.role == "findings" and self._wraps_report(index))
        }
        self._has_sections = any(role != "subheading" for role, _ in self._last_index)

    def run(self) -> None:
        for index, statement in enumerate(self._statements):
            self._index = index
            if statement.heading and not self._may_be_statement(statement, statement.heading):
                self._take_heading(statement, statement.heading)
            else:
                self._take_statement(statement)
        self._assign_heading(_BODY.get(self._role, "left out"))

    def _may_be_statement(self, statement: TextSpan, heading: Heading) -> bool:
        """A short line without a colon is a heading only if it names an organ and text follows."""
        if heading.role != "subheading" or ":" in statement.text:
            return False
        heads_text = any(not n.heading or n.heading.role == "subheading" for n in self._next())
        return is_title(statement.text) or not (heads_text and anatomy(statement.text))

    def _has_later(self, role: Role, *, only_sure: bool = False) -> bool:
        ambiguous = -1 if only_sure else self._last_index.get((role, False), -1)
        return max(self._last_index.get((role, True), -1), ambiguous) > self._index

    def _wraps_report(self, index: int) -> bool:
        """Whether a heading such as NARRATIVE introduces a whole report, not just findings."""
        for each in self._statements[index + 1 : index + _LOOK_AHEAD]:
            is_short = each.heading and len(each.heading.label.split()) <= 3
            if each.heading and each.heading.role != "subheading" and is_short:
                own = self._statements[index].heading
                is_sure = own is not None and own.is_sure
                later: tuple[Role, ...] = ("history",) if is_sure else (*_BACKGROUND, "findings")
                return each.heading.role in later
            if not each.heading and may_be_finding(each.text):
                break
        return False

    def _take_heading(self, statement: TextSpan, heading: Heading) -> None:
        role, within = heading.role, self._role
        if role == "findings" and self._wraps_report(self._index):
            role = "report"
        if role == "impression" and self._is_referral_diagnosis(heading):
            role = "history"
        if role == "addendum" and not heading.is_sure and within == "addendum":
            role = "subheading"
        if within == "addendum" and not self._ends_addendum(role):
            role = "subheading"
        if within == "impression" and role == "findings":
            is_late = not heading.is_sure and "findings" in self._seen
            role = "subheading" if is_late or (self._is_cell and self._count) else role
        if role in _BACKGROUND and within == "findings" and not statement.begins_line:
            role = "subheading"
        if role == within == "findings" and not heading.is_sure and "findings" in self._seen:
            role = "subheading"

        self._assign_heading(_BODY.get(within, "left out"))
        self._aside = None
        is_aside = role in _BACKGROUND and (
            within == "findings" or (within == "impression" and "findings" in self._seen)
        )
        if role == "subheading" or is_aside:
            self._heading, self._aside = statement, role if is_aside else None
            if within in _BACKGROUND and statement.begins_line and self._count:
                self._role = "report"
            return
        self._role, self._count, self._in_first_paragraph = role, 0, True
        self._is_signed = self._after_boilerplate = False
        if role in _BACKGROUND or (role == "findings" and anatomy(heading.label)):
            self._heading = statement
        else:
            statement.assign(_BODY.get(role, "left out"), "")

    def _is_referral_diagnosis(self, heading: Heading) -> bool:
        is_first = "findings" not in self._seen and not self._is_cell
        return is_first and heading.label.lower().startswith(("diagnosis", "diagnoses", "dx"))

    def _ends_addendum(self, role: Role) -> bool:
        """An addendum may have headings of its own, and may stand above the report."""
        if role in ("report", "addendum"):
            return True
        is_above = not self._seen & {"findings", "impression"} and not self._has_later("report")
        return is_above and self._count > 0 and role in ("findings", *_BACKGROUND)

    def _assign_heading(self, section: Section, *, is_read: bool = False) -> None:
        if (statement := self._heading) and statement.heading:
            label = statement.heading.label.capitalize()
            if section == "background":
                statement.assign(section, "" if label == "Background" else f"{label}:")
            else:
                statement.assign(section, mask_names(statement.text))
            statement.may_be_finding = is_read and statement.heading.role == "subheading"
        self._heading = None

    def _take_statement(self, statement: TextSpan) -> None:
        if statement.begins_paragraph and self._count:
            self._in_first_paragraph = False
        if self._role == "addendum" and self._report_resumes(statement):
            self._role = "report"
        text = "" if self._role == "ignore" else self._without_people(statement)
        self._after_boilerplate = not text
        if not text:
            if self._heading and not statement.begins_line and is_non_clinical(self._heading.text):
                self._assign_heading("left out")
            return
        section = self._section_of(statement, text)
        statement.assign(section, text)
        self._assign_heading(section, is_read=statement.may_be_finding)
        self._seen.add(section)
        self._count += 1
        self._aside = None
        if section == "impression" and not {"no", "not", "without"} & set(words(text)):
            self._impression_terms = [*self._impression_terms[-_LOOK_AHEAD:], _terms(text)]

    def _report_resumes(self, statement: TextSpan) -> bool:
        """Whether a report with no heading of its own begins below an addendum."""
        if self._seen != {"addendum"} or self._has_later("report") or self._has_later("findings"):
            return False
        return statement.begins_paragraph and self._has_later("impression")

    def _without_people(self, statement: TextSpan) -> str:
        text, in_impression = statement.text, self._role == "impression"
        if kind := boilerplate_kind(text):
            is_finding = self._role in ("findings", "addendum", "history")
            left = without_boilerplate(text, kind, is_finding=is_finding)
            if in_impression and left and self._repeats_impression(left):
                left = ""
            self._is_signed |= kind == "signature" and not left
            return left
        if statement.is_item or self._role not in _BODY:
            return mask_names(text)
        if in_impression and self._is_signed and self._count:
            return mask_names(text) if is_clinical(text) or is_advice(text) else ""
        is_like_a_name = text.istitle() and not text.endswith(".") and self._follows_full_stop()
        trails = statement.begins_line and (is_like_a_name or not self._in_first_paragraph)
        is_labelled = self._heading is not None and is_clinical(self._heading.text.lower())
        if (
            (self._after_boilerplate or (in_impression and trails))
            and self._count
            and not is_labelled
        ):
            return "" if is_non_clinical(text) else mask_names(text)
        return mask_names(text)

    def _follows_full_stop(self) -> bool:
        return self._statements[self._index - 1].text.endswith(".")

    def _repeats_impression(self, text: str) -> bool:
        terms = _terms(text)
        return bool(terms) and any(terms <= each for each in self._impression_terms)

    def _section_of(self, statement: TextSpan, text: str) -> Section:
        if self._aside == "history" and not is_observation(text):
            return "background"
        if self._aside == "technique" and is_technique(text):
            return "background"
        if self._role == "impression" and self._findings_follow(statement, text):
            self._role = "findings"
        if self._role == "findings" and not self._count and self._is_cell_title(text):
            return "left out"
        if self._role in _BODY:
            return _BODY[self._role]
        if self._begins_findings(statement, text):
            self._role = "findings"
            return "findings"
        if self._role == "history" and self._in_first_paragraph:
            is_own_line = self._count > 0 and statement.begins_line
            statement.may_be_finding = is_own_line and is_observation(text)
            return "background"
        is_sentence = text.endswith(".") and len(text.split()) > 3 and not is_technique(text)
        is_loose = self._role == "report" and not is_non_clinical(text)
        statement.may_be_finding = not sounds_like_history(text) and (
            may_be_finding(text) or (is_loose and is_sentence)
        )
        is_background = self._role in _BACKGROUND and (self._in_first_paragraph or is_sentence)
        return "background" if is_background else "left out"

    def _is_cell_title(self, text: str) -> bool:
        return self._is_cell and self._has_later("findings", only_sure=True) and is_title(text)

    def _findings_follow(self, statement: TextSpan, text: str) -> bool:
        """Where the impression comes first, the findings may follow with no heading."""
        if (
            self._is_cell
            or "findings" in self._seen
            or self._has_later("findings")
            or not self._count
        ):
            return False
        first = self._heading or statement
        is_organ = self._heading is not None and bool(anatomy(first.text)) and first.begins_line
        return not first.is_item and (is_organ or (first.begins_paragraph and not is_advice(text)))

    def _begins_findings(self, statement: TextSpan, text: str) -> bool:
        """Without a FINDINGS heading, findings start at the first text of no other section."""
        if self._role == "aside" and (self._in_first_paragraph or self._is_cell):
            return False
        if "findings" in self._seen:
            return False
        in_background = self._role in _BACKGROUND and self._in_first_paragraph
        is_seen = is_observation(text) and not is_title(text)
        if self._has_later("findings", only_sure=True):
            continues = any(is_observation(each.text) for each in self._next() if not each.heading)
            return is_seen and continues and self._role == "report" and not mentions_exam(text)
        if self._has_later("findings"):
            return is_seen and not in_background
        label = self._heading.text if self._heading else ""
        if in_background and not self._count:
            is_plain = (is_seen and bool(diseases(text))) or not mentions_exam(text)
            return self._role == "technique" and may_be_finding(text) and is_plain
        if in_background and self._role == "history":
            begins = is_seen or (statement.begins_line and may_be_finding(text))
            return (begins or bool(anatomy(label))) and not sounds_like_history(text)
        if in_background:
            return may_be_finding(text)
        if not self._has_sections and not self._is_title_line(text):
            return True  # Text without any section heading is all findings.
        if is_technique(f"{label} {text}") or is_title(text):
            return False
        if may_be_finding(text) or anatomy(label):
            return not (sounds_like_history(text) and self._role == "history")
        return not label and not is_non_clinical(text) and not sounds_like_history(text)

    def _is_title_line(self, text: str) -> bool:
        return is_title(text) and not diseases(text) and any(n.begins_line for n in self._next())

    def _next(self) -> Sequence[TextSpan]:
        return self._statements[self._index + 1 : self._index + 2]


def _terms(text: str) -> set[str]:
    return diseases(text) | anatomy(text)
