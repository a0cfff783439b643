"""Decides whether a report is final, from its status field or a banner in its text."""

import re
from collections.abc import Mapping
from functools import lru_cache

from ...report import Status

# The first entry with a matching word wins, so "Pending Final" is not final.
_WORDS: dict[Status, str] = {
    "cancelled": "cancelled canceled cancel error erroneous deleted withdrawn retracted void voided"
    " superseded obsolete rejected discontinued aborted wrong enteredinerror",
    "preliminary": "preliminary prelim partial registered draft drafted pending unverified unsigned"
    " unauthenticated unauthorised unauthorized unapproved unconfirmed unread unreported unauth not"
    " non awaiting needs pre provisional interim dictated transcribed progress process incomplete"
    " scheduled ordered wet temporary hold for to",
    "corrected": "corrected correction amended appended addended addendum revised modified edited",
    "final": "final finalized finalised signed verified authenticated auth authorised authorized"
    " approved validated complete completed released reported resulted published cosigned esigned",
}
_CODES: dict[Status, str] = {"cancelled": "xdw", "preliminary": "prisoa", "corrected": "c"}
_LINE = r"^[^\w\n]{0,60}"
_NOT_FINAL = r"(?:preliminary|prelim|draft|unverified|unsigned|provisional|interim|unauthori[sz]ed)"
_BANNER = re.compile(
    rf"{_LINE}(?:this is an? )?{_NOT_FINAL}(?: \w+)??(?: (?:report|results?|read|interpretation))?"
    r"(?: only)?(?:[^\w\n]{0,60}$|[ *]{0,8}[-\u2013\u2014(,.;][^\n]{0,80}\b(?:final|not|pending"
    r"|await\w*|subject|until)\b)"
    rf"|\A\W{{0,60}}{_NOT_FINAL} (?:report|result)|\*{{2}} ?{_NOT_FINAL}(?: report)? ?\*{{2}}"
    rf"|\bthis (?:report|result) (?:is (?:{_NOT_FINAL}|not final)"
    r"|(?:has|is) not (?:yet )?(?:been )?"
    r"(?:verified|signed|finali[sz]ed|authenticated))",
    re.IGNORECASE | re.MULTILINE,
)
_FINAL_BANNER = re.compile(
    rf"{_LINE}final (?:report|result)\b(?! (?:will|to|is|pending))", re.I | re.M
)
_STATED = re.compile(
    rf"(?:{_LINE}(?:(?:report|result|document) )?| {{2}}(?:report|result) )status ?:[ \t*]{{0,20}}"
    r"([a-z]+(?: [a-z]+){0,2})",
    re.IGNORECASE | re.MULTILINE,
)


def status_key(value: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", value.casefold()))


def status_of(value: str, named: Mapping[str, Status]) -> Status:
    """An empty status counts as final, because most exports hold only final reports."""
    key = status_key(value)
    return named.get(key) or _usual_status(key)


@lru_cache(maxsize=256)
def _usual_status(key: str) -> Status:
    if key in ("", "f"):
        return "final"
    if len(key) == 1:
        return next((status for status, codes in _CODES.items() if key in codes), "unknown")
    words = {*key.split(), key.replace(" ", "")}
    return next((status for status, each in _WORDS.items() if words & set(each.split())), "unknown")


def status_in_text(text: str) -> Status | None:
    """Returns "preliminary" or "cancelled" if the text marks itself as such."""
    for stated in _STATED.findall(text):
        first = _usual_status(status_key(stated))
        # "Status: not displaced" describes a fracture, so a word such as "not" is not enough.
        stripped = _usual_status(status_key(re.sub(r"(?i)\b(?:not|non|for|to|pre)\b", "", stated)))
        if first in ("preliminary", "cancelled") and stripped != "unknown":
            return first
    return "preliminary" if _BANNER.search(text) and not _FINAL_BANNER.search(text) else None
