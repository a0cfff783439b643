"""Splits findings into whole sentences, each with the headings above it (organ, level, side)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from .clinical.mentions import regions, split_passages
from .clinical.terms import terms
from .text.forms import forms

_LABEL = re.compile(r"[\s*•-]*([^\W_][^:\n.]{0,60}):(?!\d\d\b)[ \t]*(\n?)[\s*•-]*")
_BARE = re.compile(r"[\w ,/&-]{1,40}")
_ADDENDUM = re.compile(r"\W*(?:addendum|correction|erratum|amendment)\b", re.I)
# A sentence that opens so means nothing without the one before it.
_REFERS_BACK = re.compile(
    r"(?:It(?! is (?:not )?(?:\w*possible|\w*certain|\w*clear|\w*likely|difficult|hard))|Its|"
    r"They|Their|Both (?:are|have)|(?:This|These|That|Those|The (?:left|right|latter))"
    r" (?:is|are|was|were|ha(?:s|ve)|m(?:ay|ight)|c(?:an|ould)|now|likely|measures?|appears?"
    r"|remains?|represents?|suggests?))\b",
    re.I,
)
_MOST_JOINED_CHARACTERS = 600
_ANATOMICAL = frozenset({"anatomy", "side", "level"})
_IN_BARE_HEADING = _ANATOMICAL | {"zone", "joiner"}
_IN_HEADING = _IN_BARE_HEADING | {"filler", "unknown", "number", "quality"}


@dataclass(frozen=True, slots=True, repr=False)
class Sentence:
    start: int
    end: int
    text: str
    heading: str = ""
    in_addendum: bool = False

    @property
    def with_heading(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


class _Heading(NamedTuple):
    text: str
    own_line: bool
    anatomy: frozenset[str]
    sides: frozenset[str]
    levels: frozenset[str]

    @property
    def shape(self) -> tuple[bool, ...]:
        """Headings of one shape are siblings."""
        return self.text.isupper() and not self.levels, self.own_line, bool(self.anatomy)


def split_findings(findings: str, addendum: str = "") -> list[Sentence]:
    """Offsets are into `findings`, which ends with the addendum if there is one."""
    addendum_start = len(findings) - len(addendum) if findings.endswith(addendum) else len(findings)
    sentences: list[Sentence] = []
    stack: list[_Heading] = []
    headed, last_end = False, 0
    for start, end, item in _items(findings):
        if isinstance(item, _Heading):
            stack, headed = [*stack, item] if headed else _after(stack, item), True
            continue
        if _ADDENDUM.match(item):
            addendum_start = min(addendum_start, start)
        if not headed and last_end <= addendum_start <= start:
            stack = []
        elif not headed and ("\n" in findings[last_end:start] or _LABEL.match(item)):
            stack = [each for each in stack if each.own_line]
        sentence = Sentence(
            start, end, item, _heading_of(item, stack, headed), start >= addendum_start
        )
        if sentences and not headed and _refers_back(sentence, sentences[-1]):
            before = sentences.pop()
            sentence = replace(before, end=end, text=f"{before.text.rstrip('.')}. {item}")
        sentences.append(sentence)
        headed, last_end = False, end
    return sentences


def _items(findings: str) -> Iterator[tuple[int, int, "str | _Heading"]]:
    done = 0
    for start, end, statements in [*forms(findings), (len(findings), len(findings), [])]:
        yield from _prose(findings, done, start)
        yield from statements
        done = end


def _prose(findings: str, first: int, last: int) -> Iterator[tuple[int, int, "str | _Heading"]]:
    for start, end in split_passages(findings[first:last]):
        start, end = first + start, first + end
        while label := _LABEL.match(findings, start, end):
            own_line = bool(label[2]) or label.end() == end
            if not (heading := _heading(label[1], own_line, _IN_HEADING)):
                break
            yield start, label.end(), heading
            start = label.end()
        text = " ".join(findings[start:end].split())
        alone = findings[start - 1 : start] in ("", "\n") and findings[end : end + 1] == "\n"
        bare = alone and _BARE.fullmatch(text) and _heading(text, True, _IN_BARE_HEADING)
        if text:
            yield start, end, bare or text


def _heading(text: str, own_line: bool, allowed: frozenset[str]) -> _Heading | None:
    """Only an organ, side or level, or a title on its own line. "Pneumothorax: none" is neither."""
    kinds = {term.kind for term in terms(text)}
    is_title = own_line and allowed is _IN_HEADING and not _ADDENDUM.match(text)
    if (kinds & _ANATOMICAL or is_title) and kinds <= allowed:
        return _Heading(text.strip(" -"), own_line, *_anatomy_sides_levels(text))
    return None


def _anatomy_sides_levels(text: str) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    anatomy, sides, levels = (
        frozenset(term.value for term in terms(text) if term.kind == kind)
        for kind in ("anatomy", "side", "level")
    )
    return anatomy, sides, levels


def _after(stack: list[_Heading], heading: _Heading) -> list[_Heading]:
    """The headings in force after one that follows a sentence."""
    shapes = [each.shape for each in stack]
    if heading.shape in shapes:
        return [*stack[: shapes.index(heading.shape)], heading]
    if heading.anatomy or not heading.sides | heading.levels:
        return [heading]
    return [*(each for each in stack if each.anatomy and not each.sides), heading]


def _heading_of(text: str, stack: list[_Heading], headed: bool) -> str:
    """The headings that tell what the sentence does not. Its own side or organ overrules them."""
    anatomy, sides, levels = _anatomy_sides_levels(text)
    kept: list[str] = []
    for heading in reversed(stack):
        # A sentence further down may have moved on to another organ without a new heading.
        names_organ = bool(regions(anatomy)) and not (headed and not kept)
        here, there = regions(anatomy), regions(heading.anatomy)
        is_elsewhere = names_organ and bool(there) and here.isdisjoint(there)
        if (
            (heading.anatomy and not heading.anatomy & anatomy and not names_organ)
            or (heading.sides and not sides and not is_elsewhere)
            or (heading.levels and not heading.levels <= levels and (headed or len(levels) < 2))
        ):
            shouted = heading.text.isupper() and not heading.levels and len(heading.text) > 3
            kept.append(heading.text.capitalize() if shouted else heading.text)
            anatomy, sides = anatomy | heading.anatomy, sides | heading.sides
    return ", ".join(reversed(kept)).replace(", Left", ", left").replace(", Right", ", right")


def _refers_back(sentence: Sentence, before: Sentence) -> bool:
    return (
        bool(_REFERS_BACK.match(sentence.text))
        and sentence.in_addendum == before.in_addendum
        and sentence.end - before.start <= _MOST_JOINED_CHARACTERS
    )
