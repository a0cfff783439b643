"""Masks telephone and record numbers, birth dates and e-mail addresses in a report's text."""

import re

from ...cleaning import BLANK

_CALL = r"\b(?:phone|tel|telephone|pager|bleep|fax|call|ext|extension)"
_RECORD = r"\b(?:mrn?|record|patient id|accession|account)(?: number| no)?"
_NUMBERS = re.compile(
    r"(?:\b1[-. ])?(?:\(\d{3}\) ?|\b\d{3}[-. ])\d{3}[-. ]\d{4}\b"  # Telephone.
    r"|\+\d[\d ()-]{9,18}\d|\b0\d{2,4} \d{3,4} ?\d{3,4}\b"
    r"|\b\d{3}-\d\d-\d{4}\b"  # Social security.
    rf"|(?P<label>{_CALL}\W{{1,3}}(?=\d{{3}}[-. ]?\d)|{_RECORD}\W{{0,4}}(?=[a-z]{{0,3}}\d{{5}}))"
    r"[a-z]{0,3}\d\w*(?:[-. ]\d{3,4}\b){0,2}"
    r"|\b[a-z]{0,3}(?:\d{7}|\d{9,}|(?:[03-9]\d|1[0-8]|2[1-9])\d{6})\b",  # But not 20240131.
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_BIRTH_DATE = re.compile(
    rf"(?P<label>\b(?:dob|d\.o\.b|date of birth)\W{{0,3}})"
    rf"(?:{_MONTH} )?\d{{1,8}}(?:(?:[-/. ]|, )(?:\d{{1,4}}\b|{_MONTH})){{0,2}}",
    re.IGNORECASE,
)
_E_MAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[a-z][\w-]{1,62})+", re.IGNORECASE)
# A prefilter for _NUMBERS. A pattern that begins with one character class is much faster.
_MAY_BE_NUMBER = re.compile(r"\d\d(?:\d\d|[-. ()]{1,2}\d\d)")
_IN_EVERY_NUMBER = re.compile(r"[+\d]\d(?:(?<=\+\d)|\d)")  # Three digits, or a plus and a digit.
_LONGEST_LABEL = 40  # What a match may have before that.


def mask_identifiers(text: str) -> str:
    """Reports with a telephone number are often critical ones, so they are masked, not dropped."""
    if "@" in text:
        text = _E_MAIL.sub(BLANK, text)
    if not any(map(text.__contains__, "0123456789")):
        return text
    lower = text.lower()
    if "dob" in lower or "birth" in lower or "d.o.b" in lower:
        text = _BIRTH_DATE.sub(_masked, text)
    if not (_MAY_BE_NUMBER.search(text) and (first := _IN_EVERY_NUMBER.search(text))):
        return text
    start = text.rfind(" ", 0, max(first.start() - _LONGEST_LABEL, 0)) + 1
    return text[:start] + _NUMBERS.sub(_masked, text[start:])


def _masked(match: re.Match[str]) -> str:
    return (match["label"] or "") + BLANK
