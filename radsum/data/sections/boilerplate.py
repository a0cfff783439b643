"""Detects and removes sign-offs, attestations, call-back notes, page headers and patient details.

A finding inside such a statement is always kept, with any names masked.
"""

import re
from collections.abc import Iterable
from typing import Literal

from ...cleaning import BLANK
from .people import DEGREE, NAME_CUES, mask_names
from .wording import (
    anatomy,
    diseases,
    is_advice,
    is_observation,
    is_title,
    label_tokens,
    tokens,
    words,
)

Boilerplate = Literal["signature", "call", "details"]

_ROLES = words(
    "radiologist resident attending fellow registrar consultant physician provider clinician doctor"
    " surgeon nurse technologist technician sonographer radiographer transcriptionist secretary"
    " typist verifier author reader signer staff phys operator referrer"
)
_SIGNING = words(
    "signed cosigned esigned dictated transcribed typed read reported interpreted approved verified"
    " finalized finalised reviewed authenticated authorized authorised validated attested released"
    " prepared checked edited created entered ordered requested referred addended"
)
_CALLING = words(
    "discussed called communicated notified informed conveyed relayed paged phoned telephoned told"
    " faxed messaged acknowledged contacted alerted spoke notification readback aware"
)
_ROLE = f"(?:{'|'.join(_ROLES)})s?"
_SIGNED = f"(?:(?:co|e)-)?(?:{'|'.join(_SIGNING)})"
# A prefilter: no pattern below matches without one of these words. Most text has none.
_CUES = frozenset(
    (
        *(*_SIGNING, *_CALLING, *NAME_CUES),
        *words(
            "agree agrees attest concur concurs supervised"
            " es signature attestation mrn dob acc accession tel phone fax gmc"
            " end thank thanks sincerely regards faithfully recognition confidential"
            " confidentiality recipient questions given sent delivered call page continued"
            " preliminary draft unverified final www http https intended report document message"
        ),
    )
)
_LABEL_CUES = frozenset(
    (
        *(*_ROLES, *(f"{role}s" for role in _ROLES)),
        *words(
            "sig birth workstation id telephone pager email ssn disclaimer code codes name identity"
            " patient pt pat number no num record cc copy copies b npi printed status date time"
            " dictation reading"
        ),
    )
)
# A horizontal rule, a banner between asterisks, or a bare timestamp.
_DECORATION = re.compile(
    r"[-=*~ ]{4,}|_{12,}|\* ?\* ?\*.{0,80}\*|[\d/.-]{6,10},? \d\d?:[\d:]{2,5}(?: ?[A-Z]{2,4}){0,2}"
)
_DETAIL_LABEL = re.compile(
    rf"(?:\w+ ){{0,3}}(?:{_ROLE}|{_SIGNED}(?: by| on| at)?|signature|sig|mrn|dob|birth|accession"
    r"|workstation|id|phone|tel|telephone|fax|pager|email|ssn|attestation|disclaimer|codes?)"
    r"(?: (?:name|id|no|number|date|time))*"
    r"|(?:(?:patient|pt|pat)(?: s)? ?)?(?:full |last |first )?(?:name|identity)|patient|pt|acc"
    r"|(?:medical record|record|hospital|nhs|account|acct|order|job|case|unit|visit|encounter)"
    r" (?:number|no|num)|medical record|cc|copy to|copies to|d o b|gmc|npi|printed(?: on)?"
    r"|(?:report|result|exam|exm|study|order|service|dictation|procedure) (?:status|date|time)"
    r"(?: time)?|(?:dictation|reading|pat|patient) (?:site|location|loc)"
    r"|date(?: time)? of (?:exam\w*|service|study|report|dictation)"
)
_LABEL = re.compile(
    r"(?:^|(?<=\s\s)|(?<=[;,:] )|(?<= - ))\W{0,6}([A-Za-z][A-Za-z .'/-]{0,40}?)(?: ?[:#]| - )"
)
_SIGNATURE = re.compile(
    rf"\b(?:(?:this |final ){{0,2}}(?:report|document|study|exam\w*) (?:was |has been |is )?)?"
    rf"(?:(?:electronically|digitally) {_SIGNED}|e-?signed|electronic signature"
    rf"|{_SIGNED}(?: and \w+)?(?: off| electronically)? by\b)"
    rf"|\bthis (?:report|document|study|exam\w*) (?:was|has been) {_SIGNED}\b"
    r"|\b(?:this|the) (?:report|document|message|fax) (?:is intended|may contain|contains)"
    rf"|/es/|^\W*{_SIGNED}(?: on| at)? \d"
    r"|\b(?:I|we)\b.{0,60}\b(?:reviewed|agree|attest|concur|supervised|interpreted|was present)"
    rf"|\b{_ROLE}\b.{{0,60}}\b(?:reviewed|agrees|concurs)\b|^\W*(?:attestation|signed\b)"
    r"|\bend of (?:report|impression|document|result)|^\W*(?:thanks?\b|(?:yours |kind )?"
    r"(?:sincerely|regards|faithfully))|\b(?:voice|speech)[ -]recognition|\bconfidential"
    r"|\bintended recipient|\b(?:any|have) questions\b|\bquestions (?:about|regarding)",
    re.IGNORECASE,
)
_CALL = re.compile(
    rf"\b(?:{'|'.join(_CALLING)}|read[ -]back|call(?= )"
    r"|(?:reported|given|sent|delivered) (?:to|through|via))\b",
    re.IGNORECASE,
)
_WHO_OR_WHEN = re.compile(
    rf"{BLANK}|\b\d\d?:\d\d|\b(?:{_ROLE}|dr|team|ward|department|service|office|(?:tele)?phone"
    rf"|critical|(?-i:E[DR]|ICU|GP|{DEGREE}))(?!\w)",
    re.IGNORECASE,
)
_PAGE = re.compile(
    r"\bpage:? \d{1,3}(?: ?(?:of|/) ?\d{1,3}\b|\W*$)|^\W*(?:report )?continued\b[\w ]{0,20}\W*$"
    r"|^\W*(?:this is an? )?(?:preliminary|draft|unverified|final)(?: report| result)?\W*$"
    r"|^\W*(?:this is an? )?(?:preliminary|draft|unverified) (?:report|result)\b"
    r"|^\W*status: *(?:final|prelim|draft|signed|verified)|\bwww\.|\bhttps?://"
    rf"|\b(?:mrn|dob|acc(?:ession)?|tel|phone|fax|gmc)\b\W{{0,4}}(?:\d|{BLANK})",
    re.IGNORECASE,
)
_ONLY_A_NAME = re.compile(rf"\W*(?:(?:Drs?|DR|Prof)\.? ?{BLANK}|{BLANK},? {DEGREE})")
_CLAUSE_END = re.compile(r"(?<!\d):|:(?!\d)|[;,(]| [-\u2013\u2014]{1,2} ")
_ADMIN_WORDS = frozenset(
    words(
        """a about above acknowledged advised after agree agreed agrees all also am an and approx
        approximately are as at attest aware back be been before being by call called care case
        charge clinical communicated communication concur confirmed consultant contacted conveyed
        covering critical date day department dictation directly discovery discussed discussion do
        doctor document dr ed electronically emergency er exam examination faxed final finding
        findings following for from given had has have he her his hours hrs i image images imaging
        immediately important in informed interpretation is it its looked m md me message minutes
        my notification notified of office on oncall ordering over p paged patient per person
        personally phone phoned physician pm policy preliminary prof protocol radiology read
        readback received referring relayed report requesting responsible result results review
        room s secure sent service she significant spoke study team telephone telephoned thank
        that the
        their these they this time to today told treating understanding understood unexpected upon
        urgent value verbal verbally via ward was we were which who with written you your
        female male note old please years"""
    )
)
_ADMIN_PATTERN = re.compile(rf"{_ROLE}|{_SIGNED}")
_LOWER_CASE_WORD = re.compile(r"(?<![\w'])[^\W\d_A-ZÀ-Þ][^\W\d_]+")  # Or non-Latin.
_SIZE = re.compile(r"\d ?[cm]m\b")


