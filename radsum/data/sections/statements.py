"""A report as a row of headings and statements. Every character lies in exactly one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ...cleaning import is_wrapped
from .boilerplate import boilerplate_kind
from .headings import Heading
from .wording import ABBREVIATION

Place = Literal["findings", "impression", "background", "addendum", "left out"]

_LINE = re.compile(r"\S[^\n]*")
_SENTENCE_END = re.compile(r"[.!?][\"')]?\s+(?=\S)")
_GOES_ON = re.compile(r"(?:[ap]\.m|M\.D|D\.O|\bno)$", re.IGNORECASE)
_ITEM = re.compile(r"[•*-] ?\w|\(?\d{1,2}[.)]\s")


@dataclass(slots=True, repr=False)
class Statement:
    """text[start:end], with the white space before it. The parser fills in the rest."""

    start: int
    end: int
    gap: str  # That white space.
    text: str
    heading: Heading | None = None
    place: Place = "left out"
    kept: str = ""  # What its place gets of it.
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

    def put(self, place: Place, kept: str | None = None) -> None:
        self.kept = self.text if kept is None else kept
        self.place = place


def split_statements(text: str, headings: Sequence[Heading]) -> list[Statement]:
    spans: list[tuple[int, int, Heading | None]] = []
    at = 0
    for heading in headings:
        spans += ((*span, None) for span in _sentences(text, at, heading.start))
        spans.append((heading.start, heading.end, heading))
        at = heading.end
    spans += ((*span, None) for span in _sentences(text, at, len(text)))
    statements, at = [], 0
    for start, end, found in spans:
        body = text[start:end].strip()
        begin = text.index(body, start)
        statements.append(Statement(at, begin + len(body), text[at:begin], body, found))
        at = begin + len(body)
    return statements


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for at, line_end in _unwrapped_lines(text, start, end):
        for stop in _SENTENCE_END.finditer(text, at, line_end):
            before = text[max(at, stop.start() - 12) : stop.start()]
            runs_on = _GOES_ON.search(before) and not text[stop.end()].isupper()
            if not runs_on and not ABBREVIATION.search(before):
                yield at, stop.end()
                at = stop.end()
        yield at, line_end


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
