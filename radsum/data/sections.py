"""Cut a whole free-text report into its sections. Every character lands in exactly one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["findings", "impression", "background", "addendum", "signature", "rule", "other"]

_HEADERS: dict[Kind, str] = {
    "background": (
        r"background|(?:clinical|patient|relevant)[ ](?:history|information|indications?|details"
        r"|data|statement|question|impression)|indications?(?:[ ]for[ ](?:exam|examination|study))?"
        r"|history|reason[ ]for[ ](?:this[ ])?(?:exam|examination|study|request|referral)"
        r"|comparisons?(?:[ ](?:study|studies|exam|film))?|technique|exam|examination|procedure"
    ),
    "findings": (
        r"findings?[ ]?(?:and|/|&)[ ]?(?:impressions?|conclusions?)"
        r"|(?:imaging[ ]|radiographic[ ])?findings?|observations"
    ),
    "impression": r"(?:final[ ]|overall[ ])?(?:impressions?|conclusions?|opinion)|summary",
    "addendum": r"(?:final[ ])?addend(?:um|a)(?:[ ]\#?\d{1,2}(?![\d/.-]))?",
    "other": (
        r"(?:final|original|preliminary|radiology)[ ]report|wet[ ]read|notification"
        r"|recommendation(?:s|\(s\))?|patient(?:[ ](?:name|id))?|name|mrn|dob|date[ ]of[ ]birth"
        r"|accession(?:[ ](?:number|no))?|(?:exam[ ]|study[ ])?date|sex|age"
        r"|(?:ordering|referring)[ ](?:physician|provider)"
    ),
}
_HEADER = re.compile(
    r"(?<![^\s.])(?:[*#=]{1,4}[ ]?)?(?:"
    + "|".join(f"(?P<{kind}>{names})" for kind, names in _HEADERS.items())
    + r")(?!\w)(?:[ ]?[*=]{1,4})?[ \t]{0,8}"
    + r"(?:(?P<colon>:\*{0,2})|(?P<alone>\.?(?=[\r\n]|\Z))|[-\u2013] )?",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(
    r"(?<!\S)(?:[*-]{2,4} ?)?(?:(?i:(?:this (?:report|document) (?:was|has been) |report )?"
    r"(?:(?:electronically|digitally) (?:signed|verified|approved)|e-signed))"
    r"|(?=[A-Z])(?i:(?:dictated|signed|transcribed|read|reported|interpreted|approved|verified"
    r"|finalized|reviewed)(?: and \w+)?(?: by\b| ?:)|(?:attending |reporting )?radiologist ?:"
    r"|signature ?:|I(?: have)? personally reviewed|end of (?:report|impression)\b)"
    r"|(?:Dr\.? )?(?:[A-Z][\w.'-]{0,24},? ){2,4}(?:M\.?D|D\.O|FRCR|MBBS)\.?[ \t]{0,8}(?![^\r\n])"
    r"|Dr\.?(?: [A-Z][\w.'-]{0,24}){1,3}[ \t]{0,8}(?![^\r\n]))"
)
_ORGAN = re.compile(
    r"(?<!\S)(?:lungs?|pleura|heart|cardiac|cardiomediastin\w+|mediastinum|hila|bones|osseous"
    r"|soft tissues|lines|tubes|(?:support )?devices|airways|liver|kidneys|brain)[a-z /,&]{0,30}:",
    re.IGNORECASE,
)
_RULE = re.compile(r"(?<![^\r\n])[ \t]{0,40}(?:[-=*]{4,}|_{12,})[ \t]*(?![^\r\n])")
_CLOSING = re.compile(r"signed|signature|dictated|transcribed|electronically|end of", re.IGNORECASE)
_ORIGINAL = re.compile(r"(?:final|original) report", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[\r\n]|(?<=\.) ")
_LINE_END = re.compile(r"[\r\n]|\Z")
_NEXT_PARAGRAPH = re.compile(r"\S[ \t]{0,80}(?:\r\n|\r(?!\n)|\n)[ \t]{0,80}[\r\n]")
_NEXT_ITEM = re.compile(r"(?<=[\r\n])[ \t]{0,40}\d{1,2}[.)] ")
_TITLES = re.compile(r"(?:[^a-z\r\n.]*[\r\n])*")


@dataclass(frozen=True, slots=True)
class Section:
    """text[start:body] is the header, and text[body:end] what stands under it."""

    kind: Kind
    start: int
    body: int
    end: int


class _Mark(NamedTuple):
    start: int
    body: int
    kind: Kind
    begins_line: bool = True
    begins_sentence: bool = True


def split_sections(text: str) -> list[Section]:
    marks = sorted([*_headers(text), *_signatures(text), *_rules(text)])
    sections = list(_cut(text, _accepted(text, marks)))
    if any(section.kind == "findings" for section in sections):
        return sections
    start = _unheaded_findings(text, sections)
    if start is None:
        return sections
    return list(_cut(text, _accepted(text, sorted([*marks, _Mark(start, start, "findings")]))))


def section_texts(text: str) -> dict[Kind, str]:
    """What stands under each kind of header. A background keeps its labels: `History: Cough.`"""
    found: dict[Kind, list[str]] = {}
    for section in split_sections(text):
        if body := text[section.body : section.end].strip():
            if section.kind == "background":
                body = labelled(text[section.start : section.body], body)
            found.setdefault(section.kind, []).append(body)
    joiners: dict[Kind, str] = {"background": " "}
    return {kind: joiners.get(kind, "\n").join(bodies) for kind, bodies in found.items()}


def labelled(header: str, body: str) -> str:
    label = header.strip(" \t*#=:.-\u2013").capitalize()
    return body if label in ("", "Background") else f"{label}: {body}"


def opening_kind(line: str) -> Kind | None:
    """The kind of header or signature with which a line begins."""
    line = line.lstrip()[:200]
    first = min([*_headers(line), *_signatures(line)], default=None)
    return first.kind if first and first.start == 0 else None


def _before(text: str, at: int) -> str:
    return text[max(at - 80, 0) : at]


def _context(text: str, at: int) -> tuple[bool, bool]:
    """Whether a line, and whether a sentence, begins here."""
    word = _before(text, at).rstrip(" \t#*=")
    begins_line = not word or word[-1] in "\r\n"
    last = word.rstrip()
    gap = word[len(last) :].replace("\r\n", "\n")
    finished = not last or last[-1] in ".!?:" or len(gap) > 1
    return begins_line, finished or (begins_line and not text[at].islower())


def _headers(text: str) -> Iterator[_Mark]:
    for match in _HEADER.finditer(text):
        kind = next(kind for kind in _HEADERS if match[kind])
        line, sentence = _context(text, match.start())
        name, dash = match[kind], match[0].endswith(("- ", "\u2013 "))
        if not match["colon"]:
            alone = match["alone"] is not None and (sentence or not match["alone"])
            # "IMPRESSION No change" and "Addendum by Dr. ..." are headers; "Findings are" is not.
            shouted = kind in ("findings", "impression") and name.isupper()
            shouted = shouted and not text[match.end() : match.end() + 3].isupper()
            if not (line and (alone or dash or shouted or (kind == "addendum" and sentence))):
                continue
        yield _Mark(match.start(), match.end(), kind, line, sentence)


def _signatures(text: str) -> Iterator[_Mark]:
    for match in _SIGNATURE.finditer(text):
        line, sentence = _context(text, match.start())
        # Within a line, "Reviewed by the ward." may be followed by more findings.
        closes = _CLOSING.search(match[0])
        wrapped = match[0].startswith("Dr") and _before(text, match.start()).rstrip()[-1:].islower()
        if (line and not wrapped) or (sentence and closes):
            yield _Mark(match.start(), match.start(), "signature", line)


def _rules(text: str) -> Iterator[_Mark]:
    for match in _RULE.finditer(text):
        yield _Mark(match.start(), match.end(), "rule")


def _accepted(text: str, marks: list[_Mark]) -> Iterator[_Mark]:
    """The marks that begin a section, given what came before each."""
    current: Kind = "other"
    seen: set[Kind] = set()
    position = 0
    original = max((m.start for m in marks if _ORIGINAL.search(text, m.start, m.body)), default=0)
    for index, mark in enumerate(marks):
        if mark.start < position:
            continue
        following = marks[index + 1].start if index + 1 < len(marks) else len(text)
        following = max(following, mark.body)
        resume = None
        if mark.kind == "rule":
            yield mark
            mark = _Mark(mark.body, mark.body, current)
        elif not _begins_section(text, mark, current, seen, original):
            continue
        elif current == "findings" and mark.kind in ("background", "signature", "other"):
            # An aside takes only its own sentence or line: the findings go on after it.
            ending = _LINE_END if mark.kind == "signature" else _SENTENCE_END
            end = ending.search(text, mark.body, following)
            resume = end.start() if end else following
        elif current == "impression" and mark.kind == "signature":
            item = _NEXT_ITEM.search(text, mark.body, following)
            resume = item.start() if item else None
        yield mark
        position = mark.body
        if resume is None:
            current = mark.kind
            seen.add(current)
        else:
            yield _Mark(resume, resume, current)
            position = resume


def _begins_section(text: str, mark: _Mark, current: Kind, seen: set[Kind], original: int) -> bool:
    name = text[mark.start : mark.body].lower()
    if current == "addendum" and mark.kind in ("findings", "impression", "background"):
        # An addendum may have headers of its own, or stand above the report.
        above = not seen & {"findings", "impression"}
        return above and mark.start > original and mark.kind != "impression"
    if current in ("findings", "addendum") and mark.kind == "other":
        return mark.begins_sentence and ("report" in name or "notification" in name)
    if current in ("findings", "impression") and mark.kind in ("background", "other"):
        whole = mark.begins_line and mark.begins_sentence
        return whole or (current == "impression" and mark.begins_sentence)
    if mark.begins_sentence:
        return True
    return mark.kind == "background" or (mark.kind != "other" and mark.kind not in seen)


def _cut(text: str, marks: Iterator[_Mark]) -> Iterator[Section]:
    last = _Mark(0, 0, "other")
    for mark in (*marks, _Mark(len(text), len(text), "other")):
        if mark.start > last.start:
            yield Section(last.kind, last.start, last.body, mark.start)
        last = mark


def _unheaded_findings(text: str, sections: list[Section]) -> int | None:
    """With no FINDINGS header, the findings begin at the first prose that no header claims."""
    for section in sections:
        if section.kind == "impression":
            break
        start = _unheaded_start(text, section)
        if start is not None and text[start : section.end].strip():
            return start
    return None


def _unheaded_start(text: str, section: Section) -> int | None:
    if section.kind not in ("background", "other"):
        return None
    header = text[section.start : section.body].lower()
    if section.kind == "other" and (not header or "report" in header):
        # Lines in capitals above a header are titles; in a text with no header they are content.
        titles = _TITLES.match(text, section.body, section.end)
        return titles.end() if titles and section.end < len(text) else section.body
    organ = _ORGAN.search(text, section.body, section.end)
    paragraph = _NEXT_PARAGRAPH.search(text, section.body, section.end)
    starts = [organ.start()] if organ and any(_context(text, organ.start())) else []
    return min([*starts, paragraph.end()] if paragraph else starts, default=None)
