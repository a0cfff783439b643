"""One spelling for white space, de-identification blanks and dates, whatever the format."""

import re
import unicodedata
from datetime import date, datetime
from itertools import pairwise

BLANK = "____"
_BLANKS = re.compile(r"\[\*\*[^\]\n]{0,200}\]|\[REDACTED\]|_{3,}|X{4,}|\bXXX\b")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\ufeff\ud800-\udfff]")
_ESCAPED_BREAK = re.compile(
    r"(?:\\{1,2}r)?\\{1,2}n|\\r(?![a-z])|\\\.br\\|\\X0[AD](?:0A)?\\|</?[bB][rR] ?/?>|_x000[AD]_"
)
# A tab parts two statements, but not a label or a list's marker from its value.
_TAB_BETWEEN_STATEMENTS = re.compile(
    r"(?<=[^\s:•*\u2013-])(?<!\b\d[.)])(?<!\b\d\d[.)]) {0,8}\t[ \t]{0,40}(?=[^\W\d])"
    r"(?!(?i:none|not|absent|present|yes|(?:no|negative|positive|normal)\W{0,3}(?:[\t\r\n]|$))\b)"
)
_HEADING_OR_ITEM = re.compile(r"[•*-]|\d{1,2}[.)] |[a-z]{3,20}:|[A-Z][\w /&,()'-]{0,40}:(?!\d)")
_INLINE_HEADING = re.compile(r"[a-z]\. {1,2}[A-Z][A-Za-z ]{2,30}:")
_RUNS_ON = re.compile(
    r"(?:,|\b(?:vs|approx|e\.g|i\.e|dr)\.|(?<!: )\b(?:(?-i:a|(?<![a-z] )A)|an|the|of|or|and|no"
    r"|with|without|for|to|is|are))$",
    re.IGNORECASE,
)
_LEAST_WRAP_WIDTH = 50
_FULL_STOP = re.compile(r"\.(?!\d)")
_YEAR_FIRST = re.compile(r"((?:19|2\d)\d\d)(?:[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d\d)(\d\d))")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def clean_text(text: str) -> str:
    """Wrapped lines are joined. A break that may end a statement or a heading stays."""
    text = unescape_breaks(unicodedata.normalize("NFC", text))
    if "_" in text or "XXX" in text or "[" in text:
        text = _BLANKS.sub(BLANK, text)
    if text.isprintable():
        return " ".join(text.split())
    text = _TAB_BETWEEN_STATEMENTS.sub("\n", _INVISIBLE.sub("", text))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    is_list = not _FULL_STOP.search(text)
    width = _wrap_width(lines)
    # Where headings stand within lines, one that begins a line was only wrapped there.
    is_prose = width > 0 and _INLINE_HEADING.search(text) is not None
    pieces: list[str] = []
    for above, line in zip(["", *lines], lines, strict=False):
        if not line:
            continue
        if pieces:
            is_full = 0 < width <= len(above) + len(line.partition(" ")[0])
            wrapped = is_wrapped(pieces[-1], line, apart=is_list or not above, is_full=is_full)
            pieces.append(" " if wrapped or (is_full and is_prose and above[-1] == ".") else "\n")
        pieces.append(line)
    return "".join(pieces)


def unescape_breaks(text: str) -> str:
    """Exports write a line break as `\\n`, `<br>` or HL7's `\\.br\\`."""
    if "\\" in text or "<" in text or "_x0" in text:
        return _ESCAPED_BREAK.sub("\n", text)
    return text


def is_wrapped(above: str, line: str, *, apart: bool = False, is_full: bool = False) -> bool:
    """Whether `line` goes on from `above`. "No effusion / Right pneumothorax" must not.

    `apart`: a blank line or a list parts them. `is_full`: `above` had no room for another word.
    """
    if _HEADING_OR_ITEM.match(line):
        return False
    if _RUNS_ON.search(above[-12:]):
        return True
    if above[-1] in ".!?:;":
        return is_full
    return not apart and not line[0].isupper()


def _wrap_width(lines: list[str]) -> int:
    """The width to which a program wrapped the text, or 0 where none did."""
    width = max(map(len, lines), default=0)
    broken_sentence = any(
        above[-1:].isalpha() and line[:1].islower() and len(above) > width - 15
        for above, line in pairwise(lines)
    )
    return width if broken_sentence and width >= _LEAST_WRAP_WIDTH else 0


def clean_date(text: str, date_format: str | None) -> str:
    """YYYY-MM-DD, or the text as it is: 01/02/2024 is never guessed at."""
    try:
        if not _ISO_DAY.match(text) and date_format:
            return datetime.strptime(text, date_format).date().isoformat()
        if match := _YEAR_FIRST.match(text):
            return date(*(int(part) for part in match.groups() if part)).isoformat()
    except ValueError:
        pass
    return text


def day_number(text: str) -> int:
    """The ordinal of a cleaned date, or 0 where there is none or it was not understood."""
    try:
        return date.fromisoformat(text).toordinal() if _ISO_DAY.fullmatch(text) else 0
    except ValueError:
        return 0
