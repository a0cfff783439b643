"""Masks names next to a title, a degree or a signing verb. This is not de-identification."""

import re

from ...cleaning import BLANK
from .wording import anatomy, diseases, is_observation, tokens

_TOKEN = (
    r"(?:[A-Z]\.(?: ?[A-Z]\.){0,2}|(?:(?:van|von|de|der|da|di|al|el) )?[A-ZÀ-Þ][\w'\u2019-]{0,24})"
)
_NAME = rf"{_TOKEN}(?:(?:,? |,|(?<=\.)){_TOKEN}){{0,3}}"
DEGREE = (
    r"(?:M\.? ?D|D\.O|(?<=, )DO|MBBS|MB ?Ch ?B|FRCR|FRCPC|FRANZCR|Ph\.?D|R\.?N|NP|PA-C|APRN|RDMS)"
    r"\b\.?"
)
_AFTER_TITLE = re.compile(
    r"\b(?:(?:(?:Drs?|Prof|Mrs?|Ms)(?:\. ?| )){1,3}+"
    r"|(?:DR|PROF|MRS|dr)\. ?|(?:Doctor|Professor|Miss|Nurse) "
    rf"|(?i:(?<=by )|(?<=to )|(?<=with ))DR )(?P<name>{_TOKEN}(?:(?: |(?<=\.)){_TOKEN}){{0,3}})"
)
_BEFORE_DEGREE = re.compile(rf"(?<![\w'-])(?P<name>{_NAME}),? {DEGREE}")
_HAS_DEGREE = re.compile(rf" {DEGREE}")
_AFTER_VERB = re.compile(
    r"(?:\b(?i:by|to|with|informed|notified|paged|radiologist|resident|attending|physician)"
    rf" ?:? {{1,4}}|/(?i:es)/ ?|\bI, )(?!(?i:dr|prof)\b)(?P<name>{_NAME})"
)
# A prefilter: text without any of these tokens has no title and no degree.
NAME_CUES = frozenset(
    tokens(
        "dr drs prof mr mrs ms doctor professor miss nurse md d do mbbs mb mbchb frcr frcpc franzcr"
        " phd rn n np aprn rdms"
    )
)
_NOT_NAMES = frozenset(
    ("AT", "ON", "BY", "IN", "OF", "TO", "AND", "THE", "WITH", "WAS", "IS", "WHO", "DR", "THERE")
)


def mask_names(text: str, *, is_signed: bool = False) -> str:
    """In a sign-off or call-back (`is_signed`), capitalized words after "by" are masked too."""
    if not is_signed and NAME_CUES.isdisjoint(tokens(text)):
        return text
    text = _AFTER_TITLE.sub(_mask_leading, text)
    if _HAS_DEGREE.search(text):
        text = _BEFORE_DEGREE.sub(_mask_trailing, text)
    return _AFTER_VERB.sub(_mask_after_verb, text) if is_signed else text


def _is_clinical(token: str) -> bool:
    """Stone and Small are also surnames, so a short term counts only if it is in upper case."""
    word = token.strip(",")
    if word.upper() in _NOT_NAMES:
        return True
    is_term = bool(diseases(word) or anatomy(word) or is_observation(word))
    return is_term and (len(word) > 6 or word.isupper())


def _mask_leading(match: re.Match[str]) -> str:
    """Masks the first word after a title, and the following words up to a clinical one."""
    parts = match["name"].split(" ")
    count = next((n for n, each in enumerate(parts) if n and _is_clinical(each)), len(parts))
    return _with_name(match, [BLANK, *parts[count:]])


def _mask_after_verb(match: re.Match[str]) -> str:
    first = match["name"].split(" ")[0]
    return match[0] if _is_clinical(first) or diseases(first) else _mask_leading(match)


def _mask_trailing(match: re.Match[str]) -> str:
    parts = match["name"].split(" ")
    kept = max((n for n, each in enumerate(parts, 1) if _is_clinical(each)), default=0)
    return match[0] if kept == len(parts) else _with_name(match, [*parts[:kept], BLANK])


def _with_name(match: re.Match[str], parts: list[str]) -> str:
    start, end = (offset - match.start() for offset in match.span("name"))
    return match[0][:start] + " ".join(parts) + match[0][end:]
