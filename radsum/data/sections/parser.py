"""Splits a report's text into sections."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ...cleaning import unescape_breaks
from .boilerplate import may_have_boilerplate
from .headings import SECTION_WORDS, Named, find_headings, heading_key
from .layout import Layout, Opening, resolve_roles
from .statements import Section, TextSpan, split_statements
from .wording import anatomy, label_tokens, names_modality, tokens, words

_LINE_END = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_OPENS_WITH_HEADING = re.compile(r"\W*(?:finding|impression|conclusion|opinion|addend)", re.I)
_COMMENT = frozenset(("comment", "comments", "result", "results", "interpretation", "synopsis"))
_SUMS_UP = re.compile(r"In (?:summary|conclusion)\b|To summari[sz]e\b|[-=]>", re.IGNORECASE)
_SHOWS = re.compile(
    r"\b(?:findings|(?:show|indicate|suggest|reveal|demonstrate)s?)\b", re.IGNORECASE
)
_OF_FINDINGS = frozenset(
    words("other additional incidental miscellaneous note recommendation recommendations")
)


@dataclass(frozen=True, slots=True)
class HouseStyle:
    """What is known about a source's headings, keyed by `heading_key`."""

    named: Named = field(default_factory=dict)  # Configured by the user.
    # Whether each heading starts the impression, as learned from the source's first reports.
    concludes: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, repr=False)
class Sections:
    source: str
    statements: Sequence[TextSpan]

    def text(self, section: Section) -> str:
        assigned = (each for each in self.statements if each.section == section)
        return " ".join(_joined(assigned).split()) if section == "background" else _joined(assigned)

    @property
    def unplaced(self) -> str:
        """The text outside the findings section that may state a finding."""
        return _joined(each for each in self.statements if each.may_be_finding)


def is_plain(cell: str, section: Opening, style: HouseStyle) -> bool:
    """A fast test that a section's own column has no heading, name or boilerplate to parse."""
    labels = label_tokens(cell)
    if style.named or may_have_boilerplate(cell, labels) or not SECTION_WORDS.isdisjoint(labels):
        return False
    if cell.isprintable() and "\\" not in cell and "<" not in cell:
        return _OPENS_WITH_HEADING.match(cell) is None
    # Any line may be a heading, and the last lines of an impression may be a signature.
    starts = " ".join([line.strip()[:24] for line in unescape_breaks(cell).splitlines()])
    return section == "findings" and SECTION_WORDS.isdisjoint(tokens(starts)) and "--" not in cell


def without_people(text: str) -> str:
    """Removes names and boilerplate from any clinical note, and keeps its headings."""
    if not may_have_boilerplate(text, label_tokens(text)):
        return text
    statements = split_sections(text).statements
    for each in statements:
        if each.heading and each.heading.role not in ("subheading", "addendum"):
            each.kept = each.text
    return _joined(statements)


def split_sections(
    text: str,
    opening: Opening = "report",
    style: HouseStyle | None = None,
    *,
    has_impression: bool = False,
) -> Sections:
    """`opening` is the section whose column the text came from, or "report" for a whole report.

    `has_impression` means that another column holds the impression, so none is inferred.
    """
    style = style or HouseStyle()
    text = _LINE_END.sub("\n", unescape_breaks(text)).replace("\xa0", " ")
    statements = split_statements(text, resolve_roles(find_headings(text, style.named)))
    Layout(statements, opening).run()
    closing = closing_part(statements) if opening == "report" and not has_impression else []
    if closing and _concludes(closing, statements, style):
        for each in closing:
            # This impression is only inferred, so drafting still reads it.
            each.section, each.may_be_finding = "impression", True
        if closing[0].heading:
            closing[0].kept = ""
    return Sections(text, statements)


def closing_part(statements: Sequence[TextSpan]) -> list[TextSpan]:
    """If there is no impression, returns the findings from the last heading or "In summary"."""
    if any(each.section == "impression" for each in statements):
        return []
    findings = [each for each in statements if each.section == "findings"]
    starts = (
        index for index, each in enumerate(findings) if each.heading or _SUMS_UP.match(each.text)
    )
    last = max(starts, default=0)
    has_findings_above = any(not each.heading for each in findings[:last])
    return findings[last:] if has_findings_above else []


def _concludes(
    closing: Sequence[TextSpan], statements: Sequence[TextSpan], style: HouseStyle
) -> bool:
    """Whether an unknown last heading starts the impression: it summarizes, naming no organ."""
    first = closing[0]
    if not first.heading:
        return True
    key = heading_key(first.text)
    if not style.concludes.get(key, True) or _OF_FINDINGS.intersection(key.split()):
        return False
    if _COMMENT.intersection(key.split()):
        return True
    above = [each for each in statements if each.section == "findings" and each.end <= first.start]
    if names_modality(key):  # "Chest CT shows:", unless it is one study of several.
        has_verb = _SHOWS.search(key) is not None
        return has_verb and not any(each.heading and _SHOWS.search(each.text) for each in above)
    if anatomy(key):
        return False
    before, after = (
        [word[:6] for word in words(_joined(part)) if len(word) > 3]
        for part in (above, closing[1:])
    )
    known = set(before)
    is_summary = len(after) < len(before) and sum(word in known for word in after) > len(after) / 2
    return style.concludes.get(key, False) or (is_summary and first.begins_line)


def _joined(statements: Iterable[TextSpan]) -> str:
    """Joins statements with their original white space, or a line break where text was cut."""
    pieces, end = [], 0
    for each in statements:
        if each.kept:
            pieces += [each.gap if each.start == end or not each.begins_line else "\n", each.kept]
            end = each.end
    return "".join(pieces).strip()
