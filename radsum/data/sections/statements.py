"""Splits a report into headings and statements. Every character belongs to exactly one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ...cleaning import is_wrapped
from .boilerplate import boilerplate_kind
from .headings import Heading
from .wording import ABBREVIATION

Section = Literal["findings", "impression", "background", "addendum", "left out"]

_LINE = re.compile(r"\S[^\n]*")
_SENTENCE_END = re.compile(r"[.!?][\"')]?\s+(?=\S)")
_NOT_SENTENCE_END = re.compile(r"(?:[ap]\.m|M\.D|D\.O|\bno)$", re.IGNORECASE)
_ITEM = re.compile(r"[•*-] ?\w|\(?\d{1,2}[.)]\s")


@dataclass(slots=True, repr=False)
class TextSpan:
    """The span text[start:end], which includes leading white space. `Layout` sets the section."""

    start: int
    end: int
    gap: str  # The leading white space.
    text: str
    heading: Heading | None = None
    section: Section = "left out"
    kept: str = ""  # The text that goes into the section, without names or boilerplate.
    may_be_finding: bool = False  # It is not in the findings, but drafting should read it.

    @property
    def begins_line(self) -> bool:
        return self.start == 0 or "\n" in self.gap

    @property
    def begins_paragraph(self) -> bool:
        return self.gap.count("\n") > 1

    @property
    def is_item(self) -> bool:
        return _ITEM.match(self.text) is not None

    def assign(self, section: Section, kept: str | None = None) -> None:
        self.kept = self.text if kept is None else kept
        self.section = section


def split_statements(text: str, headings: Sequence[Heading]) -> list[TextSpan]:
    spans: list[tuple[int, int, Heading | None]] = []
    offset = 0
    for heading in headings:
        spans += ((*span, None) for span in _sentences(text, offset, heading.start))
        spans.append((heading.start, heading.end, heading))
        offset = heading.end
    spans += ((*span, None) for span in _sentences(text, offset, len(text)))
    statements, offset = [], 0
    for start, end, found in spans:
        body = text[start:end].strip()
        begin = text.index(body, start)
        statements.append(TextSpan(offset, begin + len(body), text[offset:begin], body, found))
        offset = begin + len(body)
    return statements


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for offset, line_end in _unwrapped_lines(text, start, end):
        for stop in _SENTENCE_END.finditer(text, offset, line_end):
            before = text[max(offset, stop.start() - 12) : stop.start()]
            continues = _NOT_SENTENCE_END.search(before) and not text[stop.end()].isupper()
            if not continues and not ABBREVIATION.search(before):
                yield offset, stop.end()
                offset = stop.end()
        yield offset, line_end


def _unwrapped_lines(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    first = last = start
    above = ""
    for match in _LINE.finditer(text, start, end):
        line = match[0].rstrip()
        apart = text.count("\n", last, match.start()) > 1
        if not above:
            first = match.start()
        elif apart or not is_wrapped(above, line) or _is_page_header(above, line):
            yield first, last
            first = match.start()
        above, last = line, match.end()
    if above:
        yield first, last


def _is_page_header(above: str, line: str) -> bool:
    """A page may end in the middle of a sentence."""
    return "details" in (boilerplate_kind(above[:200]), boilerplate_kind(line[:200]))