def is_detail_label(key: str) -> bool:
    """Whether a lower-case label introduces a person, an identifier or a date."""
    return _DETAIL_LABEL.fullmatch(key) is not None


def _is_detail(label: str) -> bool:
    return is_detail_label(" ".join(words(label)))


def may_have_boilerplate(text: str, labels: Iterable[str]) -> bool:
    """A fast prefilter. `labels` are the text's `label_tokens`."""
    has_no_cue = _LABEL_CUES.isdisjoint(labels) and _CUES.isdisjoint(tokens(text))
    return not has_no_cue or "I was present" in text


def boilerplate_kind(statement: str) -> Boilerplate | None:
    if _DECORATION.fullmatch(statement):
        return "details"
    if not may_have_boilerplate(statement, label_tokens(statement)):
        return None
    if _SIGNATURE.search(statement):
        return "signature"
    masked = mask_names(statement)
    if _CALL.search(statement) and _WHO_OR_WHEN.search(mask_names(masked, is_signed=True)):
        return "call"
    if _ONLY_A_NAME.match(masked) and not _has_content(masked):
        return "signature"
    if _PAGE.search(statement) or any(map(_is_detail, _LABEL.findall(statement[:300]))):
        return "details"
    return None


def without_boilerplate(statement: str, kind: Boilerplate, *, is_finding: bool) -> str:
    """Returns the clinical part of a boilerplate statement, which is often empty.

    Within the findings (`is_finding`), any word that is not administrative counts as clinical.
    """
    masked = mask_names(statement, is_signed=True)
    rest = _LABEL.sub(lambda label: "" if _is_detail(label[1]) else label[0], masked)
    rest = _SIGNATURE.sub("", _PAGE.sub("", rest))
    if not (is_clinical(masked) or (is_finding and _has_content(rest))):
        return ""
    separators = list(_CLAUSE_END.finditer(masked, 0, 400))
    for separator in reversed(separators):
        lead, rest = masked[: separator.start()], masked[separator.end() :].strip()
        if not _has_content(lead) and boilerplate_kind(lead) and not boilerplate_kind(rest):
            return rest[:1].upper() + rest[1:]  # "Reviewed by Dr. Roe: there is ..."
    signed = _SIGNATURE.search(masked)
    ends = [separator.start() for separator in separators]
    ends += [signed.start()] if signed and signed[0][0].isupper() else []
    for end in sorted(filter(None, ends)):
        if is_non_clinical(masked[end:].rstrip(".")) and not boilerplate_kind(masked[:end]):
            return masked[:end].rstrip() + "." * masked.endswith(".")  # "..., told to Dr. Roe."
    return masked


def is_clinical(text: str) -> bool:
    """Whether it names a disease, a size or an organ, other than in a name such as Breast Unit."""
    if is_title(text):
        return False
    plain = " ".join(_LOWER_CASE_WORD.findall(text))
    return bool(diseases(text) or _SIZE.search(text) or anatomy(plain))


def is_non_clinical(statement: str) -> bool:
    """Whether a statement has no clinical content, as with a name, date, code or address."""
    if is_clinical(statement) or is_advice(statement) or is_observation(statement):
        return False
    return not _has_content(statement) and not (statement.isupper() and statement.endswith("."))


def _has_content(masked: str) -> bool:
    other = (word for word in _LOWER_CASE_WORD.findall(masked) if word not in _ADMIN_WORDS)
    return is_clinical(masked) or not all(map(_ADMIN_PATTERN.fullmatch, other))
