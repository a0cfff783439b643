"""Finds a report's headings by their form, and infers each one's role from its words."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal

from ...cleaning import is_wrapped
from .boilerplate import boilerplate_kind, is_detail_label
from .wording import ABBREVIATION, anatomy, diseases, is_observation, names_modality, words

Role = Literal[
    "findings",
    "impression",
    "history",
    "technique",  # Also the comparison with earlier studies.
    "addendum",
    "report",  # A banner, such as ORIGINAL REPORT, below which a whole report starts.
    "aside",  # A wet read, or a technologist's note.
    "ignore",
    "subheading",  # Any other heading, such as an organ, a region or a spinal level.
]
Named = Mapping[str, Role]  # A team's own headings, by `heading_key`.

# A label has a role if it has one of the role's words, and otherwise only role or filler words.
_SURE: dict[Role, str] = {
    "findings": "findings finding observations",
    "impression": "impression impressions imp conclusion conclusions opinion",
    "history": "history hx indication indications reason clinical clinic referral symptoms"
    " complaint question query justification background admitting preoperative provisional"
    " underlying",
}
_LIKELY: dict[Role, str] = {
    "findings": "result results report description interpretation narrative discussion"
    " comment comments",
    "impression": "summary assessment diagnosis diagnoses dx",
    "technique": "technique technical protocol protocols method procedure exam examination study"
    " comparison comparisons compared sequences acquisition contrast dose views prior priors",
}
_FILLER = frozenset(
    words(
        "a and for of or the this to s brief body concern condition data detailed details"
        " diagnostic final full given imaging info information justifying main medical methodology"
        " notes overall past patient plan presenting provided radiographic radiologic radiological"
        " radiologist radiology recommendation recommendations"
        " relevant request requested signs statement text urgent used"
    )
)
_SURE_ROLE, _LIKELY_ROLE = (
    {word: role for role, listed in table.items() for word in listed.split()}
    for table in (_SURE, _LIKELY)
)
SECTION_WORDS = frozenset((*_SURE_ROLE, *_LIKELY_ROLE, "addendum", "addenda", "correction"))
_VOCABULARY = _FILLER | _SURE_ROLE.keys() | _LIKELY_ROLE.keys()
_OFTEN_MISSPELT = ("findings", "impression", "conclusion", "indication", "comparison", "technique")
_PHRASES: dict[Role, re.Pattern[str]] = {
    "report": re.compile(
        r"(?:final|original|previous|initial|preliminary|radiology) (?:report|result)"
        r"|end(?: of)? addendum|addendum ends?"
    ),
    "aside": re.compile(r"wet read\w*(?: version)?|tech(?:nologist|nician)? (?:notes?|comments?)"),
    "addendum": re.compile(r"correction|amendment|supplementary report"),
}

_MARKS = r"[*#=_<\[~-]"
_LEAD = rf"(?:{_MARKS} {{0,2}}){{0,60}}+(?:(?:\d{{1,2}}|[IVX]{{1,4}}|[A-F])[.)] {{1,3}})?"
_TRAIL = r"(?: ?[*#=_>\]~-]){0,60}+"
_LABEL = r"[^\W\d_](?:[\w/&,+()'\u2019-]| (?! |- )){0,90}?"
_AFTER_COLON = r"(?:\*{1,2}| \*{2,40}(?!\S)|-(?=\s))?"
_LINE_START = r"(?<![^\n])[ \t]{0,80}"
_WITH_COLON = rf"{_LEAD}(?P<label>{_LABEL})[*_]{{0,2}}[ \t]{{0,8}}:(?!\d\d\b|//){_AFTER_COLON}"
_AT_LINE = re.compile(rf"{_LINE_START}{_WITH_COLON}")
_AT_SENTENCE = re.compile(rf"(?:(?<=[.!?:])[ \t]{{0,8}}|(?<=\S)(?: {{2,8}}|\t)){_WITH_COLON}")
_ALONE = re.compile(rf"{_LINE_START}{_LEAD}(?P<label>{_LABEL})[.;]?{_TRAIL}[ \t]{{0,80}}(?![^\n])")
_MAIN = r"(?:findings?|impressions?|conclusions?|opinion)"
_WITHOUT_COLON = re.compile(
    rf"{_LINE_START}(?P<label>(?i:{_MAIN}|history|indications?|comparison|technique)"
    rf"(?= ?[-\u2013] |\t| {{3}})|(?i:{_MAIN})(?= [A-Z][a-z])"
    rf"|{_MAIN.upper()}(?=[ .;]{{1,3}}(?:[A-Z][a-z ]|\d)))(?: ?[-\u2013]|[.;])?"
)
_IN_SENTENCE = re.compile(
    rf"(?<=\s)(?P<label>(?:clinical )?(?:{_MAIN}|history|indications?|comparison|technique))"
    r" {0,8}:",
    re.IGNORECASE,
)
_ADDENDUM = re.compile(
    rf"(?:{_LINE_START}|(?<=\.) {{1,8}}|(?<=\s)(?=\w{{7,8}}:)){_LEAD}"
    r"(?:(?:final|report|begin|start)(?: of)? )?(?P<label>addend(?:um|a|ed report))\b(?! end)"
    rf"(?: begins| report)?(?: ?#? ?\d{{1,2}}(?![\d/.-]))?{_TRAIL}"
    r"(?P<byline> {1,3}(?:by|signed|dated|created|dictated|on|[(\d-])[^\n]{0,90}?"
    rf"(?::(?!\d)|(?![^\n])))?(?: {{0,8}}:{_AFTER_COLON})?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True, repr=False)
class Heading:
    """text[start:end] is the heading with its marks and colon."""

    start: int
    end: int
    label: str
    role: Role
    is_sure: bool = True  # False for an ambiguous word such as RESULT: its position decides.
    in_sentence: bool = False


def heading_key(label: str) -> str:
    return " ".join(words(label))


def find_headings(text: str, named: Named) -> list[Heading]:
    """Returns the headings in order, without overlaps. Lines must end in a line feed."""
    found: list[Heading] = []
    for heading in sorted(_candidates(text, named), key=_precedence):
        if not found or heading.start >= found[-1].end:
            found.append(heading)
            continue
        last = found[-1]
        is_capitalized = (
            heading.in_sentence and heading.label.isupper() and not last.label.isupper()
        )
        if (
            last.role == "subheading" and is_capitalized
        ):  # "Cough FINDINGS:" is text, then a heading.
            found[-1] = heading
    return found


def _precedence(heading: Heading) -> tuple[int, bool, bool]:
    return heading.start, heading.role != "addendum", heading.role == "subheading"


def _candidates(text: str, named: Named) -> Iterator[Heading]:
    if "addend" in text.lower():
        for match in _ADDENDUM.finditer(text):
            is_byline = not diseases(match["byline"] or "")
            end = match.end() if is_byline else match.start("byline")
            yield Heading(match.start(), end, match["label"], "addendum")
    for pattern in (_AT_LINE, _AT_SENTENCE, _ALONE, _WITHOUT_COLON, _IN_SENTENCE):
        for match in pattern.finditer(text):
            label = match["label"]
            key = heading_key(label)
            role, is_sure = (named[key], True) if key in named else role_of(key)
            if key not in named and is_detail_label(key):
                continue
            if role == "subheading" and _is_prose(text, match):
                continue
            if pattern is _ALONE and not _stands_alone(text, match, role, key in named):
                continue
            in_sentence = pattern is _IN_SENTENCE or _is_wrapped_word(text, match)
            yield Heading(match.start(), match.end(), label, role, is_sure, in_sentence)


def _is_prose(text: str, match: re.Match[str]) -> bool:
    """Whether a match is running text that ends in a colon, such as "Reviewed by Dr. Roe:"."""
    before = text[max(match.start() - 12, 0) : match.start()]
    is_name = before.endswith(".") and ABBREVIATION.search(before[:-1]) is not None
    return is_name or before.endswith(":") or boilerplate_kind(match[0]) is not None


def _stands_alone(text: str, match: re.Match[str], role: Role, is_named: bool) -> bool:
    """Whether a line with no colon is a heading, rather than a short statement or a title."""
    label = match["label"]
    if is_named or role == "report":
        return True
    if role == "subheading":
        is_bare = not diseases(label) and not is_observation(label) and "." not in match[0]
        below = text[match.end() + 1 : match.end() + 80].partition("\n")[0].strip()
        continues = bool(below) and is_wrapped(label, below)
        return is_bare and len(label.split()) <= 3 and label[0].isupper() and not continues
    if "." in text[match.end("label") : match.end()]:
        return len(label.split()) == 1 and not _is_wrapped_word(text, match)
    return _VOCABULARY.issuperset(map(_correct_spelling, words(label)))


def _is_wrapped_word(text: str, match: re.Match[str]) -> bool:
    """Whether a match ends a sentence wrapped from the line above, as in "no / findings"."""
    above = text[max(match.start() - 80, 0) : match.start()].rstrip(" \t")
    last = above.removesuffix("\n").rstrip(" \t")[-1:]
    return match["label"].islower() and above.endswith("\n") and last.isalpha()


@lru_cache(maxsize=4096)
def role_of(key: str) -> tuple[Role, bool]:
    """Returns the role that a label's words suggest, and whether they are unambiguous."""
    for role, phrase in _PHRASES.items():
        if phrase.fullmatch(key):
            return role, role != "addendum"
    label = [_correct_spelling(word) for word in key.split()]
    sure = [_SURE_ROLE[word] for word in label if word in _SURE_ROLE]
    likely = [_LIKELY_ROLE[word] for word in label if word in _LIKELY_ROLE]
    others = " ".join(word for word in label if word not in _VOCABULARY)
    if not others or (others == "additional" and "history" in sure):
        if label[:2] == ["summary", "of"]:
            return "impression", False
        for roles, is_sure in ((sure, True), (likely, False)):
            for role in ("history", "findings", "impression", "technique"):
                if role in roles:
                    return role, is_sure
    elif not diseases(others) and not label[0].startswith("recommend"):
        first = _SURE_ROLE.get(label[0]) or _LIKELY_ROLE.get(label[0])
        has_modality = names_modality(others)
        if "impression" in sure and (has_modality or first == "impression" or anatomy(others)):
            return ("subheading" if "on" in label else "impression"), False
        if first == "findings" and (has_modality or label[0] == "findings"):
            return "findings", False
        if {"history", "indication", "reason"}.intersection(label) and not anatomy(others):
            return "history", False
        if "technique" in likely and "findings" not in sure and not is_observation(others):
            return "technique", False
    return "subheading", False


@lru_cache(maxsize=4096)
def _correct_spelling(word: str) -> str:
    if word in _VOCABULARY or not 7 <= len(word) <= 12:
        return word
    close = get_close_matches(word, _OFTEN_MISSPELT, 1, 0.87)
    return close[0] if close and close[0][0] == word[0] else word


def opening_role(line: str) -> Role | None:
    """The role of the section whose heading begins this line."""
    first = next(iter(find_headings(line.strip()[:200], {})), None)
    return first.role if first and first.start == 0 and first.role != "subheading" else None


def is_usual(key: str) -> bool:
    """Whether a heading has only section and anatomy words, and so can't be a person's name."""
    return all(
        word in _VOCABULARY or word in SECTION_WORDS or anatomy(word) for word in key.split()
    )
